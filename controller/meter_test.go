package controller

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestDeliveriesInFlightShareOneBudget(t *testing.T) {
	m := &meter{most: 10}
	post := func(body string, whileHeld func()) int {
		recorder := httptest.NewRecorder()
		m.guard(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if _, err := io.ReadAll(r.Body); err != nil {
				w.WriteHeader(http.StatusBadRequest)
			}
			whileHeld()
		})).ServeHTTP(recorder, httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body)))
		return recorder.Code
	}
	var second int
	first := post("0123456789", func() { second = post("x", func() {}) })
	if third := post("x", func() {}); first != http.StatusOK || second != http.StatusServiceUnavailable || third != http.StatusOK {
		t.Errorf("a full budget, one beside it, and one after it: %d, %d, %d", first, second, third)
	}
	if flood := post(strings.Repeat("x", 21), func() {}); flood != http.StatusBadRequest || m.held.Load() != 0 {
		t.Errorf("a flood: %d, with %d bytes still held", flood, m.held.Load())
	}
}
