package reconcile

import (
	"context"
	"slices"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/charter-controller/charter/reconcile/plan"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/reconcile/signoff"
	"github.com/charter-controller/charter/reconcile/source"
	"github.com/charter-controller/charter/schema"
)

// Signoffs is a set of sign-offs by id, with when each expires.
type Signoffs map[string]time.Time

// Has reports whether a sign-off is in the set.
func (s Signoffs) Has(id string) bool {
	_, ok := s[id]
	return ok
}

// Reviewer plans a change and judges its sign-offs, as admission does. The
// command line uses it too. It is for one goroutine at a time.
type Reviewer struct {
	ControllerKey ssh.PublicKey

	planner plan.Planner
	parsed  map[schema.Hash]*signoff.Signoff // those last seen; nil for a file that isn't one
}

// Signoffs returns those in the history of tip and not of since, and among them
// those that a commit there has removed.
func (r *Reviewer) Signoffs(ctx context.Context, objects *source.Objects, tip, since string) (seen, removed Signoffs, err error) {
	blobs, err := objects.Blobs(ctx, signoff.Folder, tip, since)
	seen, removed = Signoffs{}, Signoffs{}
	parsed := make(map[schema.Hash]*signoff.Signoff, len(blobs))
	for _, blob := range blobs {
		s, known := r.parsed[blob.Hash]
		if !known {
			text, _ := schema.PlainText(blob.Data)
			s, _ = signoff.Parse(text) // a file that isn't a sign-off spends nothing
		}
		parsed[blob.Hash] = s
		if s == nil {
			continue
		}
		seen[s.ID] = s.Expires
		if blob.Removed {
			removed[s.ID] = s.Expires
		}
	}
	r.parsed = parsed
	return seen, removed, err
}

// Review returns the plan from base to head, marked with who has signed what.
// Present is an owner who vouches for all of it in person, if one does.
func (r *Reviewer) Review(base, head *revision.Revision, present string, now time.Time, spent ...Signoffs) *plan.Plan {
	p := r.planner.Compare(base, head)
	signoff.Judge{
		Live: base.Company, Now: now, ControllerKey: r.ControllerKey, Present: present,
		Spent: func(id string) bool { return slices.ContainsFunc(spent, func(s Signoffs) bool { return s.Has(id) }) },
	}.Mark(p, head.Company.Signoffs)
	return p
}
