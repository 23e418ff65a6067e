// Package store opens the controller's database, migrates it and runs
// transactions. It holds no queries but those that make several nodes one
// cluster: each package keeps its own, written once for SQLite and PostgreSQL.
//
// On both, one transaction writes at a time. So what it has read holds until it commits.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// DB is one node's way to the database. All its writes share one connection.
// Reads have their own, and never wait for it.
type DB struct {
	// Node names this process among those that use, or have used, the database.
	Node string

	writer, readers *sql.DB
	lock            *os.File
	updates         chan *update
	closing, closed chan struct{}
	cluster         *cluster // nil on SQLite
	unwritable      atomic.Pointer[Problem]
	clock           clockWatch
}

// Reader is what a DB and a Tx have in common.
type Reader interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
	IsPostgres() bool
}

func (db *DB) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	query, args = db.fit(query, args)
	return db.readers.QueryContext(ctx, query, args...)
}

func (db *DB) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	query, args = db.fit(query, args)
	return db.readers.QueryRowContext(ctx, query, args...)
}

// IsPostgres is for the few queries that can't be written once.
func (db *DB) IsPostgres() bool { return db.cluster != nil }

func newDB(dir string) (db *DB, err error) {
	db = &DB{Node: NewID("node"), updates: make(chan *update), closing: make(chan struct{}), closed: make(chan struct{})}
	db.clock.began = time.Now()
	db.lock, err = lockFolder(dir)
	return db, err
}

var writerPragmas = []string{
	"journal_mode(WAL)", "synchronous(FULL)", "foreign_keys(1)", "temp_store(MEMORY)", "journal_size_limit(67108864)",
	"cache_size(-8000)", // KiB: the ends of the indexes, which each commit writes
}

// Open opens the SQLite database in a state folder, which only one process may use at a time.
func Open(ctx context.Context, dir string) (*DB, error) {
	db, err := newDB(dir)
	if err != nil {
		return nil, err
	}
	file := (&url.URL{Scheme: "file", Opaque: (&url.URL{Path: filepath.Join(dir, File)}).EscapedPath()}).String() + "?_pragma=busy_timeout(10000)"
	db.writer = openPool(file+"&_txlock=immediate&_pragma="+strings.Join(writerPragmas, "&_pragma="), 1)
	db.readers = openPool(file+"&_pragma=query_only(1)", 4)
	go db.serveUpdates()
	if err := db.migrate(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("open the database in %s: %w", dir, err), db.Close())
	}
	return db, nil
}

func lockFolder(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock, err := os.OpenFile(filepath.Join(dir, "lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	// A program that the last controller was just starting holds the lock until its exec.
	for deadline := time.Now().Add(time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			return lock, nil
		}
	}
	lock.Close()
	return nil, fmt.Errorf("another controller is using %s: %w", dir, err)
}

// Pool is for a library that runs its own transactions. On SQLite that is the one write connection.
func (db *DB) Pool() *sql.DB {
	if db.IsPostgres() {
		return db.readers
	}
	return db.writer
}

// Close waits for the write in progress, and lets another process open the folder.
func (db *DB) Close() error {
	db.leave()
	close(db.closing)
	<-db.closed
	return errors.Join(db.readers.Close(), db.writer.Close(), db.lock.Close())
}
