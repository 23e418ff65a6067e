package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/journal"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/op"
)

const auditPage = 1000

var verdicts = map[journal.Event]string{journal.Allowed: "allow", journal.Asked: "ask", journal.Denied: "deny"}

// Audit returns the page of the journal that follows the entry f.From.
func (s *Service) Audit(ctx context.Context, f client.AuditFilter) ([]client.Entry, error) {
	filter := journal.Filter{Employee: f.Employee, Counterparty: schema.FoldName(f.Counterparty), Calls: f.Calls, Backwards: f.Backwards, After: f.From, Limit: cmp.Or(f.Limit, auditPage), NoOutcomes: f.NoOutcomes}
	if f.Backwards {
		filter.After, filter.Before = 0, f.From
	}
	zone := s.Reconciler.Current().Live.Company.Timezone
	var errOperation, errSince, errUntil error
	filter.Operation, errOperation = op.ParsePattern(cmp.Or(f.Operation, "*"))
	filter.Since, errSince = parseInstant(f.Since, zone, 0)
	filter.Until, errUntil = parseInstant(f.Until, zone, 1)
	if err := errors.Join(errOperation, errSince, errUntil); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	page, err := journal.List(ctx, s.DB, filter)
	if err == nil && len(page) == 0 && f.From == 0 {
		err = s.checkSpelling(ctx, filter)
	}
	entries := make([]client.Entry, len(page))
	for i, e := range page {
		entries[i] = client.Entry{
			Seq: e.Seq, Time: e.Time.Time, Event: string(e.Event), Verdict: verdicts[e.Event], Employee: e.Employee, Operation: e.Operation,
			Args: e.Args, Counterparty: e.Counterparty, Detail: e.Detail, Outcome: string(e.Outcome), Result: e.OutcomeDetail,
			Commit: e.Commit, At: e.At, Person: cmp.Or(e.Person, e.OutcomePerson), GrantedBy: e.GrantedBy, Run: e.Run, Step: e.Step, Hash: e.Hash,
		}
	}
	return entries, err
}

// checkSpelling keeps a typo from passing for a clean record. A name that the
// company no longer has is no typo if the journal has it.
func (s *Service) checkSpelling(ctx context.Context, f journal.Filter) error {
	company := s.Reconciler.Current().Live.Company
	var only journal.Filter
	var name, hint string
	if f.Employee != "" && company.Employee(f.Employee) == nil {
		only.Employee, name, hint = f.Employee, f.Employee, schema.DidYouMean(f.Employee, company.Slugs)
	} else if f.Operation.Exact() && !company.Catalog.Knows(f.Operation) {
		only.Operation, name, hint = f.Operation, string(f.Operation), company.Catalog.DidYouMean(string(f.Operation))
	}
	if hint == "" {
		return nil
	}
	only.Operation, only.Limit = cmp.Or(only.Operation, "*"), 1
	if found, err := journal.List(ctx, s.DB, only); err != nil || len(found) > 0 {
		return err
	}
	return fmt.Errorf("%w: neither the company nor its journal has %q%s", ErrInvalid, name, hint)
}

// parseInstant reads a time, or the start of the day so many after a date.
func parseInstant(text string, zone *time.Location, daysAfter int) (time.Time, error) {
	if day, err := time.ParseInLocation(time.DateOnly, text, zone); err == nil {
		return day.AddDate(0, 0, daysAfter), nil
	}
	instant, err := time.Parse(time.RFC3339, text)
	if err != nil && text != "" {
		return instant, fmt.Errorf("%q is neither a date such as 2027-03-31 nor a time such as 2027-03-31T09:00:00Z", text)
	}
	return instant, nil
}

// Verify checks the journal's chain.
func (s *Service) Verify(ctx context.Context, anchor string) (client.Proof, error) {
	proof, err := journal.Verify(ctx, s.DB, anchor)
	return client.Proof(proof), err
}
