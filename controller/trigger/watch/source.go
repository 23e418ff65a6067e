package watch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/charter-controller/charter/controller/secret"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/expr"
	"github.com/charter-controller/charter/schema/op"
)

// source is the command that a watch runs, and what it runs it on.
type source struct {
	schema.Provider
	words       []string
	event       string
	multiplexed bool
}

func sourceOf(company *schema.Company, e *schema.Employee, w *schema.Workflow, stage string) (source, error) {
	watch := w.Trigger.Watch
	if watch == nil {
		return source{}, fmt.Errorf("%s is no longer a watch", w.Name)
	}
	providers := company.WatchProviders(e.Slug, watch.Target.Name, stage)
	if len(providers) == 0 {
		return source{}, fmt.Errorf("nothing that provides %s is connected", watch.Target.Name)
	}
	declared := providers[0].Plugin.Events[watch.Event]
	// Split first and filled second, so that an input's value stays one word.
	words, err := op.SplitWords(cmp.Or(watch.Command, declared.Command))
	for i, word := range words {
		words[i], _ = expr.FillInputs(word, e.Input) // an unset input leaves the workflow degraded
	}
	return source{providers[0], words, watch.Event, declared.Multiplexed}, err
}

// Digest is the same for two watches that run the same program in the same way.
func Digest(company *schema.Company, e *schema.Employee, w *schema.Workflow, stage string) schema.Digest {
	s, err := sourceOf(company, e, w, stage)
	if err != nil {
		return w.Trigger.Digest
	}
	parts := []string{w.Trigger.Digest.String(), s.Plugin.Digest.String(), s.Name(), s.stream()}
	if s.Connection != nil {
		parts = append(parts, s.Connection.Digest.String())
	}
	return schema.DigestOf(parts...)
}

// account names where a line's id is unique. For a plugin that has no accounts, that is its command.
func (s source) account() string {
	if s.Connection == nil {
		return schema.DigestOf(append([]string{s.Plugin.Slug}, s.words...)...).String()
	}
	return schema.DigestOf(s.Plugin.Slug, cmp.Or(strings.ToLower(s.Connection.Account), s.Connection.Name)).String()
}

// stream is the same for watches that are given the same lines.
func (s source) stream() string {
	return schema.DigestOf(append([]string{s.account(), s.event}, s.words...)...).String()
}

// credentials changes when the value of one of the connection's secrets does.
func (s source) credentials(secrets *secret.Store, in reconcile.Version) (schema.Digest, error) {
	if s.Connection == nil {
		return schema.Digest{}, nil
	}
	var values []string
	for _, name := range slices.Sorted(maps.Keys(s.Connection.Secrets)) {
		value, err := secrets.Get(in.Revision, s.Connection.Secrets[name])
		if err != nil {
			return schema.Digest{}, fmt.Errorf("connection %s: %w", s.Name(), err)
		}
		values = append(values, value)
	}
	return schema.DigestOf(values...), nil
}
