package agent_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/model"
	"github.com/charter-controller/charter/controller/model/modeltest"
)

const ample = "budget: {tokens_per_day: 1000000000}"

// BenchmarkTurn reports Charter's own time for a turn, summaries included, as one chat
// grows to 200 turns and another to 2,000. Each message takes a call and an answer.
// The two take their last 200 in alternation, so that a busy machine slows both alike.
func BenchmarkTurn(b *testing.B) {
	const measured = 200
	words := strings.Repeat("Some words of an ordinary length. ", 12)
	scripted := modeltest.Handler(func(r request) reply {
		if len(r.Tools) > 0 && len(r.Last().Results) == 0 {
			return read("note")
		}
		return say(words)
	})
	// chatOf returns a function that adds two turns to a chat on a controller of its own.
	chatOf := func(turns int) func() time.Duration {
		var serving atomic.Int64
		var conversation string
		o := newOffice(b, nil, modelAt(model.Anthropic, "http://127.0.0.1"), []files{staff("ada", ample)})
		o.wire(inMemory{http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			began := time.Now()
			scripted.ServeHTTP(w, r)
			serving.Add(int64(time.Since(began)))
		})})
		o.Write(o.Path("note"), words)
		exchange := func() time.Duration {
			began := time.Now()
			answered := must(o.Await(b.Context(), o.add(conversation, words), "", true))
			equal(b, answered.Output, words, answered.Reason)
			conversation = answered.Context
			return time.Since(began) - time.Duration(serving.Swap(0))
		}
		for range turns / 2 {
			exchange()
		}
		return exchange
	}
	var early, late time.Duration
	for b.Loop() {
		short, long := chatOf(200-measured), chatOf(2000-measured)
		for range measured / 2 {
			early, late = early+short(), late+long()
		}
	}
	b.ReportMetric(early.Seconds()*1000/float64(b.N*measured), "ms/turn-of-200")
	b.ReportMetric(late.Seconds()*1000/float64(b.N*measured), "ms/turn-of-2000")
}

// BenchmarkConversations holds 500 chats in a model call at once, on a whole controller. The
// peak is the process's, with the server's connections in it, so it means something only when this runs alone.
func BenchmarkConversations(b *testing.B) {
	const chats, employees = 500, 500 / dispatch.Conversing
	words := strings.Repeat("Some words of an ordinary length. ", 1000) // about 8,000 tokens
	var waiting atomic.Int64
	release := make(chan struct{})
	scripted := modeltest.Handler(func(request) reply { return say("Done.") })
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The server keeps no copy of a request, which would count as Charter's memory.
		_, _ = io.Copy(io.Discard, r.Body)
		r.Body = io.NopCloser(strings.NewReader(`{"model": "usual", "stream": true, "max_tokens": 9, "messages": [{"role": "user", "content": [{"type": "text", "text": "Hi."}]}]}`))
		waiting.Add(1)
		select {
		case <-release:
			scripted.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	}))
	b.Cleanup(server.Close)
	var company []files
	for i := range employees {
		company = append(company, staff(fmt.Sprint("e", i), ample))
	}
	o := newOffice(b, nil, modelAt(model.Anthropic, server.URL), company)
	o.Boot()
	for b.Loop() {
		waiting.Store(0)
		for i := range chats {
			o.tell(fmt.Sprint("e", i%employees), fmt.Sprint(i, words))
		}
		o.Until("all are in a call", func() bool { return waiting.Load() == chats })
		for range chats {
			release <- struct{}{}
		}
		o.rests()
	}
	equal(b, o.Count(`SELECT count(*) FROM runs WHERE state <> 'succeeded'`), 0)
	var usage syscall.Rusage
	o.Check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	b.ReportMetric(float64(usage.Maxrss)*1024/1e6, "peak-MB")
}
