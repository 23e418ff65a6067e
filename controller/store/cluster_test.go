//go:build servers

package store_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/url"
	"strings"
	"testing"

	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/store/storetest"
)

func twoNodes(t *testing.T) (a, b *store.DB) {
	t.Parallel()
	address := storetest.NewAddress(t)
	join := func() *store.DB {
		db, err := store.OpenPostgres(t.Context(), t.TempDir(), address)
		check(t, err)
		t.Cleanup(func() { check(t, db.Close()) })
		return db
	}
	return join(), join()
}

func TestANodeThatWasPutOutLosesItsLeaseAndWritesNothing(t *testing.T) {
	stale, other := twoNodes(t)
	leads := func(db *store.DB) bool {
		taken, err := db.TryAcquire(t.Context(), store.LeaseLead)
		check(t, err)
		return taken
	}
	if !leads(stale) || leads(other) {
		t.Fatal("the first to ask doesn't lead alone")
	}
	exec(t, other, `DELETE FROM nodes WHERE id = '`+stale.Node+`'`)
	if err := stale.Update(t.Context(), func(*store.Tx) error { t.Error("its change ran"); return nil }); !errors.Is(err, store.ErrEvicted) {
		t.Fatal(err)
	}
	if <-stale.Evicted(); !leads(other) {
		t.Fatal("the lease didn't pass")
	}
}

func TestANodeThatCannotCatchUpDecidesNothing(t *testing.T) {
	teller, behind := twoNodes(t)
	var failure error
	behind.OnBehind(func(context.Context) error { return failure })
	check(t, behind.CatchUp(t.Context()))
	check(t, teller.Update(t.Context(), (*store.Tx).Announce))
	var decided int
	decide := func(*store.Tx) error { decided++; return nil }
	failure = errors.New("it can't be built")
	if err := behind.UpdateCurrent(t.Context(), decide); !errors.Is(err, failure) || decided != 0 {
		t.Fatalf("decided %d times: %v", decided, err)
	}
	failure = nil
	if check(t, behind.UpdateCurrent(t.Context(), decide)); decided != 1 {
		t.Fatalf("decided %d times", decided)
	}
}

func TestAnAddressThatFailsIsNotShown(t *testing.T) {
	t.Parallel()
	good := storetest.NewAddress(t)
	for _, address := range []string{strings.Replace(good, "@", "hunter22@", 1), "postgres://charter:hunter22@127.0.0.1:port/x", good + "&password=hunter22&sslmode=x"} {
		if _, err := store.OpenPostgres(t.Context(), t.TempDir(), address); err == nil || strings.Contains(err.Error(), "hunter22") {
			t.Errorf("got %v", err)
		}
	}
}

// relay passes connections on to a server, until a client sends the word. From then on no client is heard.
func relay(t *testing.T, server, word string) (address string, silent <-chan struct{}) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	context.AfterFunc(t.Context(), func() { listener.Close() })
	hushed, hush := context.WithCancel(t.Context())
	t.Cleanup(hush)
	pass := func(client net.Conn) {
		defer client.Close()
		upstream, err := net.Dial("tcp", server)
		if err != nil {
			return
		}
		defer upstream.Close()
		go io.Copy(client, upstream) //nolint:errcheck // it ends with the connection
		for chunk := make([]byte, 4096); err == nil; {
			var n int
			if n, err = client.Read(chunk); bytes.Contains(chunk[:n], []byte(word)) || hushed.Err() != nil {
				hush()
				<-t.Context().Done()
				return
			}
			_, _ = upstream.Write(chunk[:n]) // the client finds out by itself
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go pass(client)
		}
	}()
	return listener.Addr().String(), hushed.Done()
}

func TestANodeThatFallsSilentInABatchHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	address := storetest.NewAddress(t)
	relayed, err := url.Parse(address)
	check(t, err)
	var silent <-chan struct{}
	relayed.Host, silent = relay(t, relayed.Host, "HUSH")
	stalled, err := store.OpenPostgres(t.Context(), t.TempDir(), relayed.String())
	check(t, err)
	t.Cleanup(func() { stalled.Close() })
	other, err := store.OpenPostgres(t.Context(), t.TempDir(), address)
	check(t, err)
	t.Cleanup(func() { check(t, other.Close()) })

	exec(t, other, `CREATE TABLE words (text TEXT)`)
	go stalled.Update(t.Context(), func(tx *store.Tx) error { //nolint:errcheck // it never commits
		tx.Write(`INSERT INTO words VALUES ($1)`, "first")
		tx.Write(`INSERT INTO words VALUES ($1)`, strings.Repeat(" ", 10_000)+"HUSH HUSH")
		return nil
	})
	<-silent
	exec(t, other, `INSERT INTO words VALUES ('other')`)
	if words, err := store.All(t.Context(), other, store.Column[string], `SELECT text FROM words`); len(words) != 1 {
		t.Fatal(len(words), err)
	}
}
