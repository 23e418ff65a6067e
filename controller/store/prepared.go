package store

import (
	"context"
	"database/sql"
	"database/sql/driver"

	"modernc.org/sqlite"
)

// maxPrepared is well above the number of statements that Charter and River have.
const maxPrepared = 512

// openPool returns connections that each compile a statement once. Compiling
// takes SQLite longer than running most of them, and doing this under
// database/sql serves every caller, River too.
func openPool(source string, size int) *sql.DB {
	pool := sql.OpenDB(connector(source))
	pool.SetMaxOpenConns(size)
	pool.SetMaxIdleConns(size)
	return pool
}

type connector string

func (connector) Driver() driver.Driver { return &sqlite.Driver{} }

func (c connector) Connect(context.Context) (driver.Conn, error) {
	opened, err := c.Driver().Open(string(c))
	if err != nil {
		return nil, err
	}
	return &conn{opened.(sqliteConn), map[string]*statement{}}, nil
}

// sqliteConn leaves out the driver's Exec and Query, so that all goes through Prepare.
type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.SessionResetter
	driver.Validator
}

// conn needs no lock: database/sql uses it from one goroutine at a time.
type conn struct {
	sqliteConn
	idle map[string]*statement
}

func (c *conn) Prepare(query string) (driver.Stmt, error) {
	if s := c.idle[query]; s != nil {
		delete(c.idle, query)
		return s, nil
	}
	prepared, err := c.sqliteConn.Prepare(query)
	if err != nil {
		return nil, err
	}
	return &statement{prepared.(sqliteStatement), c, query}, nil
}

func (c *conn) Close() error {
	for _, s := range c.idle {
		s.sqliteStatement.Close()
	}
	return c.sqliteConn.Close()
}

type sqliteStatement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

type statement struct {
	sqliteStatement
	conn  *conn
	query string
}

// Close keeps the statement for its next use.
func (s *statement) Close() error {
	if idle := s.conn.idle; idle[s.query] == nil && len(idle) < maxPrepared {
		idle[s.query] = s
		return nil
	}
	return s.sqliteStatement.Close()
}
