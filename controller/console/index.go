package console

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/charter-controller/charter/reconcile/plan"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema"
)

// index is what pages need of a whole revision. It is worked out once for each,
// so that a page costs what it shows.
type index struct {
	of           *revision.Revision
	employees    []*schema.Employee // by department, with those of none last
	searchable   []string           // for each of those, what a search looks through
	byDepartment map[string][]*schema.Employee
	departments  []string
	handoffs     func() *plan.Map
}

func (c *Console) indexOf(v *visit) *index {
	c.mu.Lock()
	defer c.mu.Unlock()
	if in := v.live.Revision; c.index == nil || c.index.of != in {
		x := &index{of: in, byDepartment: map[string][]*schema.Employee{}, handoffs: sync.OnceValue(func() *plan.Map { return c.service.Reconciler.Handoffs(in) })}
		for _, e := range in.Company.Employees {
			x.byDepartment[e.Department] = append(x.byDepartment[e.Department], e)
		}
		x.departments = slices.DeleteFunc(slices.Sorted(maps.Keys(x.byDepartment)), func(name string) bool { return name == "" })
		for _, name := range append(slices.Clip(x.departments), "") {
			x.employees = append(x.employees, x.byDepartment[name]...)
		}
		for _, e := range x.employees {
			x.searchable = append(x.searchable, e.Slug+"\n"+strings.ToLower(e.Name))
		}
		c.index = x
	}
	return c.index
}

// filter is how a list of employees is narrowed.
type filter struct {
	Departments       []string
	Department, Words string
}

func (c *Console) filterOf(v *visit) filter {
	return filter{c.indexOf(v).departments, v.FormValue("department"), strings.TrimSpace(v.FormValue("q"))}
}

func (c *Console) findEmployees(v *visit) ([]*schema.Employee, filter) {
	x, f := c.indexOf(v), c.filterOf(v)
	found := x.employees
	if f.Department != "" {
		found = x.byDepartment[f.Department]
	}
	if words := strings.ToLower(f.Words); words != "" {
		found = nil
		for i, text := range x.searchable {
			if e := x.employees[i]; strings.Contains(text, words) && cmp.Or(f.Department, e.Department) == e.Department {
				found = append(found, e)
			}
		}
	}
	return found, f
}

func (v *visit) employee() (*schema.Employee, error) {
	slug := cmp.Or(v.PathValue("slug"), v.FormValue("employee"))
	if e := v.live.Company.Employee(slug); e != nil {
		return e, nil
	}
	return nil, fmt.Errorf("%w: the company has no employee %q", errNoSuchPage, slug)
}
