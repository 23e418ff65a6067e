package change

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/reconcile/hire/market"
	"github.com/charter-controller/charter/schema"
)

// Tools returns the tools that propose changes.
func Tools(db *store.DB, reconciler *reconcile.Reconciler) []tool.Tool {
	ps := Proposals{db, reconciler}
	return slices.Concat(ps.workflowTools(), ps.teamTools(), ps.staffTools())
}

// editor is what a tool makes its edit from.
type editor struct {
	reconcile.Version
	self string // the employee that proposes
}

// proposing makes a tool from a way to edit the live revision.
func proposing[Args any](ps Proposals, name, description string, edit func(context.Context, editor, Args) (Edit, error)) tool.Tool {
	description += " This only proposes the change: it takes effect if an owner accepts it, so say that it waits for one, and don't propose it again."
	return tool.New(name, Operation, description, func(c tool.Caller, args Args) tool.Call {
		req := Request{Proposer: c.Run.Employee, Employee: c.Run.Employee, Run: c.Run.ID, Key: c.Key, Reason: reasonOf(c, name)}
		req.Edit = func(ctx context.Context, live reconcile.Version) (Edit, error) {
			return edit(ctx, editor{live, c.Run.Employee}, args)
		}
		return tool.Call{Repeatable: true, Run: func(ctx context.Context) ([]byte, error) {
			item, err := ps.Submit(ctx, req)
			if err != nil {
				return nil, err
			}
			var shown Shown
			_ = json.Unmarshal(item.Args, &shown) // they were encoded from one
			shown.Diff = ""                       // the model has just written it
			return tool.Encode(struct {
				Proposal string `json:"proposal"`
				State    string `json:"state"`
				Shown
			}{item.ID, cmp.Or(string(item.Answer), "waits for an owner, who can run: charter approve "+item.ID), shown})
		}}
	})
}

// reasonOf tells an owner where a proposal came from, since outside input may have prompted it.
func reasonOf(c tool.Caller, toolName string) string {
	reason := fmt.Sprintf("it called %s in a %s run", toolName, c.Run.Kind)
	if cause := cmp.Or(c.Run.StartedBy, string(c.Run.Trigger)); cause != "" {
		reason += ", set off by " + cause
	}
	if c.Desk.Context != "" {
		reason += "; its memory is isolated, and every context would see this change"
	}
	return reason
}

// employee finds one by its slug or its name. With neither, it is the one that proposes.
func (ed editor) employee(name string) (*schema.Employee, error) {
	name = cmp.Or(strings.TrimPrefix(name, "@"), ed.self)
	named := ed.Company.Named(name)
	if len(named) != 1 {
		return nil, fmt.Errorf("there is no one employee %.100q%s", name, schema.DidYouMean(name, ed.Company.Slugs))
	}
	return named[0], nil
}

// rewrite adds to a change one edit of a file, which may be missing, or edited already.
func (ed editor) rewrite(change Edit, path string, edit func([]byte) ([]byte, error)) (err error) {
	before, edited := change.Files[path]
	if !edited {
		if before, err = ed.ReadFile(path); err != nil {
			return err
		}
	}
	after, err := edit(before)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	} else if !bytes.Equal(after, before) {
		change.Files[path] = after
	}
	return nil
}

// slugOf makes a folder's name from a name for people. Whatever the name is, the folder is one step down.
func slugOf(name string) (string, error) {
	slug := market.Slug(name)
	if slug == "" {
		return "", fmt.Errorf("a name needs a letter from a to z or a digit, unlike %.100q", name)
	}
	return slug, nil
}
