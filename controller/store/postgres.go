package store

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// Advisory locks, by schema, so that two companies can share a database.
const (
	writeLock     = `hashtext(current_schema()), 1`
	migrationLock = `hashtext(current_schema()), 2`
)

const (
	maxReaders = 12
	// maxStall is how long a node that has stopped in the middle of a transaction holds up the others.
	maxStall = 5 * time.Second
)

// OpenPostgres makes this process a node of the cluster whose database is at address.
// Its state folder is still its own.
func OpenPostgres(ctx context.Context, dir, address string) (*DB, error) {
	config, err := pgx.ParseConfig(address)
	if err != nil {
		return nil, errors.New("the database's address must be like postgres://USER@HOST/NAME") // the cause would quote the password
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = maxStall
	}
	config.RuntimeParams["application_name"] = "charter"
	stall := strconv.FormatInt(maxStall.Milliseconds(), 10)
	config.RuntimeParams["idle_in_transaction_session_timeout"] = stall
	config.RuntimeParams["tcp_user_timeout"] = stall                         // for one that stops while it is being sent rows
	config.RuntimeParams["jit"] = "off"                                      // compiling takes longer than any of these queries
	config.RuntimeParams["default_transaction_isolation"] = "read committed" // each statement sees what came before the lock
	db, err := newDB(dir)
	if err != nil {
		return nil, err
	}
	db.cluster = newCluster(config)
	db.writer, db.readers = stdlib.OpenDB(*config), stdlib.OpenDB(*config)
	db.writer.SetMaxOpenConns(1)
	db.readers.SetMaxOpenConns(maxReaders)
	db.readers.SetMaxIdleConns(maxReaders)
	go db.serveUpdates()
	if err = db.migrate(ctx); err == nil {
		err = db.join(ctx)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the database %s on %s: %w", config.Database, config.Host, err), db.Close())
	}
	return db, nil
}

// Password is the database's, wherever it was given, for masking.
func (db *DB) Password() string {
	if db.cluster == nil {
		return ""
	}
	return db.cluster.config.Password
}

var indexHint = regexp.MustCompile(` INDEXED BY \w+`)

// fit makes a statement that was written for SQLite mean the same to PostgreSQL, where a truth value is no number.
func (db *DB) fit(query string, args []any) (string, []any) {
	if !db.IsPostgres() {
		return query, args
	}
	if strings.Contains(query, "INDEXED BY") {
		query = indexHint.ReplaceAllString(query, "")
	}
	fitted := make([]any, len(args))
	for i, arg := range args {
		value, err := driver.DefaultParameterConverter.ConvertValue(arg)
		switch fitted[i] = value; value := value.(type) {
		case string:
			fitted[i] = Text(value)
		case bool:
			if fitted[i] = int64(0); value {
				fitted[i] = int64(1)
			}
		}
		if err != nil {
			fitted[i] = arg // for the driver to refuse
		}
	}
	return query, fitted
}

// Text is a string as both databases can keep it: PostgreSQL takes only UTF-8, with no NUL.
func Text(text string) string {
	if utf8.ValidString(text) && !strings.Contains(text, "\x00") {
		return text
	}
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
}
