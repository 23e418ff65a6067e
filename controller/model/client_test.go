package model_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/charter-controller/charter/controller/model"
	"github.com/charter-controller/charter/controller/model/modeltest"
	"github.com/charter-controller/charter/schema"
)

var (
	providers = []string{model.Anthropic, model.OpenAI}
	lookup    = model.Tool{Name: "lookup", Description: "Look it up.", InputSchema: json.RawMessage(`{"type":"object","properties":{"q":{"type":"string"}}}`)}
	send      = model.Tool{Name: "send", Description: "Send it.", InputSchema: lookup.InputSchema}
	picture   = model.File{MediaType: "image/png", Content: modeltest.PNG(2, 2)}
	document  = model.File{Name: "bill.pdf", MediaType: "application/pdf", Content: []byte("%PDF-1.4 /Type /Pages /Type /Page %%EOF")}
	hello     = model.Request{Messages: []model.Message{{Role: model.User, Text: "hello"}}}
)

func eachProvider(t *testing.T, test func(t *testing.T, provider string)) {
	for _, provider := range providers {
		t.Run(provider, func(t *testing.T) { test(t, provider) })
	}
}

func clientAt(provider, url string) model.Client {
	return model.Client{Settings: schema.Model{Provider: provider, Model: "m1", URL: url, OutputTokens: 100}, Key: "sk-ours"}
}

func scripted(t *testing.T, provider string, reply modeltest.Reply) (model.Client, *modeltest.Server) {
	server := modeltest.New(t, func(modeltest.Request) modeltest.Reply { return reply })
	return clientAt(provider, server.URL(provider)), server
}

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// inMemory is a client with no url, whose requests go to a handler and never to a network.
func inMemory(provider string, handler http.HandlerFunc) model.Client {
	client := clientAt(provider, "")
	client.HTTP = &http.Client{Transport: transport(func(r *http.Request) (*http.Response, error) {
		recorder := httptest.NewRecorder()
		handler(recorder, r)
		response := recorder.Result()
		response.Request = r
		return response, nil
	})}
	return client
}

// chunks is an OpenAI-compatible server that streams the given deltas, and no usage.
func chunks(deltas ...string) model.Client {
	return inMemory(model.OpenAI, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for _, delta := range deltas {
			fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":%s}]}\n\n", delta)
		}
		fmt.Fprint(w, "data: {\"choices\":[{\"delta\":{},\"finish_reason\":\"stop\"}]}\n\n")
	})
}

func ask(t testing.TB, client model.Client, request model.Request) model.Reply {
	t.Helper()
	reply, err := client.Ask(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func history() model.Request {
	return model.Request{System: "Be brief.", Tools: []model.Tool{lookup, send}, MaxTokens: 50, Messages: []model.Message{
		{Role: model.User, Text: "What is this?", Files: []model.File{document}},
		{Role: model.Assistant, Text: "Looking.", Calls: []model.Call{{ID: "a", Name: "lookup", Args: `{"q":"x"}`}, {ID: "b", Name: "send", Args: `{}`}}},
		{Role: model.User, Results: []model.Result{{ID: "a", Text: "a cat", Files: []model.File{picture}}, {ID: "b", Text: "denied", Failed: true}}},
	}}
}

func TestATurnGoesThereAndBack(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		want := model.Reply{Stop: model.Finished, Usage: model.Usage{Input: 7, Cached: 90, Output: 12}, Message: model.Message{
			Role: model.Assistant, Text: "Voilà: a cat, 猫, in <two> calls.",
			Calls: []model.Call{{ID: "c", Name: "lookup", Args: `{"q": "a long enough question"}`}, {ID: "d", Name: "lookup", Args: `{"q": broken`}},
		}}
		client, server := scripted(t, provider, modeltest.Reply{Text: want.Text, Calls: want.Calls, Usage: &want.Usage})
		request, streamed := history(), []string{}
		request.OnText = func(piece string) { streamed = append(streamed, piece) }

		same(t, ask(t, client, request), want)
		if len(streamed) < 2 || strings.Join(streamed, "") != want.Text {
			t.Errorf("streamed %q", streamed)
		}
		got := server.Requests()[0]
		same(t, got.Messages, history().Messages)
		same(t, []any{got.Provider, got.Model, got.Key, got.System, got.Tools, got.MaxTokens}, []any{provider, "m1", "sk-ours", "Be brief.", []string{"lookup", "send"}, int64(50)})

		request.MustCall = "send"
		ask(t, client, request)
		same(t, server.Requests()[1].MustCall, "send")
	})
}

func TestAReplySaysWhyItEnded(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		for _, stop := range []model.Stop{model.Finished, model.TooLong, model.Refused} {
			client, _ := scripted(t, provider, modeltest.Reply{Stop: stop})
			same(t, ask(t, client, hello).Stop, stop)
		}
	})
}

