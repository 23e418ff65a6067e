// Package budget counts the tokens that employees spend. A call's most is set
// aside before it is made, so calls side by side can't pass a limit together, and
// one that a crash cuts off stays counted.
//
// It calls no model, and every limit is finite.
package budget

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/reconcile"
)

// Limit is the most that may be spent in one scope.
type Limit struct {
	Scope      string
	Most       int64
	OutputOnly bool   // what the model reads doesn't count
	Setting    string // as a person would look for it
}

// Tokens is the two sides of a call.
type Tokens struct{ Input, Output int64 }

func (l Limit) share(t Tokens) int64 {
	if l.OutputOnly {
		return t.Output
	}
	return t.Input + t.Output
}

var (
	// ErrSpent means that a limit leaves no room for the call.
	ErrSpent = errors.New("the budget is used up")
	// ErrHeld means that there may be room once the calls in flight have returned.
	ErrHeld = errors.New("other calls hold the rest of the budget")
)

const (
	// leastReply is the shortest reply that is worth asking for.
	leastReply = 64
	// holdLifetime is when a hold is taken to be a crash's, and so as spent.
	holdLifetime = 15 * time.Minute
)

// DayScope is the scope of an employee's tokens_per_day.
func DayScope(day, employee string) string { return "day " + day + " " + employee }

// Of returns the limits on a run: its employee's day, its own, and its chain's,
// which is the tokens_per_run of the employee whose work began the chain.
func Of(ctx context.Context, from store.Reader, live reconcile.Version, r *run.Run) ([]Limit, error) {
	e := live.Company.Employee(r.Employee)
	if e == nil {
		return nil, fmt.Errorf("%w: %s has been retired", ErrSpent, r.Employee)
	}
	limits := []Limit{
		{Scope: DayScope(live.Grants.Day(time.Now()), e.Slug), Most: e.Budget.TokensPerDay, Setting: e.Slug + "'s budget.tokens_per_day"},
		{Scope: "run " + r.ID, Most: e.Budget.TokensPerRun, Setting: e.Slug + "'s budget.tokens_per_run"},
	}
	if r.Root == r.ID {
		return limits, nil
	}
	root, err := run.Get(ctx, from, r.Root)
	if err == nil && live.Company.Employee(root.Employee) != nil {
		e = live.Company.Employee(root.Employee)
	} else if err != nil && !errors.Is(err, run.ErrNotFound) {
		return nil, err
	}
	setting := fmt.Sprintf("%s's budget.tokens_per_run, which all the work that %s set off shares", e.Slug, r.Root)
	return append(limits, Limit{Scope: "run " + r.Root, Most: e.Budget.TokensPerRun, Setting: setting}), nil
}

// Reserve sets a call's tokens aside, and returns how long its reply may be: as
// wanted, or less if that is all that is left. A holder has one call at a time.
func Reserve(tx *store.Tx, holder string, limits []Limit, wanted Tokens) (output int64, err error) {
	if err := forfeit(tx, holder); err != nil {
		return 0, err
	}
	granted, held := wanted, false
	for _, l := range limits {
		var taken, inFlight int64
		if err := tx.QueryRow(`SELECT coalesce(sum(tokens), 0), coalesce(sum(tokens) FILTER (WHERE holder <> '' AND at > $2), 0) FROM spending WHERE scope = $1`,
			l.Scope, store.Time{Time: time.Now().Add(-holdLifetime)}).Scan(&taken, &inFlight); err != nil {
			return 0, err
		}
		left := l.Most - taken - l.share(Tokens{Input: wanted.Input})
		if left+inFlight < min(wanted.Output, leastReply, l.Most) {
			return 0, fmt.Errorf("%w: %d of %d tokens are spent, and the next call needs about %d (%s)",
				ErrSpent, taken-inFlight, l.Most, l.share(Tokens{wanted.Input, leastReply}), l.Setting)
		}
		granted.Output, held = min(granted.Output, left+inFlight), held || inFlight > 0 && left < wanted.Output
	}
	if held {
		return 0, ErrHeld
	}
	return granted.Output, add(tx, holder, limits, granted)
}

// Settle replaces what a holder set aside with what its call took.
func Settle(tx *store.Tx, holder string, limits []Limit, used Tokens) error {
	if _, err := tx.Exec(`DELETE FROM spending WHERE holder = $1 AND holder <> ''`, holder); err != nil {
		return err
	}
	return add(tx, "", limits, used)
}

// Charge takes a known price.
func Charge(ctx context.Context, db *store.DB, holder string, limits []Limit, tokens int64) error {
	return db.Update(ctx, func(tx *store.Tx) error {
		if _, err := Reserve(tx, holder, limits, Tokens{Input: tokens}); err != nil {
			return err
		}
		return forfeit(tx, holder)
	})
}

// forfeit counts as spent what a holder set aside and never settled.
func forfeit(tx *store.Tx, holder string) error {
	type hold struct {
		scope  string
		tokens int64
	}
	holds, err := store.All(context.Background(), tx, func(h *hold) []any { return []any{&h.scope, &h.tokens} },
		`DELETE FROM spending WHERE holder = $1 AND holder <> '' RETURNING scope, tokens`, holder)
	for i := 0; i < len(holds) && err == nil; i++ {
		err = add(tx, "", []Limit{{Scope: holds[i].scope}}, Tokens{Input: holds[i].tokens})
	}
	return err
}

func add(tx *store.Tx, holder string, limits []Limit, t Tokens) error {
	for _, l := range limits {
		if _, err := tx.Exec(`INSERT INTO spending (scope, holder, tokens, at) VALUES ($1, $2, $3, $4)
			ON CONFLICT (scope, holder) DO UPDATE SET tokens = spending.tokens + $3, at = $4`, l.Scope, holder, l.share(t), store.Now()); err != nil {
			return err
		}
	}
	return nil
}

// Spent returns what has been spent, or is set aside, in a scope.
func Spent(ctx context.Context, from store.Reader, scope string) (tokens int64, err error) {
	err = from.QueryRowContext(ctx, `SELECT coalesce(sum(tokens), 0) FROM spending WHERE scope = $1`, scope).Scan(&tokens)
	return tokens, err
}

// memory is how long a scope is kept after its last call. No ask waits that long by default.
const memory = 90 * 24 * time.Hour

// DropOld forgets the scopes that nothing has spent in for a long time.
func DropOld(tx *store.Tx) error {
	_, err := tx.Exec(`DELETE FROM spending WHERE at < $1`, store.Time{Time: time.Now().Add(-memory)})
	return err
}
