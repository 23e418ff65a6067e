package inbox

import (
	"context"

	"github.com/charter-controller/charter/controller/store"
)

// OfRun returns the items that hold up a run.
func OfRun(ctx context.Context, from store.Reader, runID string) ([]Item, error) {
	return find(ctx, from, `run_id = $1 AND answer = '' AND kind IN ('ask', 'unknown') ORDER BY seq`, runID)
}
