package service

import (
	"context"
	"fmt"
	"slices"

	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/reconcile/edit"
	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/reconcile/plan"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/op"
)

var settings = []schema.Setting{schema.SettingAlways, schema.SettingApproval, schema.SettingBlocked}

// PlanControl shows what SetControl would commit. If that isn't the caller's to commit, the Problem says so.
func (s *Service) PlanControl(ctx context.Context, who auth.Identity, request client.ControlRequest) (client.Review, error) {
	request.Digest = ""
	wish, err := s.controlWish(who, request)
	if err != nil {
		return client.Review{}, err
	}
	review, err := s.Reconciler.Rehearse(ctx, wish)
	if err != nil {
		return client.Review{}, refusal(err)
	}
	shown := client.Review{Pending: client.Pending{Title: wish.Message, Author: who.Person}, Plan: review.Plan, Diff: review.Diff, Digest: review.Digest}
	if mayCommit(who, review.Plan) != nil {
		shown.Problem, shown.Digest = "This does more than take authority away, so only an owner may commit it.", ""
	}
	return shown, nil
}

// SetControl commits what PlanControl showed, and nothing else.
func (s *Service) SetControl(ctx context.Context, who auth.Identity, request client.ControlRequest) (client.Proposal, error) {
	wish, err := s.controlWish(who, request)
	if err != nil {
		return client.Proposal{}, err
	} else if request.Digest == "" {
		return client.Proposal{}, fmt.Errorf("%w: give the digest of the plan that you were shown", ErrInvalid)
	}
	check := wish.Check
	wish.Check = func(edited reconcile.Version, p *plan.Plan) error {
		if err := check(edited, p); err != nil {
			return err
		}
		return mayCommit(who, p)
	}
	proposal, err := s.Reconciler.Propose(context.WithoutCancel(ctx), wish, s.Key, s.Gate.Secrets.Get)
	if err != nil && !proposal.Live && proposal.Branch == "" {
		return client.Proposal{}, refusal(err)
	}
	return *s.outcome(proposal, err), nil
}

// mayCommit lets anyone take authority away.
func mayCommit(who auth.Identity, p *plan.Plan) error {
	if reconcile.OnlyNarrows(p) {
		return nil
	}
	return require(who, schema.RoleOwner, "loosen a control")
}

func (s *Service) controlWish(who auth.Identity, request client.ControlRequest) (reconcile.Wish, error) {
	if err := s.checkControl(request); err != nil {
		return reconcile.Wish{}, err
	}
	c := &controlChange{ControlRequest: request, setting: schema.Setting(request.Setting)}
	return reconcile.Wish{
		Owner: who.Person, Message: fmt.Sprintf("Set %s to %s for %s", c.Operation, c.setting, c.Employee), Edit: c.edit, Check: c.check, Digest: c.Digest,
	}, nil
}

func (s *Service) checkControl(request client.ControlRequest) error {
	if _, err := s.liveEmployee(request.Employee); err != nil {
		return err
	}
	switch _, err := op.ParsePattern(request.Operation); {
	case err != nil:
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	case !slices.Contains(settings, schema.Setting(request.Setting)):
		return fmt.Errorf("%w: the setting must be always, approval or blocked, not %.50q", ErrInvalid, request.Setting)
	case request.MaxCents != nil && (request.Setting != string(schema.SettingAlways) || *request.MaxCents < 0):
		return fmt.Errorf("%w: a limit goes only with always, and can't be negative", ErrInvalid)
	}
	return nil
}

// controlChange is one control on its way to a commit.
type controlChange struct {
	client.ControlRequest
	setting schema.Setting
	was     schema.Control // as edit found it; zero if it had no line of its own
}

func (c *controlChange) edit(live reconcile.Version) (map[string][]byte, error) {
	e := live.Company.Employee(c.Employee)
	if e == nil {
		return nil, fmt.Errorf("%s has been retired", c.Employee)
	}
	if i := slices.IndexFunc(e.Controls, func(control schema.Control) bool { return string(control.Pattern) == c.Operation }); i >= 0 {
		c.was = e.Controls[i]
	}
	file, err := live.ReadFile(e.ControlsAt.File)
	switch {
	case err != nil:
	case c.was.Setting == c.setting && c.MaxCents == nil: // it stays as it was written, with its limits
	case c.was.Limits != nil && c.MaxCents != nil:
		file, err = edit.SetLimit(file, c.Operation, "max_cents", *c.MaxCents)
	default:
		file, err = edit.SetControl(file, c.Operation, controlValue(c.setting, c.MaxCents))
	}
	return map[string][]byte{e.ControlsAt.File: file}, err
}

// controlValue is a setting as controls.yaml has it.
func controlValue(setting schema.Setting, maxCents *int64) string {
	if maxCents == nil {
		return string(setting)
	}
	return fmt.Sprintf("{setting: %s, max_cents: %d}", setting, *maxCents)
}

// check refuses an always that would have no effect, and has the plan name the limits that go.
func (c *controlChange) check(edited reconcile.Version, p *plan.Plan) error {
	if d := edited.Grants.Grant(c.Employee, c.Operation).Within; c.setting == schema.SettingAlways && d.Verdict != grant.Allow {
		return conflict{fmt.Errorf("always would have no effect: %s (%s)", d.Reason(), d.At)}
	}
	if c.was.Limits != nil && c.setting != schema.SettingAlways {
		p.Notes = append(p.Notes, fmt.Sprintf("This removes the limits at %s (%s). Choosing always again won't bring them back.", c.was.At, grant.DescribeLimits(c.was.Limits)))
	}
	return nil
}
