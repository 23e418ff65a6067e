package gate

import (
	"context"
	"time"

	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/reconcile/grant"
)

// The scopes in which unattended calls are summed.
const companyScope = "company"

func grantScope(employee, operation string) string { return "grant " + employee + " " + operation }
func counterpartyScope(name string) string         { return "counterparty " + name }

func readUsage(tx *store.Tx, day string, call grant.Call) (used grant.Usage, err error) {
	type sum struct {
		scope        string
		calls, cents int64
	}
	own := grantScope(call.Employee, call.Operation)
	sums, err := store.All(context.Background(), tx, func(s *sum) []any { return []any{&s.scope, &s.calls, &s.cents} },
		`SELECT scope, calls, cents FROM usage WHERE day = $1 AND scope IN ($2, $3, $4)`, day, own, companyScope, counterpartyScope(call.Args.Counterparty))
	for _, s := range sums {
		switch s.scope {
		case own:
			used.Calls, used.Cents = s.calls, s.cents
		case companyScope:
			used.CompanyGatedCalls, used.CompanyCents = s.calls, s.cents
		default:
			used.CounterpartyCents = s.cents
		}
	}
	return used, err
}

// reserve counts an unattended call in the transaction that allows it, so two
// calls can never both take the last of a limit. A failed call stays counted,
// since it may have had its effect.
func (p *passage) reserve(tx *store.Tx) error {
	day := p.state.Live.Grants.Day(time.Now())
	cents := map[string]int64{grantScope(p.Run.Employee, p.call.Operation): p.args.Cents}
	if p.decision.Money {
		cents[companyScope], cents[counterpartyScope(p.args.Counterparty)] = p.args.Cents, p.args.Cents
		tx.After(func() { p.Metrics.UnattendedSpend.Add(float64(p.args.Cents)) })
	} else if p.decision.Mark.Gated() {
		cents[companyScope] = 0
	}
	for scope, amount := range cents {
		// The cap is far past any limit, and keeps the sum an integer.
		if _, err := tx.Exec(`INSERT INTO usage (day, scope, calls, cents) VALUES ($1, $2, 1, $3)
			ON CONFLICT (day, scope) DO UPDATE SET calls = usage.calls + 1, cents = min(usage.cents + $3, 1 << 60)`, day, scope, amount); err != nil {
			return err
		}
	}
	return nil
}

// DropOldUsage forgets the days that are over in every time zone.
func DropOldUsage(tx *store.Tx) error {
	_, err := tx.Exec(`DELETE FROM usage WHERE day < $1`, time.Now().UTC().AddDate(0, 0, -7).Format(time.DateOnly))
	return err
}
