package budget

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/reconcile"
)

const (
	// A call must fit whole, so a budget runs out a little before its last token.
	nearShare, spentShare = 0.8, 0.95
	// commitLag is how long after its time a row may still come into view.
	commitLag = time.Minute
	// longestDay allows for a change of the clocks.
	longestDay = 26 * time.Hour
)

// Standing is how the employees stand to their tokens_per_day. Calls in flight aren't in it.
type Standing struct {
	Used, Budgeted int64
	LargestShare   float64
	Near, Spent    int // employees past nearShare but not spentShare, and past spentShare
}

// Today keeps the Standing of the company's day. It reads only the rows that
// are new since it last looked, unless the day or the revision has changed.
type Today struct {
	mu       sync.Mutex
	live     reconcile.Version
	day      string
	readAt   time.Time
	used     map[string]int64 // by employee
	standing Standing
}

// Standing brings the sums up to date, and returns them.
func (t *Today) Standing(ctx context.Context, from store.Reader, live reconcile.Version, now time.Time) (Standing, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if day := live.Grants.Day(now); day != t.day || live != t.live {
		t.live, t.day, t.readAt, t.used, t.standing = live, day, now.Add(-longestDay), map[string]int64{}, Standing{}
		for _, e := range live.Company.Employees {
			if e.Enabled {
				t.standing.Budgeted += e.Budget.TokensPerDay
			}
		}
	}
	type sum struct {
		scope  string
		tokens int64
	}
	prefix := DayScope(t.day, "")
	sums, err := store.All(ctx, from, func(s *sum) []any { return []any{&s.scope, &s.tokens} },
		`SELECT scope, tokens FROM spending WHERE at >= $1 AND holder = '' AND scope LIKE $2`, store.Time{Time: t.readAt.Add(-commitLag)}, prefix+"%")
	if err != nil {
		return Standing{}, err
	}
	t.readAt = now
	for _, s := range sums {
		t.raise(strings.TrimPrefix(s.scope, prefix), s.tokens)
	}
	return t.standing, nil
}

// raise takes an employee's new sum, which within a day never falls.
func (t *Today) raise(employee string, used int64) {
	before := t.used[employee]
	t.used[employee] = used
	t.standing.Used += used - before
	if e := t.live.Company.Employee(employee); e != nil && e.Enabled {
		most := float64(e.Budget.TokensPerDay)
		t.standing.count(float64(before)/most, -1)
		t.standing.count(float64(used)/most, 1)
	}
}

func (s *Standing) count(share float64, change int) {
	s.LargestShare = max(s.LargestShare, share)
	if share >= spentShare {
		s.Spent += change
	} else if share >= nearShare {
		s.Near += change
	}
}
