package grant

import (
	"github.com/charter-controller/charter/schema"
)

// Grant is an employee's standing on one operation, whatever the arguments:
// the decision for a call within its limits, and for one past them. The
// company's bounds apply on top of it.
type Grant struct {
	Within, Past Decision
	Limits       *schema.Limits // nil if the two verdicts are the same
}

// Grant walks the same table as Decide.
func (t *Table) Grant(employee, operation string) Grant {
	if r, hired := t.rows[employee]; hired {
		return t.grant(&r, operation)
	}
	d := t.Decide(Call{Employee: employee, Operation: operation})
	return Grant{Within: d, Past: d}
}

func (rs *rules) grant(r *row, name string) Grant {
	o, control := rs.operation(name), r.control(name)
	g := Grant{Within: Decision{Employee: r.employee.Slug, Operation: name, Mark: o.Mark, Money: o.Money}}
	rs.walk(&g.Within, r, o, control, r.mode)
	g.Past = g.Within
	if limits := r.limits(control); limits != nil {
		g.Past.limit = limitUnmeasured
		if rs.walk(&g.Past, r, o, control, r.mode); g.Past.Verdict != g.Within.Verdict {
			g.Limits = limits
		}
	}
	return g
}
