// Package metrics holds the controller's Prometheus instruments. Every label
// takes a small, fixed set of values, and none carries a user's text: the
// number of series doesn't grow with the company.
package metrics

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Metrics is what the controller counts as it happens.
type Metrics struct {
	Reconciles      *prometheus.HistogramVec // result
	TriggerFirings  *prometheus.CounterVec   // type, result
	RunsEnded       *prometheus.CounterVec   // state
	Decisions       *prometheus.CounterVec   // verdict, mark
	UnattendedSpend prometheus.Counter
	ModelCalls      *prometheus.CounterVec // result
	ModelTokens     *prometheus.CounterVec // kind

	registry *prometheus.Registry
}

// New makes the instruments, in a registry of their own.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Namespace: "charter", Name: name, Help: help}, labels)
	}
	return &Metrics{
		registry: registry,
		Reconciles: factory.NewHistogramVec(prometheus.HistogramOpts{
			Namespace: "charter", Name: "reconcile_duration_seconds", Help: "Time from seeing a commit to its being live, held or refused.",
			Buckets: prometheus.ExponentialBuckets(0.002, 3, 9),
		}, []string{"result"}),
		TriggerFirings:  counter("trigger_firings_total", "Times that a trigger fired, by whether it started a run.", "type", "result"),
		RunsEnded:       counter("runs_ended_total", "Runs that ended, by their last state.", "state"),
		Decisions:       counter("decisions_total", "Calls that the gate decided.", "verdict", "mark"),
		UnattendedSpend: counter("unattended_spend_cents_total", "Money moved without asking.").WithLabelValues(),
		ModelCalls:      counter("model_calls_total", "Attempts to get a turn from a model.", "result"),
		ModelTokens:     counter("model_tokens_total", "Tokens, as the providers counted them.", "kind"),
	}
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

// Report gives one value of a gauge, with the values of its labels.
type Report func(value float64, labels ...string)

// Gauge adds a gauge that is read from the current state at each scrape, so
// that nothing which is gone keeps reporting.
func (m *Metrics) Gauge(name, help string, labels []string, read func(Report) error) {
	description := prometheus.NewDesc("charter_"+name, help, labels, nil)
	m.registry.MustRegister(gauge{description, read})
}

type gauge struct {
	description *prometheus.Desc
	read        func(Report) error
}

func (g gauge) Describe(out chan<- *prometheus.Desc) { out <- g.description }

func (g gauge) Collect(out chan<- prometheus.Metric) {
	err := g.read(func(value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(g.description, prometheus.GaugeValue, value, labels...)
	})
	if err != nil {
		out <- prometheus.NewInvalidMetric(g.description, err)
	}
}

// Handler serves what it can even while the database can't be read.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError, Registry: m.registry, MaxRequestsInFlight: 4})
}
