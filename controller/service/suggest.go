package service

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/journal"
	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/op"
)

// Suggest lists the asks that were approved every time, and at least so often,
// and the standing grants that were never used.
func (s *Service) Suggest(ctx context.Context, days, approvals int) ([]client.Suggestion, error) {
	live, since := s.Reconciler.Current().Live, time.Now().AddDate(0, 0, -min(days, 36500))
	habits, err := journal.Habits(ctx, s.DB, since)
	if err != nil {
		return nil, err
	}
	suggestions, used := []client.Suggestion{}, map[[2]string]bool{}
	for _, h := range habits {
		used[[2]string{h.Employee, h.Operation}] = h.Unattended > 0
		if h.Approved < max(approvals, 1) || h.Rejected > 0 || live.Grants.CanGrant(h.Employee, h.Operation) != nil {
			continue
		}
		calls, err := journal.List(ctx, s.DB, journal.Filter{Employee: h.Employee, Operation: op.Pattern(h.Operation), Since: since, Approved: true, Backwards: true, Limit: auditPage})
		if err != nil {
			return nil, err
		} else if len(calls) == 0 { // none has been made, and with nothing to measure the grant would have no limit
			continue
		}
		suggestions = append(suggestions, client.Suggestion{
			Employee: h.Employee, Operation: h.Operation, File: live.Company.Employee(h.Employee).ControlsAt.File, Setting: tightestGrant(calls),
			Reason: fmt.Sprintf("was approved each of the %d times that it was answered in %d days", h.Approved, days),
		})
	}
	for _, e := range live.Company.Employees {
		for _, control := range e.Controls {
			// Limits on a read are a restriction, and one that isn't in force is no grant.
			operation := string(control.Pattern)
			origin := s.Gate.Origins.Of(e.Slug, operation)
			if origin.Since.IsZero() || used[[2]string{e.Slug, operation}] || live.Company.Catalog.Lookup(operation).Mark == schema.MarkRead {
				continue
			}
			reason := fmt.Sprintf("has not used its grant in %d days", days)
			if origin.Since.After(since) {
				reason = "has not used its grant since getting it on " + live.Grants.Day(origin.Since.Time)
			}
			// What applies past its limits then applies to every call, so nothing gets looser.
			suggestions = append(suggestions, client.Suggestion{Employee: e.Slug, Operation: operation, File: e.ControlsAt.File, Setting: string(control.Otherwise), Reason: reason})
		}
	}
	return suggestions, nil
}

// maxSuggestedNames is how many names a suggested limit lists. With more, there is no pattern to hold it to.
const maxSuggestedNames = 10

// tightestGrant returns an `always` with each limit that the calls give a measure for. A call
// that can't be measured lifts no limit: the next one like it asks.
func tightestGrant(calls []journal.Decided) string {
	var most int64
	names := map[string][]string{}
	for _, call := range calls {
		args, _ := grant.ReadArgs(call.Args) // they were read before they were stored
		most = max(most, args.Cents)
		for limit, found := range map[string][]string{"recipients": args.Recipients(), "hosts": args.Hosts(), "counterparties": {args.Counterparty}} {
			if len(found) > 0 && found[0] != "" {
				names[limit] = append(names[limit], found...)
			}
		}
	}
	parts := []string{"setting: always"}
	if most > 0 {
		parts = append(parts, fmt.Sprint("max_cents: ", most))
	}
	for _, limit := range []string{"counterparties", "recipients", "hosts"} {
		if set := slices.Compact(slices.Sorted(slices.Values(names[limit]))); len(set) > 0 && len(set) <= maxSuggestedNames {
			list, _ := json.Marshal(set) // a JSON list is a YAML one, and keeps each name text
			parts = append(parts, limit+": "+string(list))
		}
	}
	if len(parts) == 1 {
		return string(schema.SettingAlways)
	}
	return "{" + strings.Join(parts, ", ") + "}"
}
