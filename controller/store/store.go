// Package store opens the controller's database, migrates it and runs
// transactions. It holds no queries: each package keeps its own.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/pressly/goose/v3"
)

//go:embed migrations/*.sql
var migrations embed.FS

// DB is one SQLite file. All writes share one connection, since SQLite allows
// one writer; reads have their own, and never wait for it.
type DB struct {
	Reader
	writer, readers *sql.DB
	lock            *os.File
	writes          chan *write
	closing, closed chan struct{}
}

// Reader is what a DB and a Tx have in common.
type Reader interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// Open opens the database in a state folder, which only one process may use at a time.
func Open(ctx context.Context, dir string) (_ *DB, err error) {
	db := &DB{writes: make(chan *write), closing: make(chan struct{}), closed: make(chan struct{})}
	if db.lock, err = lockFolder(dir); err != nil {
		return nil, err
	}
	file := (&url.URL{Scheme: "file", Opaque: (&url.URL{Path: filepath.Join(dir, "charter.db")}).EscapedPath()}).String() + "?_pragma=busy_timeout(10000)"
	db.writer = openPool(file+"&_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=foreign_keys(1)&_pragma=temp_store(MEMORY)&_pragma=journal_size_limit(67108864)", 1)
	db.readers = openPool(file+"&_pragma=query_only(1)", 4)
	db.Reader = db.readers
	go db.commitWrites()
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

func (db *DB) migrate(ctx context.Context) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, db.writer, files)
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if stored > known {
		return fmt.Errorf("it has format %d, and this Charter knows only up to %d; run a newer one", stored, known)
	}
	_, err = provider.Up(ctx)
	return err
}

// Writer is the one write connection, for a library that runs its own transactions.
func (db *DB) Writer() *sql.DB { return db.writer }

// Close waits for the write in progress, and lets another process open the folder.
func (db *DB) Close() error {
	close(db.closing)
	<-db.closed
	return errors.Join(db.readers.Close(), db.writer.Close(), db.lock.Close())
}
