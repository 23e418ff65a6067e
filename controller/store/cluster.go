package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	heartbeat = time.Second
	// Lease is how long a node may be silent before the others put it out and take its work.
	Lease = 9 * time.Second
)

// ErrEvicted means that this node was silent for too long, and the others have taken its work.
// It can write nothing more, and must start again as a new one.
var ErrEvicted = errors.New("this node was put out of the cluster")

// cluster is what a node keeps of the others. On SQLite there are none, and each method here does what that implies.
type cluster struct {
	config  *pgx.ConnConfig
	evicted chan struct{}
	evict   func()
	stop    context.CancelFunc
	workers sync.WaitGroup
	// renewed is from before the last heartbeat that was taken, on this machine's monotonic clock.
	renewed atomic.Pointer[time.Time]

	topics topics
	epochs epochs
}

func newCluster(config *pgx.ConnConfig) *cluster {
	c := &cluster{config: config, evicted: make(chan struct{})}
	c.epochs.turn, c.epochs.reload = make(chan struct{}, 1), func(context.Context) error { return nil }
	c.evict = sync.OnceFunc(func() { close(c.evicted) })
	return c
}

// join lists the node. The last process that had this state folder can't still
// be at work, since this one has its lock, so that one needn't be waited out.
func (db *DB) join(ctx context.Context) error {
	former, err := io.ReadAll(db.lock)
	if err != nil {
		return err
	}
	host, _ := os.Hostname() // it is only shown
	began := time.Now()
	if _, err := db.readers.ExecContext(ctx, `INSERT INTO nodes (id, host, seen_at) VALUES ($1, $2, now())`, db.Node, host); err != nil {
		return err
	} else if _, err := db.lock.WriteAt([]byte(db.Node), 0); err != nil {
		return err
	}
	c := db.cluster
	c.renewed.Store(&began)
	background, stop := context.WithCancel(context.Background())
	c.stop = stop
	c.workers.Go(func() { db.beat(background) })
	c.workers.Go(func() { db.listen(background) })
	return db.putOut(ctx, `id = $1`, string(former))
}

// forgottenAfter is how long a cluster must have been down for a node to start it with other settings.
const forgottenAfter = time.Minute

// Agree fails unless the other nodes serve what this one does, as a person would describe it.
func (db *DB) Agree(ctx context.Context, serves string) error {
	if db.cluster == nil {
		return nil
	} else if err := db.putOut(ctx, isSilent+` AND serves NOT IN ('', $2)`, forgottenAfter.Milliseconds(), serves); err != nil {
		return err
	}
	return db.Update(ctx, func(tx *Tx) error {
		others, err := All(ctx, tx, Column[string], `SELECT serves FROM nodes WHERE serves NOT IN ('', $1)`, serves)
		if len(others) > 0 {
			return fmt.Errorf("the other nodes serve %s, and this one would serve %s; to change that, stop them all first", others[0], serves)
		} else if err == nil {
			_, err = tx.Exec(`UPDATE nodes SET serves = $2 WHERE id = $1`, db.Node, serves)
		}
		return err
	})
}

// leave lets the others take over at once.
func (db *DB) leave() {
	if db.cluster == nil || db.cluster.stop == nil {
		return
	}
	db.cluster.stop()
	db.cluster.workers.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), maxStall)
	defer cancel()
	_ = db.putOut(ctx, `id = $1`, db.Node) // failing that, its lease runs out
}

// TopicLeft is told, on every node, when one has left or been put out.
const TopicLeft Topic = "left"

// putOut takes its turn at writing like any change. So whatever the node wrote came before, and nothing can come after.
func (db *DB) putOut(ctx context.Context, condition string, args ...any) error {
	return db.Update(ctx, func(tx *Tx) error {
		gone, err := tx.Exec(`DELETE FROM nodes WHERE `+condition, args...)
		if gone > 0 {
			tx.Tell(TopicLeft, "")
			tx.After(func() { db.cluster.topics.deliver(TopicLeft, "") })
		}
		return err
	})
}

