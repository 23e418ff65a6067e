package grant

import (
	"iter"
	"slices"
	"strings"

	"github.com/charter-controller/charter/schema"
)

// Job returns the operations in an employee's job, by name. A name that ends
// in * stands for the operations under it that the catalog doesn't list.
func (t *Table) Job(employee string) (names []string) {
	if r, hired := t.rows[employee]; hired {
		for _, o := range t.wholeJob(&r) {
			names = append(names, o.Name)
		}
	}
	return names
}

// Unattended yields, by name, each operation of the job that runs unasked
// within its limits. It is Job and Grant in one, for whoever must look at every employee.
func (t *Table) Unattended(employee string) iter.Seq2[string, schema.Mark] {
	return func(yield func(string, schema.Mark) bool) {
		r, hired := t.rows[employee]
		if !hired {
			return
		}
		for _, o := range r.unattended() {
			if !yield(o.Name, o.Mark) {
				return
			}
		}
	}
}

func (rs *rules) findUnattended(r *row) (allowed []*operation) {
	for _, o := range rs.wholeJob(r) {
		d := Decision{Mark: o.Mark}
		if rs.walk(&d, r, o, r.control(o.Name), r.mode); d.Verdict == Allow {
			allowed = append(allowed, o)
		}
	}
	return allowed
}

func (rs *rules) wholeJob(r *row) (job []*operation) {
	for _, capability := range r.capabilities {
		job = append(append(job, rs.byCapability[capability]...), rs.operation(capability+".*"))
	}
	for _, pattern := range slices.Concat(r.job, rs.open) {
		job = append(job, rs.operation(string(pattern)))
	}
	// A rule, or a mark, can set some of the unlisted operations apart from the rest.
	addIfInJob := func(name string) {
		if o := rs.operation(name); rs.operations[name] == nil && rs.inJob(r, o) {
			job = append(job, o)
		}
	}
	for _, control := range r.controls {
		addIfInJob(string(control.pattern))
	}
	for _, pattern := range r.ceiling {
		addIfInJob(string(pattern))
	}
	for _, l := range rs.laws {
		addIfInJob(string(l.pattern))
	}
	for _, o := range slices.Concat(rs.byCapability["mcp"], rs.byCapability["app"]) {
		if rs.inJob(r, o) {
			job = append(job, o)
		}
	}
	slices.SortFunc(job, func(a, b *operation) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(job, func(a, b *operation) bool { return a.Name == b.Name })
}
