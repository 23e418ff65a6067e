//go:build servers

package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/store/storetest"
)

// heldTally is a tally that answers a request under /hold/ only once the test lets it.
type heldTally struct {
	tally
	*httptest.Server
	releases sync.Map // path → chan struct{}
}

func newHeldTally(t *testing.T) *heldTally {
	h := &heldTally{tally: tally{times: map[string]int{}}}
	h.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if h.ServeHTTP(w, r); strings.HasPrefix(r.URL.Path, "/hold/") {
			select {
			case <-h.releaseOf(r.URL.Path):
			case <-t.Context().Done():
			}
		}
	}))
	t.Cleanup(h.Close)
	return h
}

func (h *heldTally) releaseOf(path string) chan struct{} {
	release, _ := h.releases.LoadOrStore(path, make(chan struct{}))
	return release.(chan struct{})
}

func (h *heldTally) release(name string) { close(h.releaseOf("/hold/" + name)) }

func (h *heldTally) count(path string) int {
	times, _ := h.of(path)
	return times
}

// node is one process of a cluster. Its port changes when it joins again by itself.
type node struct {
	*server
	api atomic.Pointer[client.Client]
}

// cluster is three nodes, their database, and the world outside them.
type cluster struct {
	*testing.T
	dana     *person
	postgres *storetest.Postgres
	db       *sql.DB
	remote   string
	nodes    []*node
	outside  *heldTally
	names    atomic.Int64
}

func startCluster(t *testing.T, dana *person, outside *heldTally) *cluster {
	c := &cluster{T: t, dana: dana, outside: outside, postgres: storetest.StartPostgres(t), remote: dana.pushToBare()}
	address := c.postgres.NewAddress(t)
	var err error
	c.db, err = sql.Open("pgx", address)
	c.check(err)
	t.Cleanup(func() {
		var open string
		if t.Failed() && c.db.QueryRow(`SELECT string_agg(concat_ws(' ', id, workflow, state, has_turn, node, reason), E'\n') FROM runs WHERE ended_at IS NULL`).Scan(&open) == nil {
			t.Logf("the runs that haven't ended:\n%s", open)
		}
		c.db.Close()
	})
	dana.env = append(dana.env, "CHARTER_DATABASE="+address)
	c.nodes = []*node{{server: dana.follow(c.remote)}}
	for range 2 {
		c.nodes = append(c.nodes, &node{server: dana.serve("charter", "serve", "--follow", c.remote)})
	}
	for _, n := range c.nodes { // one login is good at all
		n.api.Store(&client.Client{URL: n.url, Token: dana.api().Token})
	}
	return c
}

func (c *cluster) check(err error) {
	if c.Helper(); err != nil {
		c.Fatal(err)
	}
}

func (c *cluster) number(query string, args ...any) (n int) {
	c.Helper()
	c.check(c.db.QueryRow(query, args...).Scan(&n))
	return n
}

func (c *cluster) status(n *node) client.Status {
	c.Helper()
	status, err := n.api.Load().Status(c.Context())
	c.check(err)
	return status
}

// member is how a node lists itself.
func (c *cluster) member(n *node) client.Node {
	c.Helper()
	members := c.status(n).Nodes
	i := slices.IndexFunc(members, func(m client.Node) bool { return m.Answered })
	if i < 0 {
		c.Fatalf("%s isn't among its own nodes: %+v", n.url, members)
	}
	return members[i]
}

// roles returns the leader and the other two.
func (c *cluster) roles() (leader *node, others []*node) {
	eventually(c, "a node leads", func() bool {
		others = slices.DeleteFunc(slices.Clone(c.nodes), func(n *node) bool {
			leads := c.member(n).Leads
			if leads {
				leader = n
			}
			return leads
		})
		return len(others) == 2
	})
	return leader, others
}

func (c *cluster) signal(n *node, signal syscall.Signal) { c.check(n.cmd.Process.Signal(signal)) }

// job is an accepted run, and the name in the paths of its effects.
type job struct{ run, name string }

func (c *cluster) newName() string { return fmt.Sprint("n", c.names.Add(1)) }

func startRun(ctx context.Context, n *node, employee, workflow, name string) (id string, err error) {
	inputs := map[string]json.RawMessage{"name": fmt.Appendf(nil, "%q", name)}
	r, err := n.api.Load().Start(ctx, client.RunRequest{Employee: employee, Workflow: workflow, Inputs: inputs, Key: name})
	return r.ID, err
}

func deliver(ctx context.Context, n *node, token, name string) (id string, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, n.api.Load().URL+"/hooks/sender/hooked", strings.NewReader(fmt.Sprintf(`{"name": %q}`, name)))
	if err != nil {
		return "", err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "Idempotency-Key": {name}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusAccepted {
		return "", fmt.Errorf("the hook answered %s", response.Status)
	}
	var reply struct{ ID string }
	err = json.NewDecoder(response.Body).Decode(&reply)
	return reply.ID, err
}

// holdOn returns a run of the holder's that is in the middle of a call on one node.
func (c *cluster) holdOn(n *node) (j job) {
	id := c.member(n).ID
	eventually(c, "the node takes a run", func() bool {
		var err error
		j.name = c.newName()
		j.run, err = startRun(c.Context(), n, "holder", "hold", j.name)
		c.check(err)
		eventually(c, "the call arrives", func() bool { return c.outside.count("/hold/"+j.name) > 0 })
		if c.number(`SELECT count(*) FROM runs WHERE id = $1 AND node = $2`, j.run, id) == 1 {
			return true
		}
		c.outside.release(j.name)
		c.await(j, "succeeded")
		return false
	})
	return j
}

func (c *cluster) await(j job, state string) {
	c.Helper()
	eventually(c, j.run+" is "+state, func() bool {
		return c.number(`SELECT count(*) FROM runs WHERE id = $1 AND state = $2`, j.run, state) == 1
	})
}

// load sends work to every node until stop, which returns what was accepted.
// A sender that gets no answer sends the same again, to the next node.
func (c *cluster) load(senders ...func(context.Context, *node, string) (string, error)) (stop func() []job) {
	var (
		sending  sync.WaitGroup
		stopping atomic.Bool
		accepted = make([][]job, len(senders))
	)
	c.Cleanup(sending.Wait)
	for i, send := range senders {
		sending.Go(func() {
			for turn, name := i, c.newName(); c.Context().Err() == nil; turn++ {
				ctx, cancel := context.WithTimeout(c.Context(), time.Second)
				id, err := send(ctx, c.nodes[turn%len(c.nodes)], name)
				if cancel(); err == nil {
					if accepted[i], name = append(accepted[i], job{id, name}), c.newName(); stopping.Load() {
						return
					}
				}
				time.Sleep(100 * time.Millisecond) // the pace of the load
			}
		})
	}
	return func() []job {
		stopping.Store(true)
		sending.Wait()
		return slices.Concat(accepted...)
	}
}
