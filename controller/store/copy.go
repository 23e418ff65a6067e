package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
)

// File is the name of the SQLite database in a state folder.
const File = "charter.db"

// Lock keeps any controller out of a state folder until it is closed.
func Lock(dir string) (io.Closer, error) { return lockFolder(dir) }

// SnapshotFolder copies the SQLite database of one folder to another, as it is at one moment and in the format that it has.
func SnapshotFolder(ctx context.Context, from, to string) error {
	source := openPool("file:"+(&url.URL{Path: filepath.Join(from, File)}).EscapedPath()+"?mode=rw&_pragma=busy_timeout(10000)", 1)
	_, err := source.ExecContext(ctx, `VACUUM INTO $1`, filepath.Join(to, File))
	return errors.Join(err, source.Close())
}

// Snapshot writes all that is stored at one moment to a folder, as a SQLite database. Writers don't wait for it.
// That of a cluster has no search indexes.
func (db *DB) Snapshot(ctx context.Context, to string) error {
	if !db.IsPostgres() {
		return SnapshotFolder(ctx, filepath.Dir(db.lock.Name()), to)
	}
	moment, err := db.readers.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return err
	}
	defer moment.Rollback() //nolint:errcheck // it has written nothing
	if _, err := moment.Exec(`SET LOCAL idle_in_transaction_session_timeout = 0`); err != nil {
		return err
	}
	copied, err := Open(ctx, to)
	if err != nil {
		return err
	}
	err = copied.Update(ctx, func(tx *Tx) error { return copyTables(ctx, tx, &Tx{commit: &commit{db: db, sql: moment}}, tx) })
	return errors.Join(err, copied.Close())
}

// ErrNotEmpty is for a database that holds a company already.
var ErrNotEmpty = errors.New("the database isn't empty")

// Load fills an empty cluster from a SQLite database, all but its search indexes.
func (tx *Tx) Load(ctx context.Context, from *DB, key []byte) error {
	var used bool
	if err := tx.QueryRow(`SELECT key IS NOT NULL OR EXISTS (SELECT 1 FROM revisions) FROM cluster`).Scan(&used); err != nil {
		return err
	} else if used {
		return ErrNotEmpty
	} else if _, err := tx.Exec(`UPDATE cluster SET key = $1`, key); err != nil {
		return err
	}
	return copyTables(ctx, from, from, tx)
}

// copyTables goes by the tables of whichever side is SQLite, so it knows of none in particular.
// It leaves out the queue, which is made again from the runs.
func copyTables(ctx context.Context, sqlite, from Reader, to *Tx) error {
	tables, err := All(ctx, sqlite, Column[string], `SELECT name FROM sqlite_schema WHERE name IN (SELECT name FROM pragma_table_list WHERE type = 'table')
		AND name NOT LIKE 'sqlite%' AND name NOT LIKE 'river%' AND name NOT IN ('goose_db_version', 'probe') ORDER BY rowid`) // each after those it refers to
	if err != nil {
		return err
	}
	for _, table := range tables {
		columns, err := All(ctx, sqlite, func(c *column) []any { return []any{&c.name, &c.kind, &c.inKey} }, `SELECT name, type, pk > 0 FROM pragma_table_info($1)`, table)
		if err == nil {
			err = copyTable(ctx, from, to, table, columns)
		}
		if err != nil {
			return fmt.Errorf("copy the table %s: %w", table, err)
		}
	}
	// The numbers of items that were dropped from the inbox's end will be given out again, and no one has been told of those.
	_, err = to.Exec(`UPDATE told SET seq = (SELECT coalesce(max(seq), 0) FROM inbox) WHERE seq > (SELECT coalesce(max(seq), 0) FROM inbox)`)
	return err
}

type column struct {
	name, kind string
	inKey      bool
}

func copyTable(ctx context.Context, from Reader, to *Tx, table string, columns []column) error {
	var names, places []string
	var values []any
	for i, c := range columns {
		names, places = append(names, `"`+c.name+`"`), append(places, fmt.Sprint("$", i+1))
		switch c.kind {
		case "BLOB":
			values = append(values, new(blob))
		case "TEXT":
			values = append(values, new(sql.NullString))
		default:
			values = append(values, new(sql.NullInt64))
		}
	}
	query := fmt.Sprintf(`SELECT %s FROM %s`, strings.Join(names, ", "), table)
	if table == "steps" { // the one table whose order is in no column of its own
		query += ` ORDER BY rowid`
	}
	rows, err := from.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	insert := fmt.Sprintf(`INSERT INTO %s (%s) VALUES (%s)`, table, strings.Join(names, ", "), strings.Join(places, ", "))
	for rows.Next() {
		if err := errors.Join(ctx.Err(), rows.Scan(values...)); err != nil {
			return err
		} else if _, err := to.Exec(insert, values...); err != nil {
			return err
		}
	}
	if err := rows.Err(); err != nil || !to.IsPostgres() || !slices.Contains(columns, column{"seq", "INTEGER", true}) {
		return err
	}
	_, err = to.Exec(`SELECT setval(pg_get_serial_sequence($1, 'seq'), max(seq)) FROM `+table, table) // nothing, if it has no sequence or no rows
	return err
}

// blob tells an empty value from a missing one, which a driver may not.
type blob struct{ sql.Null[[]byte] }

func (b *blob) Scan(stored any) error {
	err := b.Null.Scan(stored)
	if b.Valid && b.V == nil {
		b.V = []byte{}
	}
	return err
}
