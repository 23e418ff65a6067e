package store

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

// Topic is a kind of news for the other nodes. News only hastens what the rows
// already say, so a node that misses some is late and never wrong.
type Topic string

type topics struct {
	mu       sync.RWMutex
	handlers map[Topic][]func(key string)
}

// Hear calls handle with the key of each piece of news from another node, and
// with an empty key when some may have been missed. It must not block.
func (db *DB) Hear(topic Topic, handle func(key string)) {
	if db.cluster == nil {
		return
	}
	t := &db.cluster.topics
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.handlers == nil {
		t.handlers = map[Topic][]func(string){}
	}
	t.handlers[topic] = append(t.handlers[topic], handle)
}

// deliver takes no topic to mean all.
func (t *topics) deliver(topic Topic, key string) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	for heard, handlers := range t.handlers {
		for i := 0; i < len(handlers) && (topic == "" || topic == heard); i++ {
			handlers[i](key)
		}
	}
}

// Tell sends news to the other nodes, if the change commits. A key that isn't one short line is heard as an empty one.
func (tx *Tx) Tell(topic Topic, key string) {
	if tx.commit.alone {
		return
	} else if len(key) > maxKey || strings.Contains(key, "\n") || key != Text(key) {
		key = ""
	}
	tx.news = append(tx.news, string(topic)+" "+key)
}

// Together these are under PostgreSQL's 8000 bytes.
const maxPayload, maxKey = 7000, 900

const channel = `'charter_' || md5(current_schema())`

// sendNews puts all of a commit's news in as few notifications as it fits in, each led by the sender.
// A node that joins meanwhile misses nothing: it takes a turn at writing before it reads.
func (c *commit) sendNews(batch []*update) {
	var news []string
	for _, u := range batch {
		if u.err == nil {
			news = append(news, u.news...)
		}
	}
	slices.Sort(news)
	for news = slices.Compact(news); len(news) > 0; {
		payload := c.db.Node
		for ; len(news) > 0 && len(payload) < maxPayload; news = news[1:] {
			payload += "\n" + news[0]
		}
		c.write(`SELECT pg_notify(`+channel+`, $1)`, payload)
	}
}

func (db *DB) listen(ctx context.Context) {
	for {
		_ = db.relayNews(ctx) // the heartbeat and the writes report an outage
		select {
		case <-time.After(heartbeat):
		case <-ctx.Done():
			return
		}
	}
}

func (db *DB) relayNews(ctx context.Context) error {
	conn, err := pgx.ConnectConfig(ctx, db.cluster.config)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	var name string
	if err := conn.QueryRow(ctx, `SELECT `+channel).Scan(&name); err != nil {
		return err
	} else if _, err := conn.Exec(ctx, `LISTEN `+pgx.Identifier{name}.Sanitize()); err != nil {
		return err
	}
	db.cluster.topics.deliver("", "")
	for {
		notification, err := conn.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		sender, news, _ := strings.Cut(notification.Payload, "\n")
		for line := range strings.SplitSeq(news, "\n") {
			if topic, key, _ := strings.Cut(line, " "); sender != db.Node && topic != "" {
				db.cluster.topics.deliver(Topic(topic), key)
			}
		}
	}
}
