package agent_test

import (
	"fmt"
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

// BenchmarkTurn reports Charter's own time for each of the last 200 turns of a
// chat, in which each message takes a call and an answer. Summaries are counted in.
func BenchmarkTurn(b *testing.B) {
	const measured = 200
	words := strings.Repeat("Some words of an ordinary length. ", 12)
	scripted := modeltest.Handler(func(r request) reply {
		if len(r.Tools) > 0 && len(r.Last().Results) == 0 {
			return read("note")
		}
		return say(words)
	})
	for _, turns := range []int{200, 2000} {
		b.Run(fmt.Sprint("turns=", turns), func(b *testing.B) {
			var serving atomic.Int64
			o := newOffice(b, nil, modelAt(model.Anthropic, "http://127.0.0.1"), []files{staff("ada", ample)})
			o.wire(inMemory{http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				began := time.Now()
				scripted.ServeHTTP(w, r)
				serving.Add(int64(time.Since(began)))
			})})
			o.write(o.path("note"), words)
			var own time.Duration
			for b.Loop() {
				var conversation string
				for turn := 0; turn < turns; turn += 2 {
					serving.Store(0)
					began := time.Now()
					answered := must(o.Await(b.Context(), o.add(conversation, words), "", true))
					if turn >= turns-measured {
						own += time.Since(began) - time.Duration(serving.Load())
					}
					equal(b, answered.Output, words, answered.Reason)
					conversation = answered.Context
				}
			}
			b.ReportMetric(own.Seconds()*1000/float64(b.N*measured), "ms/turn")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// BenchmarkConversations holds 500 chats in a model call at once, on a whole controller. The
// peak is the process's, with the scripted server in it, so it means something only when this runs alone.
func BenchmarkConversations(b *testing.B) {
	const chats, employees = 500, 500 / dispatch.Conversing
	words := strings.Repeat("Some words of an ordinary length. ", 1000) // about 8,000 tokens
	var waiting atomic.Int64
	release := make(chan struct{})
	server := httptest.NewServer(modeltest.Handler(func(r request) reply {
		gone := r.Context.Done()
		waiting.Add(1)
		select {
		case <-release:
		case <-gone:
		}
		return say("Done.")
	}))
	b.Cleanup(server.Close)
	var company []files
	for i := range employees {
		company = append(company, staff(fmt.Sprint("e", i), ample))
	}
	o := newOffice(b, nil, modelAt(model.Anthropic, server.URL), company)
	o.start()
	for b.Loop() {
		waiting.Store(0)
		for i := range chats {
			o.tell(fmt.Sprint("e", i%employees), fmt.Sprint(i, words))
		}
		o.until("all are in a call", func() bool { return waiting.Load() == chats })
		for range chats {
			release <- struct{}{}
		}
		o.rests()
	}
	equal(b, o.count(`SELECT count(*) FROM runs WHERE state <> 'succeeded'`), 0)
	var usage syscall.Rusage
	o.check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	b.ReportMetric(float64(usage.Maxrss)*1024/1e6, "peak-MB")
}