// beat renews the node's lease, and puts out those whose own has run out. All go by the database's clock.
func (db *DB) beat(ctx context.Context) {
	c := db.cluster
	var judging atomic.Bool
	for connected := time.Now(); ; {
		select {
		case <-time.After(heartbeat):
		case <-ctx.Done():
			return
		}
		began := time.Now()
		silent, err := db.renew(ctx)
		// After an outage everyone looks silent. They get as long to return as they would have had.
		if err != nil || began.Sub(*c.renewed.Load()) > Lease/2 {
			connected = time.Now()
		}
		if errors.Is(err, sql.ErrNoRows) {
			c.evict()
			return
		} else if err != nil {
			continue
		}
		db.endStalled(ctx)
		if c.renewed.Store(&began); silent && time.Since(connected) > Lease && judging.CompareAndSwap(false, true) {
			c.workers.Go(func() { // beside the heartbeat, since it may wait for a stalled writer
				defer judging.Store(false)
				_ = db.putOut(ctx, isSilent, Lease.Milliseconds()) // the next beat tries again
			})
		}
	}
}

// endStalled closes the connection of a node that fell silent between the statements
// of a batch. It has the turn to write, and none of PostgreSQL's timeouts runs there.
func (db *DB) endStalled(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, heartbeat)
	defer cancel()
	// The next beat tries again.
	_, _ = db.readers.ExecContext(ctx, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
		WHERE application_name = current_setting('application_name') AND usename = current_user AND datname = current_database()
		AND state = 'active' AND wait_event = 'ClientRead' AND query_start < clock_timestamp() - $1 * interval '1 millisecond'`, maxStall.Milliseconds())
}

const isSilent = `seen_at < clock_timestamp() - $1 * interval '1 millisecond'`

func (db *DB) renew(ctx context.Context) (othersSilent bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, maxStall)
	defer cancel()
	err = db.readers.QueryRowContext(ctx, `UPDATE nodes SET seen_at = clock_timestamp() WHERE id = $2
		RETURNING EXISTS (SELECT 1 FROM nodes WHERE id <> $2 AND `+isSilent+`)`, Lease.Milliseconds(), db.Node).Scan(&othersSilent)
	return othersSilent, err
}

// enter waits for the turn to write, and reads the epoch. A node that has been put out gets no further.
func (c *commit) enter() {
	db := c.db
	if c.alone = true; db.cluster == nil {
		return
	}
	c.write(`SELECT pg_advisory_xact_lock(` + writeLock + `)`)
	c.read(func(row row) error {
		err := row.Scan(&c.epoch, &c.alone)
		if errors.Is(err, sql.ErrNoRows) {
			db.cluster.evict()
			return ErrEvicted
		}
		return err
	}, `SELECT epoch, NOT EXISTS (SELECT 1 FROM nodes WHERE id <> $1) FROM cluster, nodes WHERE id = $1`, db.Node)
}

// Evicted is closed once the node knows that it has been put out.
func (db *DB) Evicted() <-chan struct{} {
	if db.cluster == nil {
		return nil
	}
	return db.cluster.evicted
}

// CheckLease is for the moment before an effect: a node that has been stopped
// since it stored its intent may no longer be the one to act on it.
func (db *DB) CheckLease(ctx context.Context) error {
	if db.cluster == nil || time.Since(*db.cluster.renewed.Load()) < Lease/2 {
		return nil
	}
	_, err := db.renew(ctx)
	if errors.Is(err, sql.ErrNoRows) {
		return ErrEvicted
	}
	return err
}

// Member is one node of the cluster.
type Member struct {
	ID, Host string
	Leads    bool
}

// Members lists the nodes, or nothing on SQLite.
func (db *DB) Members(ctx context.Context) ([]Member, error) {
	if db.cluster == nil {
		return nil, nil
	}
	return All(ctx, db, func(m *Member) []any { return []any{&m.ID, &m.Host, &m.Leads} },
		`SELECT id, host, EXISTS (SELECT 1 FROM leases WHERE node = id AND name = $1) FROM nodes ORDER BY host, id`, LeaseLead)
}

// IsGone is a condition on a column that names a node: that the node is no longer at work. Its $1 is DB.Node.
func (db *DB) IsGone(column string) string {
	if db.cluster == nil {
		return column + ` NOT IN ('', $1)`
	}
	return column + ` NOT IN ('', $1) AND ` + column + ` NOT IN (SELECT id FROM nodes)`
}
