package reconcile

import (
	"time"

	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/reconcile/source"
	"github.com/charter-controller/charter/schema"
)

// Version is a revision and the commit that it was built from.
type Version struct {
	*revision.Revision
	Commit string
}

// Sync says how the live commit stands to the branch.
type Sync string

const (
	Synced      Sync = "synced"
	Held        Sync = "held"        // the tip is valid, and waits for an owner
	Invalid     Sync = "invalid"     // the tip has errors
	Unreachable Sync = "unreachable" // the last fetch failed
)

// State is all that a call is decided against. It is replaced whole, never changed.
type State struct {
	Live   Version
	LiveAt time.Time
	Held   *Version // a valid tip that waits for an owner
	Tip    string
	Sync   Sync
	Reason string // why it isn't synced
	// FetchedAt is the last good fetch of a followed remote. A hosted
	// repository can't be out of date, and leaves it zero.
	FetchedAt time.Time
}

// Decide gives the stricter of the live and the held verdicts, so that a
// revocation never waits for the sign-off on something else. It also says which
// of the two gave it. modeIn turns the employee's mode into the run's.
func (s *State) Decide(call grant.Call, modeIn func(schema.Mode) schema.Mode, now time.Time) (grant.Decision, Version) {
	call.Day = s.Live.Grants.Day(now)
	if !s.FetchedAt.IsZero() {
		call.Stale = now.Sub(s.FetchedAt)
	}
	decide := func(v Version) grant.Decision {
		if e := v.Company.Employee(call.Employee); e != nil {
			call.Mode = modeIn(e.Mode)
		}
		return v.Grants.Decide(call)
	}
	decision := decide(s.Live)
	if s.Held != nil {
		if held := decide(*s.Held); held.Verdict < decision.Verdict {
			return held, *s.Held
		}
	}
	return decision, s.Live
}

// ReadFile returns a file of a revision, or nothing if there is none.
func (v Version) ReadFile(path string) ([]byte, error) {
	return readFile(v.Tree, path, schema.MaxFileSize)
}

func readFile(tree schema.Tree, path string, limit int64) ([]byte, error) {
	at, found, err := source.Find(tree, path)
	if err != nil || !found {
		return nil, err
	}
	content, err := tree.Read(at.Hash, limit)
	return append([]byte{}, content...), err
}
