package console

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/service"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/op"
)

// permission is what one employee may do about one operation, and why.
type permission struct {
	Employee, Operation string
	Mark                schema.Mark
	// Setting is the one of the three that the verdict comes to, whatever gave it.
	Setting          schema.Setting
	Meaning, Why, At string
	Limited          bool
	InJob            bool
	// Fixed is true where a law, the job or a ceiling decides, so that no control can loosen it.
	Fixed bool
}

func permissionOf(in reconcile.Version, employee, operation string) permission {
	g := in.Grants.Grant(employee, operation)
	d := g.Within
	p := permission{
		Employee: employee, Operation: operation, Mark: d.Mark, Setting: schema.SettingApproval, Meaning: g.Authority().String(),
		Why: d.Reason(), At: d.At.String(), Limited: g.Limits != nil, InJob: d.Rule != grant.RuleJob,
		Fixed: slices.Contains([]grant.Rule{grant.RuleHardLimit, grant.RuleJob, grant.RuleLaw, grant.RuleReserved, grant.RuleCeiling}, d.Rule),
	}
	switch d.Verdict {
	case grant.Allow:
		p.Setting = schema.SettingAlways
	case grant.Deny:
		p.Setting = schema.SettingBlocked
	}
	return p
}

type controlsTab struct{ First, Rest []permission }

func (c *Console) controls(v *visit) (reply, error) {
	return tab(c, v, "controls", func(e standing) (t controlsTab, _ error) {
		for _, operation := range v.live.Grants.Job(e.Slug) {
			// What is set up comes first: the rest of a capability can't be called yet.
			if p := permissionOf(v.live, e.Slug, operation); !op.Pattern(operation).Exact() {
				continue
			} else if p.Mark.Gated() && c.service.Performs(v.live, e.Slug, operation) || hasControl(e.Employee, operation) {
				t.First = append(t.First, p)
			} else {
				t.Rest = append(t.Rest, p)
			}
		}
		slices.SortStableFunc(t.First, func(a, b permission) int { return cmp.Compare(b.Mark, a.Mark) })
		return t, nil
	})
}

func hasControl(e *schema.Employee, operation string) bool {
	return slices.ContainsFunc(e.Controls, func(control schema.Control) bool { return string(control.Pattern) == operation })
}

func (c *Console) explain(v *visit) (reply, error) {
	e, err := v.employee()
	if operation := v.PathValue("operation"); err == nil && op.Valid(operation) {
		return show("permission", e.Name+": "+operation, permissionOf(v.live, e.Slug, operation))
	}
	return reply{}, cmp.Or(err, fmt.Errorf("%w: that is not the name of an operation", errNoSuchPage))
}

func (v *visit) controlRequest() (request client.ControlRequest, err error) {
	request = client.ControlRequest{Employee: v.PostFormValue("employee"), Operation: v.PostFormValue("operation"), Setting: v.PostFormValue("setting"), Digest: v.PostFormValue("digest")}
	request.MaxCents, err = centsOf(v.PostFormValue("max"))
	return request, err
}

type controlPlanPage struct {
	client.ControlRequest
	Max    string
	Money  bool // a limit on the amount makes sense
	Review client.Review
}

func (c *Console) planControl(v *visit) (reply, error) {
	request, err := v.controlRequest()
	if err != nil {
		return reply{}, err
	}
	page := controlPlanPage{ControlRequest: request, Max: v.PostFormValue("max")}
	page.Money = request.Setting == string(schema.SettingAlways) && c.service.TakesAmount(v.live, request.Employee, request.Operation)
	if page.Review, err = c.service.PlanControl(v.ctx, v.who, request); err != nil {
		return reply{}, err
	}
	return show("control-plan", "Change a control", page)
}

func (c *Console) setControl(v *visit) (reply, error) {
	request, err := v.controlRequest()
	if err != nil {
		return reply{}, err
	}
	proposal, err := c.service.SetControl(v.ctx, v.who, request)
	return v.done(outcomeOf(proposal), err)
}

var amount = regexp.MustCompile(`^(\d{1,12})(?:\.(\d\d?))?$`)

// centsOf takes no separator but the point, since 1,000 is one in some places and a thousand in others.
func centsOf(text string) (*int64, error) {
	if text = strings.TrimSpace(text); text == "" {
		return nil, nil
	}
	parts := amount.FindStringSubmatch(text)
	if parts == nil {
		return nil, fmt.Errorf("%w: write the limit as 500 or 499.99, with no other sign; nothing was changed", service.ErrInvalid)
	}
	cents, err := strconv.ParseInt(parts[1]+(parts[2] + "00")[:2], 10, 64)
	return &cents, err
}
