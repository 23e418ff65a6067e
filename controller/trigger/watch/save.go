package watch

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/schema"
)

// save stores all that follows from a line: the watch's own run, its listeners' runs and its position.
func (r *reader) save(tx *store.Tx, l line) error {
	// Steps and event names can change while the command keeps running.
	state := r.all.Current()
	_, workflow, err := dispatch.Find(state.Live.Company, r.Employee, r.Workflow)
	if err := cmp.Or(err, r.revoked(state, r.Plugin)); err != nil {
		return err
	}
	// The claim is the same for everyone who watches the account, so a listener wakes once.
	claim, payload := store.NewID("line"), run.DataOf(l.text)
	if l.id != "" {
		claim = "line " + schema.DigestOf(r.account(), l.event, l.id).String()
	}
	var events []dispatch.Event
	if l.event != "" && (l.id != "" || r.relays(r.stream())) {
		events = append(events, dispatch.Event{Name: r.Plugin.Slug + "." + l.event, Payload: payload, Claim: claim})
	}
	if len(workflow.Steps) == 0 {
		for _, name := range workflow.Emits {
			events = append(events, dispatch.Event{Origin: r.Employee, Name: name.Name, Payload: payload, Claim: claim})
		}
	} else if err := r.startRun(tx, payload, claim); errors.Is(err, dispatch.ErrDuplicate) {
		return nil
	} else if err != nil {
		return err
	}
	for _, event := range events {
		if err := r.all.Dispatcher.Emit(tx, event); err != nil {
			return err
		}
	}
	return r.savePosition(tx, l.id)
}

func (r *reader) startRun(tx *store.Tx, payload run.Data, claim string) error {
	slug, _ := json.Marshal(r.Plugin.Slug) // a string always encodes
	_, err := r.all.Dispatcher.Start(tx, dispatch.Request{
		Employee: r.Employee, Workflow: r.Workflow, Trigger: schema.TriggerWatch, Claim: claim,
		Inputs: map[string]json.RawMessage{"_watch_source": slug}, PayloadKey: "_watch_payload", Payload: payload,
	})
	return err
}

func (r *reader) savePosition(tx *store.Tx, id string) error {
	if id == "" {
		return nil
	}
	tx.After(func() { r.position = id })
	_, err := tx.Exec(`INSERT INTO watch_positions (employee, workflow, stream, position) VALUES ($1, $2, $3, $4)
		ON CONFLICT (employee, workflow) DO UPDATE SET stream = excluded.stream, position = excluded.position`, r.Employee, r.Workflow, r.stream(), id)
	return err
}

// loadPosition gives none for another account or command, where it would skip lines that were never seen.
func (w *Watch) loadPosition(ctx context.Context, src source) (position string, err error) {
	err = w.all.DB.QueryRowContext(ctx, `SELECT position FROM watch_positions WHERE employee = $1 AND workflow = $2 AND stream = $3`,
		w.Employee, w.Workflow, src.stream()).Scan(&position)
	if errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	return position, err
}
