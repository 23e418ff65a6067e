package controller

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/reconcile/plan"
)

// record is the reconciler's memory, in the store.
type record struct{ db *store.DB }

func (r record) Load(ctx context.Context) (reconcile.Stored, error) {
	type revision struct {
		live, held string
		at         store.Time
		standing   []byte
	}
	last, err := store.All(ctx, r.db, func(v *revision) []any { return []any{&v.live, &v.held, &v.at, &v.standing} },
		`SELECT commit_hash, held, live_at, standing FROM revisions ORDER BY seq DESC LIMIT 1`)
	if err != nil {
		return reconcile.Stored{}, err
	}
	v := append(last, revision{})[0]
	stored := reconcile.Stored{Live: v.live, Held: v.held, LiveAt: v.at.Time, Spent: reconcile.Signoffs{}}
	if v.standing != nil {
		if err := json.Unmarshal(v.standing, &stored.Standing); err != nil {
			return stored, err
		}
	}

	type signoff struct {
		id      string
		expires store.Time
	}
	spent, err := store.All(ctx, r.db, func(s *signoff) []any { return []any{&s.id, &s.expires} }, `SELECT id, expires_at FROM spent_signoffs`)
	for _, s := range spent {
		stored.Spent[s.id] = s.expires.Time
	}
	return stored, err
}

func (r record) Promote(ctx context.Context, commit, cause string, account plan.Account, spent reconcile.Signoffs) error {
	return r.db.Update(ctx, func(tx *store.Tx) error {
		for id, expires := range spent {
			if _, err := tx.Exec(`INSERT INTO spent_signoffs (id, expires_at) VALUES ($1, $2) ON CONFLICT DO NOTHING`, id, expires.UnixMilli()); err != nil {
				return err
			}
		}
		_, err := tx.Exec(`INSERT INTO revisions (commit_hash, live_at, cause, plan) VALUES ($1, $2, $3, $4)`,
			commit, store.Now(), cause, store.JSON(&account))
		return errors.Join(err, tx.Announce())
	})
}

func (r record) Hold(ctx context.Context, commit string) error {
	return r.db.Update(ctx, func(tx *store.Tx) error {
		_, err := tx.Exec(`UPDATE revisions SET held = $1 WHERE seq = (SELECT max(seq) FROM revisions)`, commit)
		return errors.Join(err, tx.Announce())
	})
}

func (r record) WasLive(ctx context.Context, commit string) (was bool, err error) {
	err = r.db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM revisions WHERE commit_hash = $1)`, commit).Scan(&was)
	return was, err
}

// cause says how a commit last came to be live.
func (r record) cause(ctx context.Context, commit string) (string, error) {
	causes, err := store.All(ctx, r.db, store.Column[string], `SELECT cause FROM revisions WHERE commit_hash = $1 ORDER BY seq DESC LIMIT 1`, commit)
	return append(causes, "saved in the work tree")[0], err
}
