package clock_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func (r *rig) wantMisses(reason string, want int) {
	r.Helper()
	scrape := httptest.NewRecorder()
	r.Dispatcher.Metrics.Handler().ServeHTTP(scrape, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	if line := fmt.Sprintf("charter_trigger_misses_total{reason=%q,type=\"schedule\"} %d\n", reason, want); !strings.Contains(scrape.Body.String(), line) {
		r.Fatalf("want %s in:\n%s", line, scrape.Body)
	}
}

func TestMissesAreCounted(t *testing.T) {
	inBubble(t, "hourly", hourly, func(r *rig) {
		r.EndRuns()
		r.boot(true)
		r.after(2*time.Hour, 2, "on time")
		r.wantMisses("late", 0)

		r.stop()
		time.Sleep(3 * time.Hour)
		r.boot(true)
		r.after(time.Minute, 3, "after three hours down")
		r.wantMisses("late", 1)
		r.wantMisses("skipped", 0)

		r.Paused.Store(true)
		r.after(2*time.Hour, 3, "while paused")
		r.wantMisses("skipped", 2)
	})
}
