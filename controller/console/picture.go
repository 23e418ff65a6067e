package console

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/charter-controller/charter/reconcile/plan"
	"github.com/charter-controller/charter/schema"
)

func drawWorkflow(company *schema.Company, w *schema.Workflow) *diagram {
	d := &diagram{}
	d.add(box{id: schema.NodeTrigger, Kind: "outside", Label: capital(string(w.Trigger.Type)), Detail: "trigger"})
	for _, step := range w.Steps {
		b := box{id: step.ID, Kind: "step", Label: step.ID, Detail: string(step.Type)}
		switch step.Type {
		case schema.StepModel, schema.StepDecide:
			b.Kind = "model"
		case schema.StepExpert:
			b.Kind, b.Detail = "model", "asks "+step.Expert.Expert.Name
		case schema.StepOperation, schema.StepHTTP:
			if b.Detail = does(company, step.Performs()); company.Catalog.Lookup(step.Performs()).Mark.Gated() {
				b.Kind = "act"
			}
		}
		d.add(b)
		for _, edge := range step.In {
			d.link(edge.From, step.ID, edge.Label)
		}
	}
	for _, end := range w.Ends {
		events := schema.Names(w.Emits)
		if end.Emit.Name != "" {
			events = []string{end.Emit.Name}
		}
		b := box{id: schema.NodeEmit + strings.Join(events, " "), Kind: "channel", Label: "Done"}
		if len(events) > 0 {
			b.Label, b.Detail = strings.Join(events, ", "), "event"
		}
		d.link(end.From, d.add(b), end.Label)
	}
	return d.laidOut()
}

func boxOf(company *schema.Company, p plan.Place) box {
	b := box{id: string(p.Kind) + " " + p.Label, Kind: string(p.Kind), Label: p.Label}
	switch p.Kind {
	case plan.PlaceOutside:
		b.Detail = "outside input"
	case plan.PlaceAct:
		b.Label, b.Detail = capital(does(company, p.Label)), "without asking"
	case plan.PlaceEmployee:
		e := company.Employee(p.Label)
		b.Label, b.Detail, b.Link = e.Name, departmentName(e.Department), "/permissions/handoffs?employee="+url.QueryEscape(e.Slug)
	}
	return b
}

func employeeBox(company *schema.Company, slug string) box {
	return boxOf(company, plan.Place{Kind: plan.PlaceEmployee, Label: slug})
}

// viaLabel leaves out whose event it is, which the arrows say.
func viaLabel(company *schema.Company, via string) string {
	if sender, event, _ := strings.Cut(via, "."); company.Employee(sender) != nil && event != "" && event != "*" {
		return event
	}
	return via
}

// drawPath makes each channel the label of an arrow.
func (d *diagram) drawPath(company *schema.Company, path []plan.Place) {
	var from, via string
	for _, place := range path {
		if place.Kind == plan.PlaceChannel {
			via = viaLabel(company, place.Label)
			continue
		}
		id := d.add(boxOf(company, place))
		if from != "" {
			d.link(from, id, via)
		}
		from, via = id, ""
	}
}

// drawCompany has the way from outside to each employee, and the events between
// them. Messages, teams and stores would join nearly all to all, so they show only on those ways.
func drawCompany(company *schema.Company, m *plan.Map, slugs []string) *diagram {
	d := &diagram{}
	for _, slug := range slugs {
		d.drawPath(company, m.Path(slug))
	}
	for _, slug := range slugs {
		_, out := m.Ways(slug)
		for _, way := range out {
			for _, other := range way.Others {
				if to := employeeBox(company, other).id; way.IsEvent && d.has(to) {
					d.link(employeeBox(company, slug).id, to, viaLabel(company, way.Via))
				}
			}
		}
	}
	return d.laidOut()
}

// drawNeighbours has all who can hand one employee work before it, and all whom it can hand work after.
func drawNeighbours(company *schema.Company, m *plan.Map, slug string) *diagram {
	d, own := &diagram{}, employeeBox(company, slug)
	own.Kind, own.Link = "focus", "/employees/"+url.PathEscape(slug)
	d.add(own)
	in, out := m.Ways(slug)
	side := func(name string, ways []plan.Way, link func(near, far string)) {
		for _, way := range ways[:min(len(ways), maxPictured)] {
			via := d.add(box{id: name + " via " + way.Via, Kind: "channel", Label: viaLabel(company, way.Via)})
			if link(own.id, via); way.Count > len(way.Others) {
				link(via, d.add(box{id: via + " crowd", Kind: "employee", Label: fmt.Sprintf("%d employees", way.Count)}))
				continue
			}
			for _, other := range way.Others {
				b := employeeBox(company, other)
				b.id = name + " " + b.id
				link(via, d.add(b))
			}
		}
	}
	side("in", in, func(near, far string) { d.link(far, near, "") })
	side("out", out, func(near, far string) { d.link(near, far, "") })
	path := m.Path(slug)
	for i, place := range path {
		if place.Kind == plan.PlaceAct {
			d.link(own.id, d.add(boxOf(company, place)), "")
		} else if place.Kind == plan.PlaceOutside && path[i+1].Label == slug {
			d.link(d.add(boxOf(company, place)), own.id, "")
		}
	}
	return d.laidOut()
}
