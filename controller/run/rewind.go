package run

import (
	"context"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

// rewindJobs brings forward the turns that were queued before the clock was set back. River would wait for their time to come again.
func (q *queue) rewindJobs(ctx context.Context) error {
	latest, err := q.client.JobList(ctx, river.NewJobListParams().States(rivertype.JobStateAvailable, rivertype.JobStateRetryable).
		OrderBy(river.JobListOrderByScheduledAt, river.SortOrderDesc).First(100))
	for i := 0; err == nil && i < len(latest.Jobs) && time.Until(latest.Jobs[i].ScheduledAt) > time.Minute; i++ { // no retry is that far off
		_, err = q.client.JobRetry(ctx, latest.Jobs[i].ID)
	}
	return err
}
