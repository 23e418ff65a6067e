// Package grant decides what each employee may do. It compiles a company into
// an immutable table, which plans, `charter can` and live calls all ask.
//
// It does no I/O and reads no clock: whatever a decision depends on is in the Call.
package grant

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/charter-controller/charter/schema"
)

// Table holds the grants of one company.
type Table struct {
	*rules
	company  *schema.Company
	rows     map[string]row
	warnings map[string]schema.Diagnostics // by employee, for those that have any
}

// row is what holds for one employee. Its terms choose the verdict. The rest gives
// only the limits' values and the line to cite, copied here to be near at hand.
type row struct {
	*shared
	employee                     *schema.Employee
	modeAt, wiringAt, controlsAt schema.Pos
	lines                        []line // in the order of the employee's Controls
}

type line struct {
	at     schema.Pos
	limits schema.Limits
}

// shared is held once for all who have the same terms, so that most of what a
// decision reads is already in the processor's cache.
type shared struct {
	terms
	unattended func() []*operation
}

// Compile builds the table for a company that loaded without errors, and warns
// of settings that have no effect. It reuses the rows of previous, which may be
// nil, for employees that haven't changed.
func Compile(company *schema.Company, previous *Table) (*Table, schema.Diagnostics) {
	if previous == nil || previous.commons != company.Commons {
		previous = &Table{compileRules(company.Commons), &schema.Company{}, map[string]row{}, map[string]schema.Diagnostics{}}
	}
	t := &Table{previous.rules, company, maps.Clone(previous.rows), maps.Clone(previous.warnings)}
	alike := map[string]*shared{}
	for before, e := range company.Changes(previous.company) {
		if before != nil {
			delete(t.rows, before.Slug)
			delete(t.warnings, before.Slug)
		}
		if e == nil {
			continue
		}
		r := t.compileRow(e, alike)
		t.rows[e.Slug] = r
		if found := t.review(&r); found != nil {
			t.warnings[e.Slug] = found
		}
	}
	return t, slices.Concat(slices.Collect(maps.Values(t.warnings))...).Sorted()
}

func (rs *rules) compileRow(e *schema.Employee, alike map[string]*shared) row {
	terms := rs.termsOf(e)
	spelled := fmt.Sprintf("%#v", terms) // every field, whatever is added to them
	r := row{alike[spelled], e, e.ModeAt, e.WiringAt, e.ControlsAt, make([]line, len(e.Controls))}
	for i, c := range e.Controls {
		if r.lines[i].at = c.At; c.Limits != nil {
			r.lines[i].limits = *c.Limits
		}
	}
	if r.shared == nil {
		r.shared = &shared{terms: terms}
		r.unattended = sync.OnceValue(func() []*operation { return rs.findUnattended(&r) })
		alike[spelled] = r.shared
	}
	return r
}

// Day is the company's date at an instant: the day that `until` and daily limits go by.
func (t *Table) Day(now time.Time) string { return now.In(t.commons.Timezone).Format(time.DateOnly) }

// review finds what an owner may be counting on in vain.
func (rs *rules) review(r *row) (warnings schema.Diagnostics) {
	if !r.enabled {
		return nil
	}
	for _, control := range r.employee.Controls {
		if control.Setting != schema.SettingAlways {
			continue
		}
		if d := rs.grant(r, string(control.Pattern)).Within; d.Verdict != Allow {
			warnings.Warnf(control.At, "`always` has no effect here: %s (%s)", d.Reason(), d.At)
		}
	}
	for _, w := range r.employee.Workflows {
		for _, step := range w.Steps {
			if name := step.Performs(); name != "" && w.Enabled {
				if d := rs.grant(r, name).Within; d.Rule == RuleJob {
					warnings.Warnf(step.At, "step %q will fail: %s", step.ID, d.Reason())
				}
			}
		}
	}
	return warnings
}
