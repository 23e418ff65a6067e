package store_test

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/charter-controller/charter/controller/conversation"
	"github.com/charter-controller/charter/controller/inbox"
	"github.com/charter-controller/charter/controller/journal"
	"github.com/charter-controller/charter/controller/memory"
	"github.com/charter-controller/charter/controller/metrics"
	"github.com/charter-controller/charter/controller/model"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
)

var update = flag.Bool("update", false, "write the dump of the newest format again")

var large = bytes.Repeat([]byte("\x00\xff large "), 300)

// Each dump holds these runs, as the Charter of its format stored them.
func storedRuns() []run.Run {
	runs := []run.Run{
		{ID: "run-ended", State: run.Failed, Reason: "it's over", Commit: "c1", Instructions: "i1", Root: "run-ended"},
		{ID: "run-waiting", State: run.Waiting, Commit: "c1", Instructions: "i1", Parent: "run-ended", Root: "run-ended", Depth: 1},
		{ID: "run-queued", State: run.Queued, Root: "run-queued"},
	}
	for i := range runs {
		r := &runs[i]
		r.Kind, r.Employee, r.Workflow, r.Concurrency, r.Trigger, r.StartedBy, r.Mode = run.KindWorkflow, "ada", "bills", 1, "event", "dana", 2
		r.Context = r.Root
		r.Input, r.PayloadKey, r.Payload = run.DataOf([]byte(`{"n":1}`)), "_event_payload", run.DataOf(large)
	}
	return runs
}

func storedSteps() []run.Step {
	return []run.Step{
		{Key: "each[0]/read", State: run.StepSucceeded, Input: run.DataOf([]byte("{}")), Output: run.DataOf(large), Via: "books"},
		{Key: "each[0]/pay~2", State: run.StepWaiting, Error: "waits for a person"},
	}
}

func TestAStoreOfEveryFormatOpensWithItsRunsWhole(t *testing.T) {
	migrations, _ := filepath.Glob("migrations/*.sql")
	dumpOf := func(format int) string { return fmt.Sprintf("testdata/format-%d.sql", format) }
	fresh := openSQLite(t, t.TempDir())
	defer fresh.Close()
	if engine := openEngine(t, fresh); *update {
		fill(t, fresh, engine)
		check(t, os.WriteFile(dumpOf(len(migrations)), dump(t, fresh), 0o644))
	}
	for i := range migrations {
		t.Run(dumpOf(i+1), func(t *testing.T) {
			db := openSQLite(t, restore(t, dumpOf(i+1)))
			defer db.Close()
			engine := openEngine(t, db)
			if !slices.Equal(tables(t, db), tables(t, fresh)) {
				t.Fatal("a migrated store differs from a new one: add a migration, or for a format not yet released run go test ./controller/store -update")
			}
			if findWhole(t, db); i > 0 {
				findThinking(t, db)
			}
			goOn(t, db, engine)
		})
	}
}

func openEngine(t *testing.T, db *store.DB) *run.Engine {
	engine, err := run.Open(t.Context(), db, slog.New(slog.DiscardHandler), metrics.New())
	check(t, err)
	return engine
}

func fill(t *testing.T, db *store.DB, engine *run.Engine) {
	check(t, db.Update(t.Context(), func(tx *store.Tx) (err error) {
		for _, r := range storedRuns() {
			err = errors.Join(err, engine.Create(tx, &r))
		}
		for _, step := range storedSteps() {
			engine.Record(tx, "run-waiting", &step)
		}
		return errors.Join(err, fillThinking(tx))
	}))
}

// fillThinking stores what the dumps hold from format 2 on.
func fillThinking(tx *store.Tx) error {
	_, err := memory.Shelf{Employee: "ada"}.Write(tx, "", "Acme pays late", "dana")
	item := &inbox.Item{Kind: inbox.KindProposal, Employee: "ada", Summary: "Add a routine", OwnerOnly: true}
	err = errors.Join(err, inbox.Add(tx, item),
		conversation.Create(tx, &conversation.Conversation{ID: "chat-1", Employee: "ada", Person: "dana", Run: "run-waiting", Setup: conversation.Setup{Title: "Bills"}}),
		conversation.Append(tx, "chat-1", &conversation.Entry{Seq: 1, Run: "run-waiting", Author: "dana", Message: model.Message{Role: model.User, Text: "What is due?"}}),
		journal.Append(tx, journal.Entry{Event: journal.Allowed, Run: "run-waiting", Employee: "ada", Operation: "ledger.balance.get", Args: []byte(`{"é":1}`)}),
		journal.Append(tx, journal.Entry{Event: journal.Succeeded, Run: "run-waiting", Employee: "ada", Detail: "it's 42"}))
	_, errProposal := tx.Exec(`INSERT INTO proposals (id, proposer, call_key, digest, base, commit_hash, checked) VALUES ($1, 'ada', '', 'd1', 'c1', 'c2', 'c1')`, item.ID)
	_, errToken := tx.Exec(`INSERT INTO tokens (hash, kind, subject, person, public_key, email, created_at, expires_at) VALUES ('h1', 'hook', 'ada/bills', 'dana', 'k1', '', 1, 2)`)
	return errors.Join(err, errProposal, errToken)
}

