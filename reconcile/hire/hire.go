// Package hire turns a wish to hire, update, retire or import into edits of a
// company's files: all of them, or an error.
//
// It writes nothing, and grants nothing: what it returns is built, planned and
// signed off like any other change.
package hire

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/charter-controller/charter/reconcile/hire/market"
	"github.com/charter-controller/charter/reconcile/source"
	"github.com/charter-controller/charter/schema"
)

// Request is a wish to install, update or import.
type Request struct {
	Tree    schema.Tree
	Company *schema.Company // as it was loaded from Tree
	What    string

	// OnlyCodes is for a request from a model or a chat. What is then searched
	// for a code, and nothing is read but the company's marketplaces.
	OnlyCodes bool
	// As is the slug to hire an employee under, in place of its own.
	As string

	// Inputs go by their keys, or by employee.key. A string is read as the input's type.
	Inputs map[string]json.RawMessage
	// Ask, if it is set, is called for each required input that has no value.
	// It returns nil to leave it unset.
	Ask func(Input) (json.RawMessage, error)

	// Prefer settles a clash between the company's files and those that come in.
	// Without it a clash is an error.
	Prefer source.Side
	// History, if it is set, can read the files of the company's earlier commits.
	History schema.Tree
}

// Change is the edit, and what a person should know of it.
type Change struct {
	// Files go by their paths, and nil removes one. None is marked executable:
	// the controller makes all that it unpacks of a skill or a plugin so.
	Files map[string][]byte `json:"-"`
	// Connectors are connector.json files by name. They are not in Files,
	// since a person must say who may use their servers.
	Connectors map[string][]byte `json:"-"`

	Summary   string   `json:"summary"`    // a line for each employee: its needs in one sentence
	Packages  []Step   `json:"packages"`   // in the order of installing
	Missing   []Input  `json:"missing"`    // required inputs that have no value
	Lacking   []string `json:"lacking"`    // packages that are required, and in no marketplace
	ToConnect []string `json:"to_connect"` // each says what to do
	Notes     []string `json:"notes"`
}

// Step is one package that is installed or updated.
type Step struct {
	Kind    string `json:"kind"`
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	Was     string `json:"was,omitempty"` // the version before an update
	Code    string `json:"code,omitempty"`
	Source  string `json:"source"`
}

// Code finds an install code in what a person pasted, and spells it properly.
func Code(text string) (code string, ok bool) { return market.FindCode(text) }

// Search lists what the company's marketplaces offer, by department. With a nil
// company that is Charter's own. See [market.Search].
func Search(ctx context.Context, company *schema.Company, q market.Query) ([]market.Offer, error) {
	if company == nil {
		return market.Search(ctx, nil, q)
	}
	return market.Search(ctx, schema.Names(company.Marketplaces), q)
}

// Install hires What with all that it requires. What is a code or a package's
// name, with any @range; a folder; or a git URL.
func Install(ctx context.Context, request Request) (Change, error) {
	return work(ctx, request, func(j *job) error {
		asked, err := j.asked(ctx)
		if err != nil {
			return err
		} else if err := j.constrainByInstalled(nil); err != nil {
			return err
		}
		return j.resolve(ctx, func() error { return j.hire(ctx, asked) })
	})
}

// wish is what a person asked for: a package that has been read, or one to look for.
type wish struct {
	market.Reference
	given *market.Package
}

func (j *job) asked(ctx context.Context) (w wish, err error) {
	what := strings.TrimSpace(j.What)
	if j.OnlyCodes {
		code, ok := Code(what)
		if !ok {
			return w, errors.New("that holds no install code, such as AGNT-7K2M-9XQ4; only a person can hire from a path or a URL, with `charter hire`")
		}
		w.Reference, err = market.ParseReference(code, schema.Kind{})
		return w, err
	}
	w.Reference, err = market.ParseReference(what, schema.KindEmployee)
	switch info, missing := os.Stat(what); {
	case market.IsURL(what):
		w.given, err = j.sources.Fetch(ctx, what)
	case missing == nil && info.IsDir():
		w.given, err = market.ReadFolder(what)
	case missing == nil:
		err = fmt.Errorf("%s is a file; name the package's folder, such as %s", what, filepath.Dir(what))
	case what == "" || w.Code == "" && w.Publisher == "" && strings.ContainsAny(what, "/\\") && !startsWithKind(what):
		err = fmt.Errorf("there is no folder %q", what)
	}
	return w, err
}

func startsWithKind(text string) bool {
	first, _, _ := strings.Cut(text, "/")
	_, ok := schema.KindNamed(first)
	return ok
}

// hire adds what was asked for, which unlike what it requires must not be there yet.
func (j *job) hire(ctx context.Context, w wish) error {
	p := w.given
	if p == nil {
		m, err := j.sources.Find(ctx, w.Reference, nil)
		if err != nil {
			return err
		} else if m == nil {
			return fmt.Errorf("no marketplace of this company has %s; `charter market` lists what there is", w.Reference)
		}
		listings := m.Versions(w.Reference)
		folder := w.Kind.Folder + "/" + cmp.Or(j.As, listings[0].Name)
		j.constrain(folder, "you ask for", w.Versions)
		if p, err = j.choose(m, listings, folder); err != nil {
			return err
		}
	}
	if j.As != "" {
		if p.Kind != schema.KindEmployee {
			return fmt.Errorf("only an employee can be given another name, and this is %s", p)
		} else if market.Slug(j.As) != j.As {
			return fmt.Errorf("an employee's name is up to 64 lower-case letters, digits, - and _, not %q", j.As)
		}
		p.Name = j.As
	}
	if !j.has(p.Kind, p.Name) {
		return j.add(ctx, p)
	}
	var ways []string
	if _, locked := j.Company.Packages[p.Folder()]; locked {
		ways = append(ways, "`charter update "+p.Folder()+"` brings it up to date")
	}
	if p.Kind == schema.KindEmployee {
		ways = append(ways, "`charter hire --as NAME` hires one under another name")
	}
	return errors.New(strings.Join(append([]string{p.Folder() + " is here already"}, ways...), "; "))
}
