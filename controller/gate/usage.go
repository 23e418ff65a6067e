package gate

import (
	"context"
	"time"

	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/reconcile/grant"
)

func readUsage(from store.Reader, day string, call grant.Call) (grant.Usage, error) {
	type sum struct {
		scope        string
		calls, cents int64
	}
	scopes := call.Scopes()
	sums, err := store.All(context.Background(), from, func(s *sum) []any { return []any{&s.scope, &s.calls, &s.cents} },
		`SELECT scope, calls, cents FROM usage WHERE day = $1 AND scope IN ($2, $3, $4)`, day, scopes[0], scopes[1], scopes[2])
	return call.ReadUsage(func(scope string) (int64, int64) {
		for _, s := range sums {
			if s.scope == scope {
				return s.calls, s.cents
			}
		}
		return 0, 0
	}), err
}

// UsedToday returns what the whole company has done unattended in its present day.
func (g *Gate) UsedToday() (gatedCalls, cents int64, err error) {
	used, err := readUsage(g.DB, g.Current().Live.Grants.Day(time.Now()), grant.Call{})
	return used.CompanyGatedCalls, used.CompanyCents, err
}

// reserve counts an unattended call in the transaction that allows it, so two
// calls can never both take the last of a limit. A failed call stays counted,
// since it may have had its effect.
func (p *passage) reserve(tx *store.Tx) {
	if p.decision.Money {
		tx.After(func() { p.Metrics.UnattendedSpend.Add(float64(p.args.Cents)) })
	}
	call := grant.Call{Employee: p.Run.Employee, Operation: p.call.Operation, Args: p.args}
	for scope, cents := range call.Charges(p.decision) {
		tx.Write(`INSERT INTO usage (day, scope, calls, cents) VALUES ($1, $2, 1, $3)
			ON CONFLICT (day, scope) DO UPDATE SET calls = usage.calls + 1, cents = CASE WHEN usage.cents + $3 < $4 THEN usage.cents + $3 ELSE $4 END`, p.day, scope, cents, grant.MaxUsage)
	}
}

// DropOldUsage forgets the days that are over in every time zone.
func DropOldUsage(tx *store.Tx) error {
	_, err := tx.Exec(`DELETE FROM usage WHERE day < $1`, time.Now().UTC().AddDate(0, 0, -7).Format(time.DateOnly))
	return err
}