func TestCallsGetIDsOfTheirOwn(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		var calls []model.Call
		for _, id := range []string{"a", "new", "new", "functions.lookup:0", strings.Repeat("x", 41)} {
			calls = append(calls, model.Call{ID: id, Name: "lookup"})
		}
		client, _ := scripted(t, provider, modeltest.Reply{Calls: calls})
		request := history()
		reply, answer := ask(t, client, request), model.Message{Role: model.User}
		for _, call := range reply.Calls {
			same(t, call.Args, "{}")
			answer.Results = append(answer.Results, model.Result{ID: call.ID})
		}
		same(t, len(reply.Calls), len(calls))
		same(t, reply.Calls[1].ID, "new")
		request.Messages = append(request.Messages, reply.Message, answer)
		ask(t, client, request) // the server refuses an id that is repeated or invalid
	})
}

func TestCompatibleServersStreamCallsInTheirOwnWays(t *testing.T) {
	piece := func(fields, name, args string) string {
		return fmt.Sprintf(`{"tool_calls":[{%s"function":{"name":%q,"arguments":%q}}]}`, fields, name, args)
	}
	one, two := `{"q":1}`, `{"q":2}`
	for name, deltas := range map[string][]string{
		"no index":               {piece(`"id":"a",`, "f", `{"q"`), piece("", "", `:1}`), piece(`"id":"b",`, "f", two)},
		"no index and no id":     {piece("", "f", one), piece("", "f", two)},
		"one index and one id":   {piece(`"index":0,"id":"a",`, "f", one), piece(`"index":0,"id":"a",`, "f", two)},
		"the name in each piece": {piece(`"id":"a",`, "f", `{"q"`), piece(`"id":"a",`, "f", `:1}`), piece(`"id":"a",`, "f", ""), piece(`"index":1,`, "f", two)},
		"interleaved":            {piece(`"index":0,`, "f", ""), piece(`"index":1,`, "f", ""), piece(`"index":1,`, "", two), piece(`"index":0,`, "", one)},
	} {
		reply := ask(t, chunks(deltas...), hello)
		if c := reply.Calls; len(c) != 2 || c[0].Args != one || c[1].Args != two || c[1].Name != "f" || c[0].ID == c[1].ID || c[0].ID == "" {
			t.Errorf("%s: got %+v", name, c)
		}
		if reply.Usage.Input == 0 || reply.Usage.Output == 0 {
			t.Errorf("%s: a turn that the server didn't count is free", name)
		}
	}
}

func TestThinkingGoesBackOnlyWhereItIsTaken(t *testing.T) {
	server := modeltest.New(t, func(modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Thinking: "Let me think about this.", Text: "Done."}
	})
	for name, c := range map[string]struct {
		change func(*model.Client, *model.Request)
		keptBy []string
	}{
		"nothing changes": {func(*model.Client, *model.Request) {}, providers},
		"another model":   {func(c *model.Client, _ *model.Request) { c.Settings.Model = "m2" }, nil},
		"another provider": {func(c *model.Client, _ *model.Request) {
			other := providers[1-slices.Index(providers, c.Settings.Provider)]
			*c = clientAt(other, server.URL(other))
		}, nil},
		"other tools":     {func(_ *model.Client, r *model.Request) { r.Tools = r.Tools[:1] }, []string{model.OpenAI}},
		"another prompt":  {func(_ *model.Client, r *model.Request) { r.System += "!" }, []string{model.OpenAI}},
		"another history": {func(_ *model.Client, r *model.Request) { r.Messages[0].Text = "In short:" }, []string{model.OpenAI}},
	} {
		for _, provider := range providers {
			client, request := clientAt(provider, server.URL(provider)), history()
			turn := func() {
				request.Messages = append(request.Messages, ask(t, client, request).Message, hello.Messages[0])
			}
			turn()
			c.change(&client, &request)
			turn()
			turn()
			all := server.Requests()
			seen := all[len(all)-1].Messages
			if before, after := seen[3].Reasoning != nil, seen[5].Reasoning != nil; before != slices.Contains(c.keptBy, provider) || !after {
				t.Errorf("%s, %s: the thought from before was sent: %t; the one from after: %t", name, provider, before, after)
			}
		}
	}
}

func TestAModelThatCantBeMadeToCallIsAsked(t *testing.T) {
	server := modeltest.New(t, func(r modeltest.Request) modeltest.Reply {
		if r.MustCall != "" {
			return modeltest.Reply{Problem: "tool_choice: type tool is not supported for this model"}
		}
		return modeltest.Say(r.Last().Text)
	})
	request := history()
	request.MustCall = "send"
	same(t, ask(t, clientAt(model.Anthropic, server.URL(model.Anthropic)), request).Text, "Answer by calling send.")
}

