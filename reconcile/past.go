package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/reconcile/source"
)

// How many revisions that were live stay built, for the runs that began in them.
// A commit can be built again, but a save of a work tree can't.
const (
	maxOldCommits = 4
	maxOldSaves   = 64
)

// ErrGone means that a revision which was once live can't be built again.
var ErrGone = errors.New("the revision that it began in can no longer be read")

func (r *Reconciler) remember(v Version) {
	most := maxOldCommits
	if r.Repo == nil {
		most = maxOldSaves
	}
	r.oldMu.Lock()
	defer r.oldMu.Unlock()
	r.old = append(r.old, v)
	r.old = slices.Delete(r.old, 0, max(len(r.old)-most, 0))
}

// At returns a revision that was once live.
func (r *Reconciler) At(ctx context.Context, commit string) (Version, error) {
	r.oldMu.Lock()
	known := append([]Version{r.Current().Live}, r.old...)
	r.oldMu.Unlock()
	for _, v := range known {
		if v.Commit == commit {
			return v, nil
		}
	}
	if r.Repo == nil {
		return Version{}, ErrGone
	}
	v, err := r.build(ctx, r.Repo.Objects, commit)
	if errors.Is(err, source.ErrNotFound) || errors.As(err, new(*revision.Invalid)) {
		return v, fmt.Errorf("%w: %w", ErrGone, err)
	} else if err == nil {
		r.remember(v)
	}
	return v, err
}
