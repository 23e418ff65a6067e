// Package change holds the tools with which an employee changes the company:
// its workflows, its teams and its staff. Each of them only proposes. A proposal
// is a checked commit and an item in the inbox, and no code here makes one live.
//
// A model chooses names and texts, never a path.
package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/charter-controller/charter/controller/inbox"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/reconcile/source"
	"github.com/charter-controller/charter/schema"
)

// Operation is what every tool here performs.
const Operation = "chat.change.propose"

const (
	MaxOpen = 10      // proposals that one employee or person may have waiting
	maxDiff = 1 << 20 // an owner is shown all of it
)

// ErrRefused is for a proposal that is past a limit.
var ErrRefused = errors.New("nothing was proposed")

// Proposals keeps the changes that wait for an owner.
type Proposals struct {
	DB         *store.DB
	Reconciler *reconcile.Reconciler
}

// Edit is a change to the live revision's files. Nil content removes one.
type Edit struct {
	Summary string
	Files   map[string][]byte
	Notes   []string // what an owner should know, and the plan doesn't say
}

func newEdit(format string, args ...any) Edit {
	return Edit{Summary: fmt.Sprintf(format, args...), Files: map[string][]byte{}}
}

// Request asks for a change.
type Request struct {
	// Proposer is an employee, or else a person. It has a limit of its own.
	Proposer, Employee string
	Run, Reason        string
	Key                string // the same one again finds the first proposal
	Edit               func(context.Context, reconcile.Version) (Edit, error)
}

// Shown is the arguments of a proposal's item: all that an owner judges it by.
type Shown struct {
	Plan     string `json:"plan"`
	Notes    string `json:"notes,omitempty"`
	Warnings string `json:"warnings,omitempty"`
	Diff     string `json:"diff,omitempty"`
}

// Proposal is what stands behind an item.
type Proposal struct {
	ID, Proposer string
	reconcile.Draft
	AcceptedBy string // the owner who began to accept it, if one has
	AcceptedAt store.Time
}

// Branch is where people who clone a hosted repository find it. A followed
// remote never gets this branch, since its CI would run what no one has read.
func (p Proposal) Branch() string { return "charter/" + p.ID }

func find(ctx context.Context, from store.Reader, condition string, args ...any) ([]Proposal, error) {
	return store.All(ctx, from, func(p *Proposal) []any {
		return []any{&p.ID, &p.Proposer, &p.Base, &p.Commit, &p.AcceptedBy, &p.AcceptedAt}
	},
		`SELECT id, proposer, base, commit_hash, accepted_by, accepted_at FROM proposals JOIN inbox USING (id) WHERE `+condition+` ORDER BY seq`, args...)
}

const waits = `answer = '' AND kind = 'proposal'`

// Submit makes a proposal and returns its item, or the item of an earlier one that is the same.
func (ps Proposals) Submit(ctx context.Context, req Request) (*inbox.Item, error) {
	if ps.Reconciler.Repo == nil {
		return nil, fmt.Errorf("%w: %w", ErrRefused, reconcile.ErrNoRepository)
	}
	made, err := find(ctx, ps.DB, `call_key = $1 AND call_key <> ''`, req.Key)
	if err == nil && len(made) == 0 {
		made, err = ps.add(ctx, req)
	}
	if err != nil {
		return nil, err
	}
	item, err := inbox.Get(ctx, ps.DB, made[0].ID)
	if err != nil || item.Answer != "" {
		return item, err
	}
	// The branch comes last, so that a crash leaves none without an item.
	if err := ps.Reconciler.Repo.SetBranch(made[0].Branch(), "", made[0].Commit); err != nil && !errors.Is(err, source.ErrStale) {
		ps.Reconciler.Log.Warn("a proposal has no branch, and can be accepted all the same", "proposal", item.ID, "error", err)
	}
	return item, nil
}