func TestAnyStoredTranscriptCanBeSent(t *testing.T) {
	echo := modeltest.Handler(func(r modeltest.Request) modeltest.Reply { return modeltest.Say(r.Text()) })
	text := rapid.OneOf(rapid.SampledFrom([]string{"", " \n", "[1]", "null", `{"q":1}`, `{"q":`}), rapid.String())
	files := rapid.SliceOfN(rapid.SampledFrom([]model.File{picture, document}), 0, 2)
	rapid.Check(t, func(rt *rapid.T) {
		request := model.Request{System: text.Draw(rt, "system"), Tools: rapid.SampledFrom([][]model.Tool{nil, {lookup}}).Draw(rt, "tools")}
		texts := []string{request.System}
		say := func() string {
			texts = append(texts, text.Draw(rt, "text"))
			return texts[len(texts)-1]
		}
		for turn := range rapid.IntRange(0, 8).Draw(rt, "turns") {
			if rapid.Bool().Draw(rt, "user") {
				request.Messages = append(request.Messages, model.Message{Role: model.User, Text: say(), Files: files.Draw(rt, "files")})
				continue
			}
			calls, results := model.Message{Role: model.Assistant, Text: say()}, model.Message{Role: model.User}
			for i := range rapid.IntRange(0, 3).Draw(rt, "calls") {
				id := fmt.Sprintf("c%d_%d", turn, i)
				calls.Calls = append(calls.Calls, model.Call{ID: id, Name: text.Draw(rt, "name"), Args: text.Draw(rt, "args")})
				results.Results = append(results.Results, model.Result{ID: id, Text: say(), Files: files.Draw(rt, "files"), Failed: rapid.Bool().Draw(rt, "failed")})
			}
			request.Messages = append(request.Messages, calls, results)
		}
		request.Messages = append(request.Messages, hello.Messages...)
		before := fmt.Sprint(request.Messages)

		for _, provider := range providers {
			reply, err := inMemory(provider, echo.ServeHTTP).Ask(t.Context(), request)
			if err != nil {
				rt.Fatalf("%s: %v", provider, err)
			}
			for _, said := range texts {
				if !strings.Contains(reply.Text, strings.TrimSpace(said)) {
					rt.Fatalf("%s lost %q", provider, said)
				}
			}
		}
		if fmt.Sprint(request.Messages) != before {
			rt.Fatal("the caller's messages were changed")
		}
	})
}

func TestNothingComesFromTheEnvironment(t *testing.T) {
	for _, name := range strings.Fields("OPENAI_API_KEY OPENAI_ADMIN_KEY OPENAI_ORG_ID OPENAI_PROJECT_ID ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_PROFILE") {
		t.Setenv(name, "ambient")
	}
	for _, maker := range []string{"OPENAI", "ANTHROPIC"} {
		t.Setenv(maker+"_BASE_URL", "https://ambient.invalid")
		t.Setenv(maker+"_CUSTOM_HEADERS", "X-Extra: ambient")
	}
	handler := modeltest.Handler(func(modeltest.Request) modeltest.Reply { return modeltest.Say("hi") })
	eachProvider(t, func(t *testing.T, provider string) {
		for url, host := range map[string]string{"": "api." + provider + ".com", "https://models.invalid/v1": "models.invalid"} {
			client := inMemory(provider, func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Host != host || strings.Contains(fmt.Sprint(r.Header), "ambient") || r.Header.Get("Authorization") != "" {
					t.Errorf("sent %v to %s", r.Header, r.URL)
				}
				handler.ServeHTTP(w, r)
			})
			client.Settings.URL, client.Key = url, ""
			ask(t, client, hello)
		}
	})
}

// BenchmarkAsk has two sides: "own" replays a recorded stream, and so is Charter's time alone;
// "loopback" adds the network, and the scripted server's decoding and checks.
func BenchmarkAsk(b *testing.B) {
	script := func(modeltest.Request) modeltest.Reply { return modeltest.Say("That is all done now, thank you.") }
	for _, provider := range providers {
		var stream []byte
		ask(b, inMemory(provider, func(w http.ResponseWriter, r *http.Request) {
			modeltest.Handler(script).ServeHTTP(w, r)
			stream = w.(*httptest.ResponseRecorder).Body.Bytes()
		}), hello)
		server := httptest.NewServer(modeltest.Handler(script))
		b.Cleanup(server.Close)
		own := inMemory(provider, func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			_, _ = w.Write(stream)
		})
		for _, size := range []int{20, 200, 2000} {
			request := model.Request{System: "Be brief.", Tools: []model.Tool{lookup}}
			for i := range size / 2 {
				id := fmt.Sprint("call_", i)
				request.Messages = append(request.Messages,
					model.Message{Role: model.Assistant, Text: "Looking it up.", Calls: []model.Call{{ID: id, Name: "lookup", Args: `{"q":"the next bill"}`}}},
					model.Message{Role: model.User, Results: []model.Result{{ID: id, Text: strings.Repeat("A line of a bill.\n", 20)}}})
			}
			for side, client := range map[string]model.Client{"own": own, "loopback": clientAt(provider, server.URL+"/v1")} {
				b.Run(fmt.Sprintf("%s/%s/%d", side, provider, size), func(b *testing.B) {
					b.ReportAllocs()
					for b.Loop() {
						ask(b, client, request)
					}
				})
			}
		}
	}
}
