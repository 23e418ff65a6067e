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
		fit := fitting{names: map[string][]string{}}
		if err := h.ApprovedArgs(ctx, s.DB, maxMeasured, fit.widen); err != nil {
			return nil, err
		} else if fit.calls == 0 { // none has been made, and with nothing to measure the grant would have no limit
			continue
		}
		suggestions = append(suggestions, client.Suggestion{
			Employee: h.Employee, Operation: h.Operation, File: live.Company.Employee(h.Employee).ControlsAt.File, Setting: fit.setting(),
			Reason: fmt.Sprintf("was approved every time that it was answered in %d days (%d in all)", days, h.Approved),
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

const (
	// maxMeasured is how many of the latest calls a suggested grant is fitted to.
	maxMeasured = 1000
	// maxSuggestedNames is how many names a suggested limit lists. With more, there is no pattern to hold it to.
	maxSuggestedNames = 10
)

// fitting is the tightest grant that some calls fit. A call that can't be measured lifts no limit: the next one like it asks.
type fitting struct {
	calls int
	most  int64
	names map[string][]string // by limit, and at most one too many
}

func (f *fitting) widen(stored []byte) {
	args, _ := grant.ReadArgs(stored) // they were read before they were stored
	f.calls, f.most = f.calls+1, max(f.most, args.Cents)
	for limit, found := range map[string][]string{"recipients": args.Recipients(), "hosts": args.Hosts(), "counterparties": {args.Counterparty}} {
		for _, name := range found {
			if known := f.names[limit]; found[0] != "" && len(known) <= maxSuggestedNames && !slices.Contains(known, name) {
				f.names[limit] = append(known, name)
			}
		}
	}
}

// setting returns an `always` with each limit that the calls give a measure for.
func (f *fitting) setting() string {
	parts := []string{"setting: always"}
	if f.most > 0 {
		parts = append(parts, fmt.Sprint("max_cents: ", f.most))
	}
	for _, limit := range []string{"counterparties", "recipients", "hosts"} {
		if set := slices.Sorted(slices.Values(f.names[limit])); len(set) > 0 && len(set) <= maxSuggestedNames {
			list, _ := json.Marshal(set) // a JSON list is a YAML one, and keeps each name text
			parts = append(parts, limit+": "+string(list))
		}
	}
	if len(parts) == 1 {
		return string(schema.SettingAlways)
	}
	return "{" + strings.Join(parts, ", ") + "}"
}
