package gate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/charter-controller/charter/controller/inbox"
	"github.com/charter-controller/charter/controller/journal"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/reconcile/grant"
)

func (p *passage) journal(tx *store.Tx, event journal.Event, detail, approver string) error {
	e := journal.Entry{
		Event: event, Run: p.Run.ID, Step: p.Step.Key, Employee: p.Run.Employee, Operation: p.call.Operation,
		Counterparty: p.Secrets.MaskText(p.args.Counterparty), Detail: detail, Person: approver,
		Commit: cmp.Or(p.decidedBy, p.state.Live.Commit), At: p.decision.At.String(),
	}
	if event != journal.Succeeded && event != journal.Failed {
		e.Args = p.call.Args
		if p.Run.Kind == run.KindCall {
			e.Detail += fmt.Sprintf("; an outside agent's call, with %s's token", p.Run.StartedBy)
		}
	}
	if p.Run.Kind == run.KindCall && (event == journal.Allowed || event == journal.Denied) { // an ask is its answerer's
		e.Person = cmp.Or(approver, p.Run.StartedBy)
	}
	if event == journal.Allowed && p.decision.Rule == grant.RuleAlways {
		e.GrantedBy = p.Origins.Of(e.Employee, e.Operation).GrantedBy
	}
	return journal.Append(tx, e)
}

// Answer gives an answer to an item of the inbox, and puts it on record.
func (g *Gate) Answer(tx *store.Tx, item *inbox.Item, answer inbox.Answer, person, note string) error {
	note = g.Secrets.MaskText(note)
	if err := inbox.Reply(tx, g.Runs, item, answer, person, note); err != nil || item.Operation == "" {
		return err
	}
	return g.journalAnswer(tx, item, note)
}

func (g *Gate) journalAnswer(tx *store.Tx, item *inbox.Item, detail string) error {
	args, _ := grant.ReadArgs(item.Args) // they were read before they were stored
	return journal.Append(tx, journal.Entry{
		Event: journal.Event(item.Answer), Run: item.Run, Step: item.Step, Employee: item.Employee, Operation: item.Operation,
		Counterparty: args.Counterparty, Detail: detail, Commit: g.Current().Live.Commit, Person: item.AnsweredBy,
	})
}

// ExpireAsks closes the asks that no one has answered in time, which fails their steps.
func (g *Gate) ExpireAsks(ctx context.Context, now time.Time) error {
	cutoff := now.Add(-g.Current().Live.Company.Asks.ExpireAfter)
	for g.DB.TrustsClock() {
		if due, err := inbox.AskedBefore(ctx, g.DB, cutoff, 1); err != nil || len(due) == 0 {
			return err
		}
		err := g.DB.Update(ctx, func(tx *store.Tx) error {
			due, err := inbox.AskedBefore(ctx, tx, cutoff, 100)
			for i := 0; i < len(due) && err == nil; i++ {
				err = g.Answer(tx, &due[i], inbox.Expired, "", "")
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// maxExcerpt is how much of a result the journal keeps. The run has it whole.
const maxExcerpt = 1024

func excerpt(output []byte) string {
	text := strings.ToValidUTF8(string(output[:min(len(output), maxExcerpt)]), "\uFFFD")
	if len(output) > maxExcerpt {
		text += fmt.Sprintf("… (%d bytes, sha256 %x)", len(output), sha256.Sum256(output))
	}
	return text
}

// OperationOf returns what a step that has been here was last asked about, or allowed, as.
func (g *Gate) OperationOf(ctx context.Context, runID, step string) (string, error) {
	if entry, err := journal.LastIntent(ctx, g.DB, runID, step); entry != nil || err != nil {
		return cmp.Or(entry, &journal.Entry{}).Operation, err
	}
	item, err := inbox.Latest(ctx, g.DB, runID, step)
	if err != nil {
		return "", err
	}
	return item.Operation, nil
}
