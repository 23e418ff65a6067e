// Package notify tells people what waits for them, reminds them, and lets asks
// expire. It works from the inbox and a mark for each person and channel, so a
// crash or an outage delays a message and never loses one.
//
// A notification never holds a link or a token that decides anything. The one
// mail that does is the link to sign in, which is sent only when it is asked for.
package notify

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/gate"
	"github.com/charter-controller/charter/controller/inbox"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/schema"
)

const (
	// tick also gathers what arrives together into one message.
	tick     = time.Second
	maxItems = 10 // shown in one message; the rest are counted
	// The pause after a message doubles while there is always more to tell, or sending fails.
	maxPause = 15 * time.Minute
)

// Notifier watches over the inbox.
type Notifier struct {
	DB         *store.DB
	Gate       *gate.Gate
	Dispatcher *dispatch.Dispatcher
	Current    func() *reconcile.State
	Log        *slog.Logger
	Console    string // its public address, if the operator gave one

	conditions conditions
	lines      map[address]*line
	problem    atomic.Pointer[string]
}

// address is one person on one channel.
type address struct {
	person  string
	channel schema.Channel
}

// line is how telling one address is going.
type line struct {
	seq     int64 // the last item that was told
	toldAt  store.Time
	pause   time.Duration
	quiet   time.Time // until when nothing more is sent
	looked  time.Time // for old items, which reads all that wait
	failure error
}

// Run works until ctx ends.
func (n *Notifier) Run(ctx context.Context) {
	for {
		var problem string
		if err := n.Step(ctx, time.Now()); err != nil && ctx.Err() == nil {
			problem = n.Gate.Secrets.MaskText(err.Error())
		}
		if problem != n.Problem() && problem != "" {
			n.Log.Warn("people can't be told", "error", problem)
		}
		n.problem.Store(&problem)
		select {
		case <-time.After(tick):
		case <-ctx.Done():
			return
		}
	}
}

// Problem is why someone couldn't be told, if that is so.
func (n *Notifier) Problem() string {
	if problem := n.problem.Load(); problem != nil {
		return *problem
	}
	return ""
}

// Adopt makes the problem of the node that does the telling this one's.
func (n *Notifier) Adopt(problem string) { n.problem.Store(&problem) }

// Step does all that is due at an instant. One address that fails holds up no other for long.
func (n *Notifier) Step(ctx context.Context, now time.Time) error {
	state := n.Current()
	err := errors.Join(n.Gate.ExpireAsks(ctx, now), n.raiseConditions(ctx, state, now))
	company := state.Live.Company
	for _, person := range company.People {
		if person.Role < schema.RoleApprover {
			continue
		}
		for _, channel := range company.Channels(person, now) {
			if failure := n.tell(ctx, state.Live, person, channel, now); failure != nil {
				err = errors.Join(err, fmt.Errorf("%s by %s: %w", person.Name, channel, failure))
			}
		}
	}
	return err
}

func (n *Notifier) tell(ctx context.Context, live reconcile.Version, person *schema.Person, channel schema.Channel, now time.Time) error {
	to := address{person.Name, channel}
	l, err := n.line(ctx, to)
	if err != nil {
		return err
	} else if now.Before(l.quiet) {
		return l.failure
	}
	m := message{company: live.Company.Name, person: person}
	if n.Console != "" {
		m.inbox = n.Console + "/inbox"
	}
	owner, remindAfter := person.Role == schema.RoleOwner, live.Company.Asks.RemindAfter
	m.News, err = inbox.NewsFor(ctx, n.DB, owner, l.seq, now, maxItems)
	if m.reminder = err == nil && m.Count == 0 && now.Sub(l.toldAt.Time) >= remindAfter && now.Sub(l.looked) >= remindAfter/100; m.reminder {
		l.looked = now
		m.News, err = inbox.NewsFor(ctx, n.DB, owner, 0, now.Add(-remindAfter), maxItems)
	}
	if err != nil || m.Count == 0 {
		l.pause, l.failure = 0, nil
		return err
	}
	l.quiet, l.pause = now.Add(l.pause), min(max(2*l.pause, 2*tick), maxPause)
	if l.failure = n.send(ctx, live, channel, &m); l.failure != nil {
		return l.failure
	}
	if l.seq = max(l.seq, m.Last); m.reminder || l.toldAt.IsZero() { // news doesn't put off the reminder of older items
		l.toldAt.Time = now
	}
	return n.DB.Update(ctx, func(tx *store.Tx) error {
		_, err := tx.Exec(`INSERT INTO told (person, channel, seq, told_at) VALUES ($1, $2, $3, $4)
			ON CONFLICT (person, channel) DO UPDATE SET seq = $3, told_at = $4`, to.person, to.channel, l.seq, l.toldAt)
		return err
	})
}

func (n *Notifier) line(ctx context.Context, to address) (*line, error) {
	if n.lines[to] == nil {
		stored, err := store.All(ctx, n.DB, func(l *line) []any { return []any{&l.seq, &l.toldAt} },
			`SELECT seq, told_at FROM told WHERE person = $1 AND channel = $2`, to.person, to.channel)
		if err != nil {
			return nil, err
		}
		if n.lines == nil {
			n.lines = map[address]*line{}
		}
		n.lines[to] = &append(stored, line{})[0]
	}
	return n.lines[to], nil
}
