package metrics

import "github.com/prometheus/client_golang/prometheus"

// Family is a metric whose values are read from the present state at each
// scrape, so that nothing which is gone keeps reporting.
type Family struct {
	description *prometheus.Desc
	kind        prometheus.ValueType
}

// Gauge describes a value that goes up and down.
func Gauge(name, help string, labels ...string) Family {
	return Family{prometheus.NewDesc(namespace+"_"+name, help, labels, nil), prometheus.GaugeValue}
}

// Counter describes a total that another package keeps.
func Counter(name, help string, labels ...string) Family {
	return Family{Gauge(name, help, labels...).description, prometheus.CounterValue}
}

// Report gives one value of a family, with the values of its labels.
type Report func(family Family, value float64, labels ...string)

// Read calls read at each scrape, maybe from several at once. If it fails, the
// scrape goes on without what it didn't report, and the failure is counted.
func (m *Metrics) Read(read func(Report) error) { m.registry.MustRegister(reading(read)) }

type reading func(Report) error

// Describe promises nothing, which lets one reading give several families.
func (reading) Describe(chan<- *prometheus.Desc) {}

func (read reading) Collect(out chan<- prometheus.Metric) {
	err := read(func(family Family, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(family.description, family.kind, value, labels...)
	})
	if err != nil {
		out <- prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(err), err)
	}
}
