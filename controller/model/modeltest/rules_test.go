package modeltest_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/charter-controller/charter/controller/model"
	"github.com/charter-controller/charter/controller/model/modeltest"
	"github.com/charter-controller/charter/schema"
)

func TestACallersMistakesAreRefused(t *testing.T) {
	server := modeltest.New(t, func(modeltest.Request) modeltest.Reply { return modeltest.Say("fine") })
	tool := model.Tool{Name: "f", InputSchema: []byte(`{"type":"object"}`)}
	user := model.Message{Role: model.User, Text: "hi"}
	call := model.Message{Role: model.Assistant, Calls: []model.Call{{ID: "a", Name: "f", Args: "{}"}}}
	result := model.Message{Role: model.User, Results: []model.Result{{ID: "a"}}}
	saying := func(messages ...model.Message) model.Request {
		return model.Request{Tools: []model.Tool{tool}, Messages: messages}
	}
	offering := func(tools ...model.Tool) model.Request {
		return model.Request{Tools: tools, Messages: []model.Message{user}}
	}
	for want, request := range map[string]model.Request{
		"has no result":      saying(user, call, user),
		"answers no call":    saying(result),
		"is repeated or":     saying(user, call, result, call, result),
		"end with a user":    saying(user, call),
		"at least one":       saying(),
		"isn't a picture":    saying(model.Message{Role: model.User, Files: []model.File{{MediaType: "image/png", Content: []byte("text")}}}),
		"must be unique":     offering(tool, tool),
		"doesn't match":      offering(model.Tool{Name: "mail.send", InputSchema: tool.InputSchema}),
		"the type object":    offering(model.Tool{Name: "f", InputSchema: []byte(`{"type":"string"}`)}),
		"may not have oneOf": offering(model.Tool{Name: "f", InputSchema: []byte(`{"type":"object","oneOf":[]}`)}),
	} {
		for _, provider := range []string{model.Anthropic, model.OpenAI} {
			client := model.Client{Settings: schema.Model{Provider: provider, Model: "m", URL: server.URL(provider), OutputTokens: 1}}
			if _, err := client.Ask(t.Context(), request); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v; want %q", provider, err, want)
			}
		}
	}
}

func TestWhatTheClientNeverSendsIsRefused(t *testing.T) {
	marked := `{"type":"text","text":"a","cache_control":{"type":"ephemeral"}}`
	for want, content := range map[string]string{
		"may not be blank": `{"type":"text","text":" "}`,
		"may not be empty": ``,
		"at most 4":        strings.Repeat(marked+",", 4) + marked,
		"unknown field":    `{"type":"text","text":"a","colour":"red"}`,
		"thinking block":   `{"type":"thinking","thinking":"a","signature":"made up"}`,
	} {
		request := httptest.NewRequest(http.MethodPost, "/v1/messages", strings.NewReader(`{"model":"m","max_tokens":1,"stream":true,"messages":[{"role":"user","content":[`+content+`]}]}`))
		request.Header.Set("Anthropic-Version", "2023-06-01")
		response := httptest.NewRecorder()
		modeltest.Handler(nil).ServeHTTP(response, request)
		if response.Code != http.StatusBadRequest || !strings.Contains(response.Body.String(), want) {
			t.Errorf("got %d %s; want %q", response.Code, response.Body, want)
		}
	}
}
