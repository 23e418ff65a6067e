// Package storetest lets one test run on either database, and starts a real
// PostgreSQL on loopback. No program imports it.
//
// A package's tests open their stores with Open. They run on SQLite, unless a
// file with the build tag "servers" has a TestMain that calls OnPostgres.
package storetest

import (
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/charter-controller/charter/controller/store"
)

var (
	shared    *Postgres // of the whole test binary
	addresses sync.Map  // state folder → the address of its schema
)

// OnPostgres runs a package's tests with one PostgreSQL behind Open, and exits.
func OnPostgres(m *testing.M) {
	var err error
	if shared, err = newPostgres(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	shared.remove()
	os.Exit(code)
}

// Open is store.Open on the database that the tests run on. A folder that is opened again has what it had.
func Open(t testing.TB, dir string) (*store.DB, error) {
	if shared == nil {
		return store.Open(t.Context(), dir)
	}
	return store.OpenPostgres(t.Context(), dir, AddressOf(t, dir))
}

// AddressOf returns the database of a state folder, or nothing if the tests run on SQLite.
func AddressOf(t testing.TB, dir string) string {
	if shared == nil {
		return ""
	}
	address, found := addresses.Load(dir)
	if !found {
		address = shared.NewAddress(t)
		addresses.Store(dir, address)
	}
	return address.(string)
}

// NewAddress returns the address of an empty schema in the server that OnPostgres started, for nodes to share.
func NewAddress(t testing.TB) string { return shared.NewAddress(t) }