func (ps Proposals) add(ctx context.Context, req Request) (made []Proposal, err error) {
	if err := checkRoom(ctx, ps.DB, req.Proposer); err != nil { // before anything is fetched or written
		return nil, err
	}
	live := ps.Reconciler.Current().Live
	edit, err := req.Edit(ctx, live)
	if err != nil {
		return nil, err
	}
	preview, err := ps.Reconciler.Draft(ctx, live, edit.Files, edit.Summary, req.Proposer)
	if err != nil {
		return nil, err
	} else if len(preview.Diff) > maxDiff {
		return nil, fmt.Errorf("%w: its diff is larger than %d MiB, which is the limit; a person can make the change in a checkout", ErrRefused, maxDiff>>20)
	}
	item := &inbox.Item{Kind: inbox.KindProposal, Employee: req.Employee, Operation: Operation, Summary: edit.Summary, Reason: req.Reason, Run: req.Run, OwnerOnly: true}
	item.Args, _ = tool.Encode(Shown{unindent(preview.Plan), strings.Join(edit.Notes, "\n"), unindent(preview.Warnings), preview.Diff}) // strings always encode
	digest := digestOf(preview.Diff)
	err = ps.DB.Update(ctx, func(tx *store.Tx) (err error) {
		if made, err = find(ctx, tx, waits+` AND digest = $1`, digest); err != nil || len(made) > 0 {
			return err
		} else if err := checkRoom(ctx, tx, req.Proposer); err != nil {
			return err
		} else if err := inbox.Add(tx, item); err != nil {
			return err
		}
		made = []Proposal{{ID: item.ID, Draft: preview.Draft}}
		_, err = tx.Exec(`INSERT INTO proposals (id, proposer, call_key, digest, base, commit_hash, checked) VALUES ($1, $2, $3, $4, $5, $6, $5)`,
			item.ID, req.Proposer, req.Key, digest, preview.Base, preview.Commit)
		return err
	})
	return made, err
}

func checkRoom(ctx context.Context, from store.Reader, proposer string) error {
	open, err := find(ctx, from, waits+` AND proposer = $1`, proposer)
	if len(open) >= MaxOpen {
		return fmt.Errorf("%w: %s has %d proposals waiting, which is the limit until an owner answers one", ErrRefused, proposer, MaxOpen)
	}
	return err
}

func unindent(text string) string {
	return strings.TrimSpace(strings.ReplaceAll(text, "\n  ", "\n"))
}

// digestOf names a change by the lines that it adds and removes, whatever stands around them.
func digestOf(diff string) string {
	var changed []string
	for line := range strings.Lines(diff) {
		if line[0] != ' ' && !strings.HasPrefix(line, "@@") && !strings.HasPrefix(line, "index ") {
			changed = append(changed, line)
		}
	}
	return schema.DigestOf(changed...).String()
}

// Get returns what stands behind an item.
func Get(ctx context.Context, from store.Reader, id string) (Proposal, error) {
	found, err := find(ctx, from, `id = $1`, id)
	if len(found) == 0 {
		return Proposal{}, cmp.Or(err, inbox.ErrNotFound)
	}
	return found[0], nil
}

// MarkAccepting records that an owner has begun to accept a proposal, or with no name, that none has.
func MarkAccepting(tx *store.Tx, id, owner string) error {
	_, err := tx.Exec(`UPDATE proposals SET accepted_by = $2, accepted_at = $3 WHERE id = $1`, id, owner, store.Now())
	return err
}

// Landed returns the waiting proposals whose change the live revision has. It
// looks at each of the others once for each commit that goes live.
func (ps Proposals) Landed(ctx context.Context) (landed []Proposal, err error) {
	live := ps.Reconciler.Current().Live
	unchecked, err := find(ctx, ps.DB, waits+` AND checked <> $1`, live.Commit)
	if len(unchecked) == 0 || ps.Reconciler.Repo == nil {
		return nil, err
	}
	var lacking []string
	for _, p := range unchecked {
		// One that can't be merged stays. Accepting it says why.
		if files, err := ps.Reconciler.Rebase(ctx, p.Draft, live); err == nil && len(files) == 0 {
			landed = append(landed, p)
		} else {
			lacking = append(lacking, p.ID)
		}
	}
	return landed, ps.DB.Update(ctx, func(tx *store.Tx) (err error) {
		for i := 0; i < len(lacking) && err == nil; i++ {
			_, err = tx.Exec(`UPDATE proposals SET checked = $2 WHERE id = $1`, lacking[i], live.Commit)
		}
		return err
	})
}

// DropBranch removes the branch of a proposal that no longer waits. One that
// someone has pushed to holds their work, and stays.
func (ps Proposals) DropBranch(p Proposal) {
	if ps.Reconciler.Repo == nil {
		return
	}
	if err := ps.Reconciler.Repo.SetBranch(p.Branch(), p.Commit, ""); err != nil && !errors.Is(err, source.ErrStale) {
		ps.Reconciler.Log.Warn("a proposal's branch can't be removed", "branch", p.Branch(), "error", err)
	}
}
