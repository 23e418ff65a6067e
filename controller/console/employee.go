package console

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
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

// shelf is memories, with whether the visitor may change them.
type shelf struct {
	client.Shelf
	Words    string
	Notes    []client.Memory
	Editable bool
	Paging   paging
}

func (c *Console) shelf(v *visit, of client.Shelf, editable bool) (s shelf, err error) {
	s = shelf{Shelf: of, Words: v.FormValue("q"), Editable: editable}
	if s.Words != "" {
		s.Notes, err = c.service.SearchMemories(v.ctx, v.who, of, s.Words)
	} else if s.Notes, err = c.service.Memories(v.ctx, v.who, of, v.number("before")); len(s.Notes) > pageSize {
		s.Notes, s.Paging.Later = s.Notes[:pageSize], v.with("before", strconv.FormatInt(s.Notes[pageSize-1].Seq, 10))
	}
	return s, err
}

func (c *Console) memory(v *visit) (reply, error) {
	return tab(c, v, "memory", func(e standing) (shelf, error) {
		return c.shelf(v, client.Shelf{Employee: e.Slug}, v.who.Role == schema.RoleOwner)
	})
}

func (c *Console) writeMemory(v *visit) (reply, error) {
	request := client.MemoryRequest{ID: v.PostFormValue("id"), Text: strings.ReplaceAll(v.PostFormValue("text"), "\r\n", "\n")}
	if v.PostFormValue("forget") != "" {
		_, err := c.service.DeleteMemory(v.ctx, v.who, request.ID)
		return v.done("Forgotten.", err)
	} else if request.ID == "" {
		request.Shelf = client.Shelf{Employee: v.PostFormValue("employee"), Context: v.PostFormValue("context")}
	}
	_, err := c.service.WriteMemory(v.ctx, v.who, request)
	return v.done("Saved.", err)
}
