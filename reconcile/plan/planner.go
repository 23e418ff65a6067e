package plan

import (
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema"
)

// Planner remembers what it has worked out about employees, so that a plan for
// a small change costs little in a large company. The zero value is ready, and
// is for one goroutine at a time.
type Planner struct {
	stops
	profiles map[*schema.Employee]*profile // of the enabled employees in company
	company  *schema.Company
	needed   int // how many stops the first company had
}

// profilesIn returns those of the enabled employees, by slug.
func (p *Planner) profilesIn(in *revision.Revision) []*profile {
	if p.company == nil {
		p.company, p.profiles = &schema.Company{}, map[*schema.Employee]*profile{}
		defer func() { p.needed = len(p.hubs) }()
	}
	for before, after := range in.Company.Changes(p.company) {
		if delete(p.profiles, before); enabled(after) != nil {
			p.profiles[after] = p.profileOf(in, after)
		}
	}
	p.company = in.Company
	staff := make([]*profile, 0, len(p.profiles))
	for _, e := range in.Company.Employees {
		if known := p.profiles[e]; known != nil {
			staff = append(staff, known)
		}
	}
	return staff
}

// forgetIfBloated bounds the stops, which outlive the events and employees that they were for.
func (p *Planner) forgetIfBloated() {
	const slack = 100
	if len(p.hubs) > 2*p.needed+slack {
		*p = Planner{}
	}
}
