package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/charter-controller/charter/controller/client"
)

// slowService counts effects, and answers none until it is let go.
type slowService struct {
	*tally
	url   string
	letGo func()
}

func newSlowService(t *testing.T) slowService {
	effects, open := &tally{times: map[string]int{}}, make(chan struct{})
	outside := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		effects.ServeHTTP(w, r)
		<-open
	}))
	s := slowService{effects, outside.URL, sync.OnceFunc(func() { close(open) })}
	t.Cleanup(func() { s.letGo(); outside.Close() })
	return s
}

func (s slowService) sent(n int) int {
	times, _ := s.of(fmt.Sprint("/send/", n))
	return times
}

func (p *person) send(n int) client.Run {
	p.t.Helper()
	return ask[client.Run](p, "run", "clerk", "send", "--input", fmt.Sprint("n=", n))
}

// outlast has a fault strike while one run is in its call, and another in line.
func (s *server) outlast(outside slowService, why string, strike, mend func()) {
	dana, t := s.owner, s.owner.t
	dana.send(1)
	dana.send(2)
	eventually(t, "the first call is made", func() bool { return outside.sent(1) == 1 })
	strike()
	outside.letGo()
	eventually(t, "the probe says why", func() bool {
		status, reply := s.request("GET", "/readyz", "", "")
		return status == http.StatusServiceUnavailable && strings.Contains(reply, why)
	})
	_, status, _ := dana.try("charter", "status")
	contains(t, status, why)
	contains(t, dana.exits(1, "charter", "run", "clerk", "send", "--input", "n=3"), why)
	if outside.sent(2) != 0 {
		t.Fatal("a call was made that couldn't be put on record")
	}

	mend()
	eventually(t, "it is ready again", func() bool { status, _ := s.request("GET", "/readyz", "", ""); return status == http.StatusOK })
	eventually(t, "the second call is made", func() bool { return outside.sent(2) == 1 })
	for _, r := range dana.awaitRuns("send", 2) {
		if r.State != "succeeded" {
			t.Fatalf("%+v", r)
		}
	}
	if items := ask[[]client.Item](dana, "inbox"); len(items) > 0 || outside.sent(1) != 1 || outside.sent(2) != 1 || outside.sent(3) != 0 {
		t.Fatalf("the effects are %v, and the inbox has %+v", outside.times, items)
	}
	if proof, err := dana.api().Verify(t.Context(), ""); err != nil || proof.Problem != "" || ask[client.Status](dana, "status").Problem != "" {
		t.Fatalf("%+v, %v", proof, err)
	}
}
