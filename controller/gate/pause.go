package gate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/charter-controller/charter/controller/journal"
	"github.com/charter-controller/charter/controller/store"
)

// Everyone is the employee of a pause on the whole company.
const Everyone = "*"

// WaitingPaused is the reason of a run that waits for its employee to be resumed.
const WaitingPaused = "its employee is paused"

// Pause stops an employee, or everyone, without git.
type Pause struct {
	Employee string     `json:"employee"`
	By       string     `json:"by"`
	Since    store.Time `json:"since"`

	unsaved bool // it holds on this node, and the store doesn't have it
}

// Pauses holds the pauses in force. They are stored, so a restart lifts none.
type Pauses struct {
	mu         sync.RWMutex
	byEmployee map[string]Pause
}

// LoadPauses reads the stored pauses.
func LoadPauses(ctx context.Context, from store.Reader) (*Pauses, error) {
	ps := &Pauses{byEmployee: map[string]Pause{}}
	return ps, ps.Reload(ctx, from)
}

// Reload takes in what other nodes have paused and resumed.
func (ps *Pauses) Reload(ctx context.Context, from store.Reader) error {
	stored, err := store.All(ctx, from, func(p *Pause) []any { return []any{&p.Employee, &p.By, &p.Since} }, `SELECT employee, person, paused_at FROM pauses`)
	if err != nil {
		return err
	}
	ps.change(func(all map[string]Pause) {
		maps.DeleteFunc(all, func(_ string, p Pause) bool { return !p.unsaved })
		for _, p := range stored {
			all[p.Employee] = p
		}
	})
	return nil
}

// Reason says why an employee is paused, or nothing if it isn't.
func (ps *Pauses) Reason(employee string) string {
	ps.mu.RLock()
	defer ps.mu.RUnlock()
	if p, ok := ps.byEmployee[Everyone]; ok {
		return fmt.Sprintf("%s paused the company", p.By)
	} else if p, ok := ps.byEmployee[employee]; ok {
		return fmt.Sprintf("%s paused %s", p.By, employee)
	}
	return ""
}

// All returns the pauses by employee.
func (ps *Pauses) All() []Pause {
	ps.mu.RLock()
	defer ps.mu.RUnlock()
	return slices.SortedFunc(maps.Values(ps.byEmployee), func(a, b Pause) int { return strings.Compare(a.Employee, b.Employee) })
}

func (ps *Pauses) change(do func(map[string]Pause)) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	do(ps.byEmployee)
}

// Pause takes hold before it is stored, so that it holds even if the disk is full.
func (g *Gate) Pause(ctx context.Context, employee, person string) error {
	p := Pause{Employee: employee, By: person, Since: store.Now()}
	hold := func(unsaved bool) {
		g.Pauses.change(func(all map[string]Pause) { p.unsaved = unsaved; all[employee] = p })
	}
	hold(true)
	return g.DB.Update(context.WithoutCancel(ctx), func(tx *store.Tx) error {
		tx.After(func() { hold(false) })
		if err := tx.Announce(); err != nil {
			return err
		}
		return p.save(tx, journal.Entry{Commit: g.Current().Live.Commit})
	})
}

func (p Pause) save(tx *store.Tx, entry journal.Entry) error {
	if _, err := tx.Exec(`INSERT INTO pauses (employee, person, paused_at) VALUES ($1, $2, $3)
		ON CONFLICT (employee) DO UPDATE SET person = $2, paused_at = $3`, p.Employee, p.By, p.Since); err != nil {
		return err
	}
	entry.Event, entry.Employee, entry.Person = journal.Paused, p.Employee, p.By
	return journal.Append(tx, entry)
}

// Resume lifts one pause, and wakes the runs that waited for that. Resuming
// everyone leaves the pauses on single employees as they are.
func (g *Gate) Resume(ctx context.Context, employee, person string) error {
	return g.DB.Update(ctx, func(tx *store.Tx) error {
		tx.After(func() { g.Pauses.change(func(all map[string]Pause) { delete(all, employee) }) })
		if _, err := tx.Exec(`DELETE FROM pauses WHERE employee = $1`, employee); err != nil {
			return err
		}
		if employee == Everyone {
			if err := settleDoubt(tx); err != nil {
				return err
			}
		}
		if err := journal.Append(tx, journal.Entry{Event: journal.Resumed, Employee: employee, Person: person, Commit: g.Current().Live.Commit}); err != nil {
			return err
		}
		return errors.Join(tx.Announce(), g.Runs.SignalAll(tx, WaitingPaused))
	})
}
