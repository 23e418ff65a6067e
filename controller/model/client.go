package model

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/charter-controller/charter/schema"
)

// The providers, as charter.yaml names them.
const (
	Anthropic = "anthropic"
	OpenAI    = "openai"
)

// Client reaches one entry of a company's `models`. It takes no key or address from the environment.
type Client struct {
	Settings schema.Model
	Key      string
	HTTP     *http.Client // nil is http.DefaultClient
}

// Ask makes one streamed attempt at a turn. With an error, the reply holds only its usage.
// A MaxTokens of zero is the model's output_tokens.
func (c Client) Ask(ctx context.Context, request Request) (Reply, error) {
	ask := map[string]func(context.Context, *exchange, Request, *draft) error{Anthropic: askAnthropic, OpenAI: askOpenAI}[c.Settings.Provider]
	if ask == nil {
		return Reply{}, fmt.Errorf("%q isn't a provider of models; use %s or %s", c.Settings.Provider, Anthropic, OpenAI)
	}
	sent := request
	sent.MaxTokens = cmp.Or(request.MaxTokens, c.Settings.OutputTokens)
	sent.Messages = sendable(request.Messages, len(request.Tools) > 0)

	d := draft{onText: request.OnText, reasoning: reasoning{By: c.author()}}
	var streamed bool
	err := c.attempt(ctx, func(ctx context.Context, x *exchange) error {
		defer func() { streamed = x.streaming }()
		return ask(ctx, x, sent, &d)
	})
	if err == nil || streamed {
		d.completeUsage(request)
	}
	if err != nil {
		return Reply{Usage: d.usage}, err
	}
	return d.reply(request.Messages), nil
}

// author names the one model that a turn's reasoning means anything to.
func (c Client) author() string { return c.Settings.Provider + "/" + c.Settings.Model }
