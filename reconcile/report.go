package reconcile

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/charter-controller/charter/reconcile/forge"
	"github.com/charter-controller/charter/reconcile/plan"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/reconcile/source"
	"github.com/charter-controller/charter/schema"
)

// Secret reads a secret that a revision names.
type Secret func(*revision.Revision, schema.SecretRef) (string, error)

// Report keeps the forge told, after each sync, until ctx ends. It has a
// goroutine of its own, so a forge that is down never holds up reconciling.
// The forge's address and token come from the live revision only: a pull
// request can't redirect them.
func (r *Reconciler) Report(ctx context.Context, secret Secret) {
	var link forgeLink
	for {
		select {
		case <-r.reportNow:
		case <-ctx.Done():
			return
		}
		var problem string
		if err := r.report(ctx, &link, secret); err != nil && ctx.Err() == nil {
			problem = err.Error()
		}
		if before := r.forgeProblem.Swap(&problem); problem != "" && (before == nil || *before != problem) {
			r.Log.Warn("can't report to the forge", "error", problem)
		}
	}
}

// ForgeProblem is why the last report to the forge failed, if it did.
func (r *Reconciler) ForgeProblem() string {
	if problem := r.forgeProblem.Load(); problem != nil {
		return *problem
	}
	return ""
}

// forgeLink is kept while the settings stay the same, since it remembers what was said.
type forgeLink struct {
	settings schema.Forge
	token    string
	client   *forge.Client
	reporter *forge.Reporter
}

func (r *Reconciler) report(ctx context.Context, link *forgeLink, secret Secret) error {
	state := r.Current()
	if state.Live.Company.Forge == nil {
		r.reporter.Store(nil)
		return nil
	}
	settings := *state.Live.Company.Forge
	settings.At = schema.Pos{}
	token, err := secret(state.Live.Revision, settings.Token)
	if err != nil {
		return err
	}
	if link.settings != settings || link.token != token {
		client, err := forge.New(settings, token)
		if err != nil {
			return err
		}
		*link = forgeLink{settings, token, client, forge.NewReporter(client, r.Branch)}
	}
	r.reporter.Store(link.reporter)

	r.mu.Lock()
	state, newlyLive := r.Current(), r.unreported
	r.unreported = nil
	r.mu.Unlock()
	err = link.reporter.Tip(ctx, state.Live.Commit, forge.Report{State: forge.StateSuccess, Summary: "Live."}, newlyLive)
	if state.Sync == Held || state.Sync == Invalid {
		err = errors.Join(err, link.reporter.Tip(ctx, state.Tip, forge.Report{State: forge.StateFailure, Summary: "Not live: " + plan.Plain(state.Reason)}, nil))
	}
	// The hour is part of the basis, so that a sign-off which expires turns its status red.
	basis := fmt.Sprint(state.Live.Commit, state.Tip, r.Now().Truncate(time.Hour).Unix())
	return errors.Join(err, link.reporter.Review(ctx, basis, func(ctx context.Context, pull forge.PullRequest) (forge.Report, error) {
		return r.reportOn(ctx, pull, link.client.CommentLimit())
	}))
}

func (r *Reconciler) reportOn(ctx context.Context, pull forge.PullRequest, limit int) (forge.Report, error) {
	if err := r.fetchAt(ctx, pull.Ref, pull.Head); err != nil {
		return forge.Report{}, err
	}
	p, err := r.preview(ctx, r.Repo.Objects, pull.Head)
	failure := func(summary, details string) (forge.Report, error) {
		return forge.Report{State: forge.StateFailure, Summary: summary, Comment: "### Charter plan\n\n**" + summary + "**\n\n" + details}, nil
	}
	var invalid *revision.Invalid
	switch {
	case errors.As(err, &invalid):
		var details string
		for line := range strings.Lines(listDiagnostics(invalid.Diagnostics.Errors())) {
			if item := "- " + plan.Escape(strings.TrimSpace(line)) + "\n"; len(details)+len(item) < limit/2 {
				details += item
			}
		}
		return failure("The company would have errors, so this can't go live.", details)
	case errors.Is(err, source.ErrConflict), errors.Is(err, source.ErrUnrelated):
		return failure("This can't be planned until it merges cleanly.", plan.Escape(fmt.Sprintf("Git says: %.500s.", err))+"\n")
	case err != nil && ctx.Err() == nil:
		return failure("This can't be planned.", plan.Escape(fmt.Sprintf("%.500s", err))+"\n")
	case err != nil:
		return forge.Report{}, err
	}
	state, link := forge.StateSuccess, ""
	if p.Unsigned() > 0 {
		if state = forge.StateFailure; r.Console != "" {
			link = fmt.Sprintf("\n\n[Review and sign it in Charter](<%s/changes/review?ref=%s>)\n", r.Console, pull.Ref)
		}
	}
	return forge.Report{State: state, Summary: p.Summary(), Comment: p.Markdown(limit-len(link)) + link}, nil
}

// noteLive remembers the merges that went live, for their pull requests. Hold mu.
func (r *Reconciler) noteLive(before, tip string) {
	for commit, n := tip, 0; commit != before && n < maxSteps; n++ {
		r.unreported = append(r.unreported, commit)
		info, err := r.Repo.Info(commit)
		if err != nil || len(info.Parents) == 0 {
			break
		}
		commit = info.Parents[0]
	}
	r.unreported = r.unreported[max(len(r.unreported)-maxUnreported, 0):]
}

// maxUnreported bounds the list when there is no forge to tell.
const maxUnreported = 500
