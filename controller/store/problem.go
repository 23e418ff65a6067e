package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// Problem is a fault of the machine or the database, and not of any one change. It passes by itself.
type Problem struct {
	Why   string // names no host or path, so anyone may be told
	Cause error
}

func (p *Problem) Error() string {
	if p.Cause == nil {
		return p.Why
	}
	return fmt.Sprintf("%s (%v)", p.Why, p.Cause)
}

func (p *Problem) Unwrap() error { return p.Cause }

// Problem says why nothing that must be put on record can be done now, or returns nil.
func (db *DB) Problem() *Problem {
	if p := db.unwritable.Load(); p != nil {
		return p
	}
	return db.clock.problem(db.clock.read())
}

// Away is the Problem of a database that doesn't answer.
func Away(cause error) *Problem { return &Problem{"the database can't be reached", cause} }

// diagnose returns the Problem that a statement's error shows, or nil if the fault may be the statement's.
func diagnose(err error) *Problem {
	const full, unwritable = "the database's disk is full", "the database can't be written; its disk may be full or failing"
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		switch failure.Code() & 0xff { // the rest is detail
		case sqlite3.SQLITE_FULL:
			return &Problem{full, err}
		case sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN:
			return &Problem{unwritable, err}
		}
	} else if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch {
		case failure.Code == "53100":
			return &Problem{full, err}
		case failure.Code == "25006":
			return &Problem{"the database is read-only", err}
		case strings.HasPrefix(failure.Code, "58"):
			return &Problem{unwritable, err}
		}
	}
	return nil
}

// outcome is what a change is told, given its own error and its commit's.
func (db *DB) outcome(own, commit error) error {
	err := errors.Join(own, commit)
	p := diagnose(err)
	switch {
	case p != nil:
	case commit == nil || errors.Is(commit, ErrEvicted):
		return err
	case db.IsPostgres():
		p = Away(err)
	default:
		p = &Problem{"the database can't be written", err}
	}
	db.unwritable.Store(p)
	return p
}

// probeSize is more than most changes need. A smaller one could fit in what is left of a full disk.
const probeSize = 256 << 10

// probe ends a Problem once the database takes a write again.
func (db *DB) probe(tx *Tx) error {
	filler := make([]byte, probeSize)
	rand.Read(filler) // so that it is neither compressed, nor the same as what is stored
	tx.After(func() { db.unwritable.Store(nil) })
	_, err := tx.Exec(`UPDATE probe SET filler = $1`, filler)
	return err
}

// RecheckEvery is how often a Problem is looked at again.
const RecheckEvery = 500 * time.Millisecond
