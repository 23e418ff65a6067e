//go:build servers

package backup

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/charter-controller/charter/controller/inbox"
	"github.com/charter-controller/charter/controller/memory/fulltext"
	"github.com/charter-controller/charter/controller/metrics"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/store/storetest"
)

func TestRowsComeBackFromPostgresAsTheyWent(t *testing.T) {
	// No repository has the sample's commits.
	file := backupOf(t, stateOf(t, "../store/testdata/format-2.sql", `UPDATE runs SET commit_hash = ''; UPDATE inbox SET answer = 'rejected';
		INSERT INTO blobs VALUES ('empty', X''), ('text', 'a\x00'); INSERT INTO articles VALUES (1, 'kb-1', 'Refunds', 0, 'dana', 1, 'Within a month')`))
	ctx, target := t.Context(), Target{State: t.TempDir(), Database: storetest.StartPostgres(t).NewAddress(t), Moved: true}
	_, err := target.Restore(ctx, bytes.NewReader(file))
	check(t, err)
	second := Target{State: filepath.Join(t.TempDir(), "state"), Database: target.Database}
	_, err = second.Restore(ctx, bytes.NewReader(file))
	if _, absent := os.Stat(second.State); !errors.Is(err, store.ErrNotEmpty) || absent == nil {
		t.Fatalf("a second restore: %v", err)
	}

	cluster, err := store.OpenPostgres(ctx, target.State, target.Database)
	check(t, err)
	defer cluster.Close()
	back := t.TempDir()
	check(t, cluster.Snapshot(ctx, back))
	_, err = run.Open(ctx, cluster, slog.New(slog.DiscardHandler), metrics.New())
	check(t, err)
	if queued, err := store.All(ctx, cluster, store.Column[string], `SELECT args->>'run' FROM river_job`); !slices.Equal(queued, []string{"run-queued"}) {
		t.Errorf("the queue has %q: %v", queued, err)
	}
	query, _ := fulltext.Parse("refund")
	if hits, err := query.Articles(ctx, cluster, 5); len(hits) != 1 {
		t.Errorf("the article isn't found: %v", err)
	}
	check(t, cluster.Update(ctx, func(tx *store.Tx) error { return inbox.Add(tx, &inbox.Item{Kind: inbox.KindNotice}) })) // under a number that is free

	direct := Target{State: t.TempDir(), Moved: true}
	_, err = direct.Restore(ctx, bytes.NewReader(file))
	check(t, err)
	if got, want := contents(t, back), contents(t, direct.State); !slices.Equal(got, want) || len(want) < 100 {
		t.Errorf("got  %.3000s\nwant %.3000s", fmt.Sprint(got), fmt.Sprint(want))
	}
}

// contents has every value of the tables that a restore doesn't add to.
func contents(t *testing.T, dir string) (values []string) {
	db, err := store.Open(t.Context(), dir)
	check(t, err)
	defer db.Close()
	queries, err := store.All(t.Context(), db, store.Column[string], `SELECT format('SELECT hex("%s") || ("%s" IS NULL) FROM %s ORDER BY rowid', c.name, c.name, t.name)
		FROM pragma_table_list AS t, pragma_table_info(t.name) AS c
		WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%' AND t.name NOT LIKE 'river%' AND t.name NOT IN ('goose_db_version', 'journal', 'pauses') ORDER BY 1`)
	check(t, err)
	for _, query := range queries {
		column, err := store.All(t.Context(), db, store.Column[string], query)
		check(t, err)
		values = append(values, column...)
	}
	return values
}
