package metrics_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/charter-controller/charter/controller/metrics"
)

func TestAReadingThatFailsIsCountedAndCostsNoOther(t *testing.T) {
	m := metrics.New()
	m.Read(func(metrics.Report) error { return errors.New("the disk is gone") })
	m.Read(func(report metrics.Report) error {
		report(metrics.Gauge("sound", "Read in memory."), 7)
		return nil
	})
	var second *httptest.ResponseRecorder
	for handler, i := m.Handler(), 0; i < 2; i++ {
		second = httptest.NewRecorder()
		handler.ServeHTTP(second, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	}
	for _, want := range []string{"charter_sound 7", `promhttp_metric_handler_errors_total{cause="gathering"} 1`} {
		if !strings.Contains(second.Body.String(), want) {
			t.Errorf("want %s in:\n%s", want, second.Body)
		}
	}
}
