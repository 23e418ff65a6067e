package grant

// MaxUsage caps a day's sum of cents. It is far past any limit, and keeps the sum from overflowing.
const MaxUsage = 1 << 60

// Unattended calls are summed by day in three scopes. Scopes are stored, so their names may not change.
const companyScope = "company"

func (c *Call) grantScope() string        { return "grant " + c.Employee + " " + c.Operation }
func (c *Call) counterpartyScope() string { return "counterparty " + c.Args.Counterparty }

// Scopes returns the three that bear on a call.
func (c *Call) Scopes() [3]string {
	return [3]string{c.grantScope(), companyScope, c.counterpartyScope()}
}

// ReadUsage gathers a call's Usage from the day's sums.
func (c *Call) ReadUsage(sum func(scope string) (calls, cents int64)) (used Usage) {
	used.Calls, used.Cents = sum(c.grantScope())
	used.CompanyGatedCalls, used.CompanyCents = sum(companyScope)
	_, used.CounterpartyCents = sum(c.counterpartyScope())
	return used
}

// Charges returns the scopes in which an unattended call counts, with the cents that it adds to each.
func (c *Call) Charges(d Decision) map[string]int64 {
	charges := map[string]int64{c.grantScope(): c.Args.Cents}
	if d.Money {
		charges[companyScope], charges[c.counterpartyScope()] = c.Args.Cents, c.Args.Cents
	} else if d.Mark.Gated() {
		charges[companyScope] = 0
	}
	return charges
}
