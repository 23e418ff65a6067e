package model_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charter-controller/charter/controller/model"
	"github.com/charter-controller/charter/controller/model/modeltest"
)

// failure is what a caller can tell from an error.
type failure struct {
	says            string
	transient, full bool
	after           time.Duration
}

func fails(t *testing.T, client model.Client, want failure) model.Reply {
	t.Helper()
	reply, err := client.Ask(t.Context(), hello)
	if err == nil || !strings.Contains(err.Error(), want.says) || strings.Contains(err.Error(), "sk-ours") {
		t.Fatalf("got %v; want %q", err, want.says)
	}
	got := failure{says: want.says, full: errors.Is(err, model.ErrContextFull)}
	if transient, ok := errors.AsType[*model.Transient](err); ok {
		got.transient, got.after = true, transient.After
	}
	same(t, got, want)
	return reply
}

func TestFailures(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		for want, reply := range map[failure]modeltest.Reply{
			{says: "rate limit", transient: true, after: 7 * time.Second}: {Status: 429, RetryAfter: "7"},
			{says: "Request Timeout", transient: true}:                    {Status: 408, RetryAfter: "soon"},
			{says: "Conflict", transient: true}:                           {Status: 409},
			{says: "Bad Gateway", transient: true, after: 24 * time.Hour}: {Status: 502, RetryAfter: "1e30"},
			{says: "unavailable", transient: true}:                        {Status: 529},
			{says: "Overloaded", transient: true}:                         {Text: "Half a", Overloaded: true},
			{says: "cut off", transient: true}:                            {Calls: []model.Call{{Name: "send", Args: "{}"}}, Cut: true},
			{says: "key of the model m1 was refused"}:                     {Status: 401, Problem: "sk-ours is wrong"},
			{says: "check its name and url"}:                              {Status: 404},
			{says: "refused the request: no such field"}:                  {Problem: "no such\nfield"},
			{says: "prompt is too long", full: true}:                      {Problem: "prompt is too long: 9 tokens > 8 maximum"},
			{says: "Too Large", full: true}:                               {Status: 413},
			{says: "reply is too large"}:                                  {Text: strings.Repeat("a", 5<<20)},
		} {
			client, server := scripted(t, provider, reply)
			same(t, fails(t, client, want).Message, model.Message{})
			same(t, len(server.Requests()), 1)
		}
	})
}

func TestFailuresInServersOwnWords(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		want   failure
	}{
		{429, `{"error":{"message":"Pay up.","type":"insufficient_quota","code":"insufficient_quota"}}`, failure{says: "credit or quota"}},
		{429, `{"error":{"message":"Capped.","type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}}`, failure{says: "credit or quota"}},
		{400, `{"error":{"message":"Shorten it.","code":"context_length_exceeded"}}`, failure{says: "Shorten", full: true}},
		{400, `{"object":"error","message":"This model's maximum context length is 8 tokens.","code":400}`, failure{says: "8 tokens", full: true}},
		{400, `{"error":{"code":400,"message":"Too much.","type":"exceed_context_size_error"}}`, failure{says: "Too much", full: true}},
		{404, `{"error":"model 'm1' not found"}`, failure{says: "'m1' not found"}},
		{503, `<html>down</html>`, failure{says: "Service Unavailable", transient: true}},
		{200, "<html>a login page</html>\n\n", failure{says: "check its url"}},
		{200, "event: error\ndata: {\"error\":{\"type\":\"invalid_request_error\",\"message\":\"No.\"}}\n\n", failure{says: "refused the request: No."}},
	} {
		for _, provider := range providers {
			fails(t, inMemory(provider, func(w http.ResponseWriter, _ *http.Request) {
				w.WriteHeader(c.status)
				fmt.Fprint(w, c.body)
			}), c.want)
		}
	}
}

func TestACutStreamHasAUsageAndARefusedRequestHasNone(t *testing.T) {
	cut := modeltest.Reply{Text: strings.Repeat("abc", 500), Cut: true, Usage: &model.Usage{Input: 30, Cached: 5, Output: 400}}
	for provider, want := range map[string]model.Usage{
		model.Anthropic: {Input: 30, Cached: 5, Output: 510}, // it counts the input first
		model.OpenAI:    {Input: model.Estimate(hello), Output: 510},
	} {
		client, _ := scripted(t, provider, cut)
		same(t, fails(t, client, failure{says: "cut off", transient: true}).Usage, want)
		client, _ = scripted(t, provider, modeltest.Reply{Status: 529})
		same(t, fails(t, client, failure{says: "unavailable", transient: true}).Usage, model.Usage{})
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		_, elsewhere := scripted(t, provider, modeltest.Say("hi"))
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, elsewhere.URL(model.Anthropic)+r.URL.Path, http.StatusTemporaryRedirect)
		}))
		defer server.Close()
		fails(t, clientAt(provider, server.URL+"/v1"), failure{says: "redirects"})
		same(t, len(elsewhere.Requests()), 0)
	})
}

func TestAServerThatCantBeReached(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		client := clientAt(provider, "")
		client.HTTP = &http.Client{Transport: transport(func(*http.Request) (*http.Response, error) { return nil, errors.New("connection refused") })}
		fails(t, client, failure{says: "can't be reached: connection refused", transient: true})
		client.Key = "two\nlines"
		fails(t, client, failure{says: "a single line"})
	})
}

// pinging is a server that sends only comments, each after a pause, and then hangs.
func pinging(provider, comment string, count int, pause time.Duration) model.Client {
	client := clientAt(provider, "")
	client.HTTP = &http.Client{Transport: transport(func(r *http.Request) (*http.Response, error) {
		body, w := io.Pipe()
		go func() {
			for range count {
				time.Sleep(pause)
				fmt.Fprintf(w, ": %s\n\n", comment)
			}
			<-r.Context().Done()
			w.CloseWithError(r.Context().Err())
		}()
		return &http.Response{StatusCode: http.StatusOK, Body: body, Request: r}, nil
	})}
	return client
}

func TestAStreamIsBoundedInSilenceAndSize(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			fails(t, pinging(provider, "ping", 3, 4*time.Minute), failure{says: "nothing for 5 minutes", transient: true})
			same(t, time.Since(start), 17*time.Minute)

			fails(t, pinging(provider, strings.Repeat("x", 1<<20), 65, 0), failure{says: "too large"})

			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			_, err := pinging(provider, "", 0, 0).Ask(ctx, hello)
			same(t, err, context.DeadlineExceeded)
		})
	})
}