func findThinking(t *testing.T, db *store.DB) {
	chat, errChat := conversation.Get(t.Context(), db, "chat-1")
	said, errSaid := conversation.Latest(t.Context(), db, "chat-1", 0, 10)
	items, errItems := inbox.Waiting(t.Context(), db, "", 10)
	proof, errProof := journal.Verify(t.Context(), db, "")
	check(t, errors.Join(errChat, errSaid, errItems, errProof))
	if chat.Title != "Bills" || len(said) != 1 || said[0].Text != "What is due?" || len(items) != 1 || !items[0].OwnerOnly || proof.Entries != 2 || proof.Problem != "" {
		t.Fatalf("%+v\n%+v\n%+v\n%+v", chat, said, items, proof)
	}
	rest := texts(t, db, `SELECT concat_ws(' ', notes.text, proposals.commit_hash, tokens.subject) FROM notes, proposals JOIN inbox ON inbox.id = proposals.id, tokens`)
	if !slices.Equal(rest, []string{"Acme pays late c2 ada/bills"}) {
		t.Fatalf("the memory, the proposal and the token: %q", rest)
	}
}

func findWhole(t *testing.T, db *store.DB) {
	read := func(data ...*run.Data) {
		for _, d := range data {
			content, err := d.Bytes(t.Context(), db)
			check(t, err)
			*d = run.DataOf(content)
		}
	}
	same := func(got, want string) {
		if got != want {
			t.Fatalf("got  %.600s\nwant %.600s", got, want)
		}
	}
	for _, want := range storedRuns() {
		got, err := run.Get(t.Context(), db, want.ID)
		check(t, err)
		read(&got.Input, &got.Payload, &got.Output)
		if got.CreatedAt.IsZero() || got.EndedAt.IsZero() == want.State.Ended() {
			t.Fatalf("%s has lost its times", got.ID)
		}
		want.CreatedAt, want.EndedAt = got.CreatedAt, got.EndedAt
		same(fmt.Sprint(*got), fmt.Sprint(want))
	}
	steps, err := run.Steps(t.Context(), db, "run-waiting")
	check(t, err)
	for i := range steps {
		read(&steps[i].Input, &steps[i].Output)
		steps[i].StartedAt, steps[i].EndedAt = store.Time{}, store.Time{}
	}
	same(fmt.Sprint(steps), fmt.Sprint(storedSteps()))
}

// goOn checks that the runs which hadn't ended get their turns.
func goOn(t *testing.T, db *store.DB, engine *run.Engine) {
	ended := make(chan string, 2)
	engine.Admit = func(*run.Run) {}
	engine.Ended = func(_ *store.Tx, r *run.Run) error { ended <- r.ID; return nil }
	engine.Drivers = map[run.Kind]run.Driver{run.KindWorkflow: func(context.Context, *run.Run) (run.Outcome, error) {
		return run.Outcome{State: run.Succeeded}, nil
	}}
	check(t, engine.Start(100*365*24*time.Hour))
	check(t, db.Update(t.Context(), func(tx *store.Tx) error { return engine.Signal(tx, "run-waiting") }))
	for range 2 {
		select {
		case <-ended:
		case <-time.After(time.Minute):
			t.Error("a stored run never got its turn")
		}
	}
	check(t, engine.Stop(t.Context()))
}

func texts(t *testing.T, db *store.DB, query string, args ...any) []string {
	all, err := store.All(t.Context(), db, store.Column[string], query, args...)
	check(t, err)
	return all
}

// tables describes every column and index, however its statement was laid out.
func tables(t *testing.T, db *store.DB) []string {
	return texts(t, db, `SELECT concat_ws(' ', s.name, c.name, c.type, c."notnull", c.dflt_value, c.pk) FROM sqlite_schema AS s, pragma_table_info(s.name) AS c
		UNION SELECT concat_ws(' ', s.name, c.seqno, c.name) FROM sqlite_schema AS s, pragma_index_info(s.name) AS c ORDER BY 1`)
}

func dump(t *testing.T, db *store.DB) []byte {
	statements := texts(t, db, `SELECT sql FROM sqlite_schema WHERE name NOT LIKE 'sqlite%' AND name NOT IN (SELECT name FROM pragma_table_list WHERE type = 'shadow') ORDER BY type <> 'table', rowid`)
	for _, table := range texts(t, db, `SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT LIKE 'sqlite%' AND name <> 'river_job' ORDER BY name`) {
		columns := texts(t, db, `SELECT 'quote("' || name || '")' FROM pragma_table_info($1)`, table)
		statements = append(statements, texts(t, db, fmt.Sprintf(`SELECT 'INSERT INTO %s VALUES (' || concat_ws(', ', %s) || ')' FROM %[1]s`, table, strings.Join(columns, ", ")))...)
	}
	return []byte("-- Written by: go test ./controller/store -update\n" + strings.Join(statements, ";\n") + ";\n")
}

func restore(t *testing.T, path string) (dir string) {
	statements, err := os.ReadFile(path)
	check(t, err)
	dir = t.TempDir()
	db, err := sql.Open("sqlite", filepath.Join(dir, "charter.db"))
	check(t, err)
	_, err = db.Exec("BEGIN;\n" + string(statements) + "COMMIT")
	check(t, errors.Join(err, db.Close()))
	return dir
}
