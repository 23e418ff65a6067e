package console

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/reconcile/plan"
	"github.com/charter-controller/charter/schema"
)

type employeesPage struct {
	Filter      filter
	Count       int
	Departments []department
	Paging      paging
}

type department struct {
	Name      string
	Employees []standing
}

// standing is an employee with how it is doing.
type standing struct {
	*schema.Employee
	Pause   *client.Pause
	Running []client.Workflow
	Trouble int // workflows that can't do their work
}

func (c *Console) standingOf(v *visit, e *schema.Employee) standing {
	s := standing{Employee: e, Pause: c.service.PauseOf(e.Slug), Running: c.service.WorkflowsOf(v.live, e)}
	for _, w := range s.Running {
		if w.State == "degraded" || w.State == "active" && !w.Healthy {
			s.Trouble++
		}
	}
	return s
}

func (c *Console) employees(v *visit) (reply, error) {
	found, f := c.findEmployees(v)
	page := employeesPage{Filter: f, Count: len(found)}
	found, page.Paging = pageOf(v, found)
	for i, e := range found {
		if i == 0 || found[i-1].Department != e.Department {
			page.Departments = append(page.Departments, department{Name: e.Department})
		}
		last := &page.Departments[len(page.Departments)-1]
		last.Employees = append(last.Employees, c.standingOf(v, e))
	}
	return show("employees", "Employees", page)
}

// employeePage is one tab of an employee.
type employeePage[Tab any] struct {
	standing
	Tab     string
	Content Tab
}

func tab[Tab any](c *Console, v *visit, name string, fill func(standing) (Tab, error)) (reply, error) {
	e, err := v.employee()
	if err != nil {
		return reply{}, err
	}
	page := employeePage[Tab]{standing: c.standingOf(v, e), Tab: name}
	if page.Content, err = fill(page.standing); err != nil {
		return reply{}, err
	}
	return show(name, e.Name, page)
}

type overview struct {
	Inputs      []field
	Connections []client.Connection
	Lacking     []string
	Teams       []*schema.Team
	TokensToday int64
}

func (c *Console) employee(v *visit) (reply, error) {
	return tab(c, v, "employee", func(e standing) (o overview, err error) {
		for _, key := range slices.Sorted(maps.Keys(e.Inputs)) {
			value, _ := e.Input(key)
			o.Inputs = append(o.Inputs, field{Label: key, Value: value})
		}
		for _, team := range v.live.Company.Teams {
			if team.Has(e.Slug) {
				o.Teams = append(o.Teams, team)
			}
		}
		o.Connections, o.Lacking = c.service.ConnectionsOf(v.live, e.Employee)
		o.TokensToday, err = c.service.TokensToday(v.ctx, e.Slug)
		return o, err
	})
}

type workflowView struct {
	client.Workflow
	Description, When string
	Inputs            []field
	Diagram           *diagram
}

func (c *Console) workflows(v *visit) (reply, error) {
	return tab(c, v, "workflows", func(e standing) (views []workflowView, _ error) {
		for i, w := range e.Workflows {
			view := workflowView{Workflow: e.Running[i], Description: w.Description, When: plan.When(w, e.Employee)}
			view.Diagram = drawWorkflow(v.live.Company, w)
			for _, key := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(w.Required), maps.Keys(w.Inputs))))) {
				if e.Inputs[key] == nil { // the employee's own are settings, not a run's
					view.Inputs = append(view.Inputs, field{Label: key, Value: client.Readable(gjson.ParseBytes(w.Inputs[key]))})
				}
			}
			views = append(views, view)
		}
		return views, nil
	})
}

func (c *Console) startRun(v *visit) (reply, error) {
	request := client.RunRequest{Employee: v.PathValue("slug"), Workflow: v.PostFormValue("workflow"), Inputs: map[string]json.RawMessage{}}
	for name := range v.PostForm {
		if key, isInput := strings.CutPrefix(name, "input."); isInput && v.PostForm.Get(name) != "" {
			request.Inputs[key] = client.TypedInput(v.PostForm.Get(name))
		}
	}
	r, err := c.service.Start(v.ctx, v.who, request)
	return reply{redirect: "/runs/" + r.ID}, err
}

func (c *Console) pause(v *visit) (reply, error) {
	_, err := c.service.Pause(v.ctx, v.who, client.Pause{Employee: v.PostFormValue("employee")})
	return v.done("Paused. Nothing more is done until an owner resumes.", err)
}

func (c *Console) resume(v *visit) (reply, error) {
	_, err := c.service.Resume(v.ctx, v.who, client.Pause{Employee: v.PostFormValue("employee")})
	return v.done("Resumed.", err)
}
