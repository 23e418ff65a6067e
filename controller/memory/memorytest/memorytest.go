// Package memorytest helps the tests of the tools that keep things in the database.
package memorytest

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/store/storetest"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/controller/workspace"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema"
)

// Office is a database and some tools.
type Office struct {
	testing.TB
	DB    *store.DB
	Tools []tool.Tool
}

// Open returns an empty office that closes with the test.
func Open(t testing.TB, tools func(*store.DB) []tool.Tool) *Office {
	db, err := storetest.Open(t, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return &Office{t, db, tools(db)}
}

// Caller is an employee at work in a context, in a company whose only owner is dana and where max is a member.
func Caller(slug, context string, setting schema.Memory) tool.Caller {
	e, company := &schema.Employee{Slug: slug, Memory: setting}, &schema.Company{Commons: &schema.Commons{}}
	company.People = map[string]*schema.Person{"dana": {Name: "dana", Role: schema.RoleOwner}, "max": {Name: "max", Role: schema.RoleMember}}
	return tool.Caller{
		Run: &run.Run{ID: "run-1", Employee: slug, Context: context}, Employee: e, Desk: workspace.DeskOf(slug, context, e),
		Live: reconcile.Version{Revision: &revision.Revision{Company: company}},
	}
}

// Try makes a call as the gate would once it had allowed it. The arguments are names and values in turn.
func (o *Office) Try(c tool.Caller, name string, args ...any) (string, error) {
	named := map[string]any{}
	for pair := range slices.Chunk(args, 2) {
		named[fmt.Sprint(pair[0])] = pair[1]
	}
	raw, err := json.Marshal(named)
	if err != nil {
		return "", err
	}
	var output []byte
	switch call := o.Tools[slices.IndexFunc(o.Tools, func(t tool.Tool) bool { return t.Name == name })].Bind(c, raw); {
	case call.Unusable != nil:
		err = call.Unusable
	case call.Commit != nil:
		err = o.DB.Update(o.Context(), func(tx *store.Tx) (err error) {
			output, err = call.Commit(tx)
			return err
		})
	default:
		output, err = call.Run(o.Context())
	}
	return string(output), err
}

// Must fails the test if the call fails.
func (o *Office) Must(c tool.Caller, name string, args ...any) string {
	o.Helper()
	output, err := o.Try(c, name, args...)
	if err != nil {
		o.Fatalf("%s %.80q: %v", name, args, err)
	}
	return output
}

// Refuses fails the test unless the call fails for a reason.
func (o *Office) Refuses(why string, c tool.Caller, name string, args ...any) {
	o.Helper()
	if output, err := o.Try(c, name, args...); err == nil || !strings.Contains(err.Error(), why) {
		o.Errorf("%s %.80q: want an error with %q, got %v and %s", name, args, why, err, output)
	}
}

// Fill makes many changes in one transaction.
func (o *Office) Fill(times int, change func(tx *store.Tx, i int) error) {
	o.Helper()
	err := o.DB.Update(o.Context(), func(tx *store.Tx) (err error) {
		for i := 0; i < times && err == nil; i++ {
			err = change(tx, i)
		}
		return err
	})
	if err != nil {
		o.Fatal(err)
	}
}

// Prose returns a seeded maker of texts whose words are w0, w1 and so on, as
// unevenly used as those of a language: w0 is in nearly every text.
func Prose() func(words int) string {
	ranks := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 1, 50_000)
	return func(words int) string {
		var text strings.Builder
		for range words {
			fmt.Fprintf(&text, "w%d ", ranks.Uint64())
		}
		return text.String()
	}
}
