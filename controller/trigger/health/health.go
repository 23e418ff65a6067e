// Package health holds how one trigger is doing, and how long it waits before
// it tries again. It fires nothing.
package health

import (
	"cmp"
	"log/slog"
	"sync"
	"time"

	"github.com/charter-controller/charter/controller/secret"
)

// Report is a trigger's health at one moment. A healthy trigger can have a
// Problem too: something that it left out, and went on from.
type Report struct {
	Healthy bool      `json:"healthy"`
	Problem string    `json:"problem,omitempty"`
	Next    time.Time `json:"next,omitzero"` // when a clock is due, or a dead watcher is restarted
	Last    time.Time `json:"last,omitzero"` // when it last fired, since the controller started
}

// Status is written by a trigger's worker, and read by anyone. It starts
// healthy, and logs only a change and a recovery.
type Status struct {
	Employee, Workflow string
	Log                *slog.Logger
	Secrets            *secret.Store

	mu            sync.Mutex
	failure, lack string
	note          string
	next, last    time.Time
	tally         *Tally
}

// Name is "employee/workflow".
func (s *Status) Name() string { return s.Employee + "/" + s.Workflow }

// Health returns the present report.
func (s *Status) Health() Report {
	s.mu.Lock()
	defer s.mu.Unlock()
	report := Report{Healthy: s.problem() == "", Problem: s.problem(), Next: s.next, Last: s.last}
	if report.Healthy {
		report.Problem = s.note
	}
	return report
}

func (s *Status) problem() string { return cmp.Or(s.lack, s.failure) }

// Set makes the trigger unhealthy for a cause, or healthy for nil.
func (s *Status) Set(cause error) { s.set(&s.failure, cause) }

// Lack is Set for something that the trigger needs and doesn't have. Only Lack(nil) ends it.
func (s *Status) Lack(cause error) { s.set(&s.lack, cause) }

func (s *Status) set(field *string, cause error) {
	var text string
	if cause != nil {
		text = s.Secrets.MaskText(cause.Error())
	}
	s.mu.Lock()
	before := s.problem()
	*field = text
	now := s.problem()
	s.tally.note(before == "", now == "")
	s.mu.Unlock()
	if now != before && now != "" {
		s.Log.Warn("a trigger is unhealthy", "employee", s.Employee, "workflow", s.Workflow, "problem", now)
	} else if now != before {
		s.Log.Info("a trigger has recovered", "employee", s.Employee, "workflow", s.Workflow)
	}
}

// Note sets what is reported while the trigger is healthy.
func (s *Status) Note(text string) {
	text = s.Secrets.MaskText(text)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.note = text
}

// Fired records a firing, which also shows that the trigger works.
func (s *Status) Fired(at time.Time) {
	s.mu.Lock()
	s.last = at.UTC()
	s.mu.Unlock()
	s.Set(nil)
}

// Due records the next firing.
func (s *Status) Due(at time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.next = at
}
