package notify

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charter-controller/charter/controller/inbox"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/schema"
)

// A workflow can lose or gain a program or a secret with no commit. Finding out
// reads files, so it is done seldom for all, and more often for those that lack something.
const (
	recheckLacking = 30 * time.Second
	recheckAll     = 15 * time.Minute
)

// conditions is what was last looked at.
type conditions struct {
	company          *schema.Company
	tip              string
	lackingAt, allAt time.Time
}

// raiseConditions keeps one item in the inbox for a tip that isn't live, and
// one for each employee that lacks something, for as long as that is so.
func (n *Notifier) raiseConditions(ctx context.Context, state *reconcile.State, now time.Time) error {
	seen, next := n.conditions, n.conditions
	next.company, next.tip = state.Live.Company, state.Tip+string(state.Sync)
	if next == seen && now.Sub(seen.lackingAt) < recheckLacking {
		return nil
	}
	due := state.Live.Company.Employees
	if next.lackingAt = now; now.Sub(seen.allAt) < recheckAll {
		due = state.Live.Company.ChangedSince(seen.company)
	} else {
		next.allAt = now
	}
	standing, err := inbox.Standing(ctx, n.DB)
	if err != nil {
		return err
	}
	// By employee; the company's own is under "".
	wanted := map[string]*inbox.Item{"": heldItem(state)}
	for _, e := range due {
		wanted[e.Slug] = n.lackingItem(state.Live, e)
	}
	var passed []string
	for _, item := range standing {
		want, checked := wanted[item.Employee]
		if !checked {
			want = n.lackingItem(state.Live, state.Live.Company.Employee(item.Employee))
		}
		// While the remote can't be reached, nothing is known about its tip.
		if want != nil && want.Summary == item.Summary && want.Reason == item.Reason || item.Kind == inbox.KindHeld && state.Sync == reconcile.Unreachable {
			want = nil
		} else {
			passed = append(passed, item.ID)
		}
		wanted[item.Employee] = want
	}
	var raised []*inbox.Item
	for _, item := range wanted {
		if item != nil {
			raised = append(raised, item)
		}
	}
	slices.SortFunc(raised, func(a, b *inbox.Item) int { return strings.Compare(a.Employee, b.Employee) })
	if len(passed)+len(raised) > 0 {
		err = n.DB.Update(ctx, func(tx *store.Tx) (err error) {
			for i := 0; i < len(passed) && err == nil; i++ {
				err = inbox.Clear(tx, passed[i])
			}
			for i := 0; i < len(raised) && err == nil; i++ {
				err = inbox.Add(tx, raised[i])
			}
			return err
		})
	}
	if err == nil {
		n.conditions = next
	}
	return err
}

func heldItem(state *reconcile.State) *inbox.Item {
	if state.Tip == state.Live.Commit || state.Sync != reconcile.Held && state.Sync != reconcile.Invalid {
		return nil
	}
	return &inbox.Item{Kind: inbox.KindHeld, Summary: fmt.Sprintf("The commit %s is %s, and not live", reconcile.Short(state.Tip), state.Sync), Reason: state.Reason}
}

func (n *Notifier) lackingItem(live reconcile.Version, e *schema.Employee) *inbox.Item {
	workflows, what := n.Dispatcher.Lacking(live, e)
	if workflows == "" {
		return nil
	}
	return &inbox.Item{Kind: inbox.KindConnect, Employee: e.Slug, Summary: workflows + " can't run", Reason: what}
}
