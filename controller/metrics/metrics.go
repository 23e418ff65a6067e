// Package metrics holds the controller's Prometheus instruments. Every label
// takes a small, fixed set of values, and none carries a user's text: the
// number of series doesn't grow with the company.
package metrics

import (
	"net/http"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const namespace = "charter"

// Metrics is what the controller counts as it happens.
type Metrics struct {
	Reconciles      *prometheus.HistogramVec // result
	TriggerFirings  *prometheus.CounterVec   // type, result
	TriggerMisses   *prometheus.CounterVec   // type, reason
	RunsEnded       *prometheus.CounterVec   // state
	RunDurations    *prometheus.HistogramVec // kind
	Decisions       *prometheus.CounterVec   // verdict, mark
	UnattendedSpend prometheus.Counter
	ModelCalls      *prometheus.CounterVec // result
	ModelTokens     *prometheus.CounterVec // kind
	BudgetRefusals  prometheus.Counter

	registry *prometheus.Registry
}

// New makes the instruments, in a registry of their own. Every series is there
// from the start, at 0, since rate() can't see the event that creates one.
func New() *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	promauto.With(m.registry).NewGauge(prometheus.GaugeOpts{
		Namespace: namespace, Name: "build_info", Help: "The version of Charter, and of the Go that built it.",
		ConstLabels: prometheus.Labels{"version": Version(), "goversion": runtime.Version()},
	}).Set(1)

	m.Reconciles = m.histogram("reconcile_duration_seconds", "Time from seeing a commit to its being live, held or refused.",
		[]float64{0.005, 0.02, 0.05, 0.2, 0.5, 2, 5, 20, 60}, label{"result", []string{"live", "held", "invalid", "error"}})
	m.TriggerFirings = m.counter("trigger_firings_total", "Times that a trigger fired, by whether it started a run.",
		label{"type", []string{"schedule", "heartbeat", "event", "watch", "folder", "webhook", "manual"}}, label{"result", []string{"started", "duplicate", "refused"}})
	m.TriggerMisses = m.counter("trigger_misses_total", "Times that a clock's tick was skipped, or came so late that it stood for several.",
		label{"type", []string{"schedule", "heartbeat"}}, label{"reason", []string{"skipped", "late"}})
	m.RunsEnded = m.counter("runs_ended_total", "Runs that ended, by their last state.", label{"state", []string{"succeeded", "stopped", "failed", "cancelled"}})
	m.RunDurations = m.histogram("run_duration_seconds", "Time from a run's being accepted to its end, with all that it waited for.",
		[]float64{0.05, 0.25, 1, 5, 30, 120, 600, 3600, 86400}, label{"kind", []string{"workflow", "chat", "message", "helper", "call"}})
	m.Decisions = m.counter("decisions_total", "Calls that the gate decided.",
		label{"verdict", []string{"allow", "ask", "deny"}}, label{"mark", []string{"read", "change", "gated", "critical"}})
	m.UnattendedSpend = m.counter("unattended_spend_cents_total", "Money moved without asking.").WithLabelValues()
	m.ModelCalls = m.counter("model_calls_total", "Attempts to get a turn from a model.", label{"result", []string{"answered", "failed"}})
	m.ModelTokens = m.counter("model_tokens_total", "Tokens, as the providers counted them.", label{"kind", []string{"input", "cached", "output"}})
	m.BudgetRefusals = m.counter("budget_refusals_total", "Turns that a model wasn't asked for, because a token budget had no room.").WithLabelValues()
	return m
}

// Version is that of the running program.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// label is a name, and every value that it takes.
type label struct {
	name   string
	values []string
}

func (m *Metrics) counter(name, help string, labels ...label) *prometheus.CounterVec {
	var names []string
	series := [][]string{nil}
	for _, l := range labels {
		var longer [][]string
		for _, values := range series {
			for _, value := range l.values {
				longer = append(longer, append(slices.Clip(values), value))
			}
		}
		names, series = append(names, l.name), longer
	}
	counter := promauto.With(m.registry).NewCounterVec(prometheus.CounterOpts{Namespace: namespace, Name: name, Help: help}, names)
	for _, values := range series {
		counter.WithLabelValues(values...)
	}
	return counter
}

func (m *Metrics) histogram(name, help string, buckets []float64, by label) *prometheus.HistogramVec {
	histogram := promauto.With(m.registry).NewHistogramVec(prometheus.HistogramOpts{Namespace: namespace, Name: name, Help: help, Buckets: buckets}, []string{by.name})
	for _, value := range by.values {
		histogram.WithLabelValues(value)
	}
	return histogram
}

// CountTokens notes one attempt at a model's turn.
func (m *Metrics) CountTokens(input, cached, output int64, answered bool) {
	for kind, tokens := range map[string]int64{"input": input, "cached": cached, "output": output} {
		m.ModelTokens.WithLabelValues(kind).Add(float64(max(tokens, 0)))
	}
	result := "failed"
	if answered {
		result = "answered"
	}
	m.ModelCalls.WithLabelValues(result).Inc()
}

// Handler serves what it can even while the database can't be read.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError, Registry: m.registry, MaxRequestsInFlight: 4})
}
