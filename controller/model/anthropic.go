package model

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"
)

func askAnthropic(ctx context.Context, x *exchange, request Request, d *draft) error {
	err := streamAnthropic(ctx, x, x.messagesBody(request), d)
	if p, ok := errors.AsType[*problem](err); ok && request.MustCall != "" && p.status == http.StatusBadRequest && strings.Contains(p.message, "tool_choice") {
		// A model that always thinks can't be made to call a tool, only asked to. Its refusal is free.
		plea := Message{Role: User, Text: "Answer by calling " + request.MustCall + "."}
		request.Messages, request.MustCall = sendable(append(request.Messages, plea), true), ""
		return streamAnthropic(ctx, x, x.messagesBody(request), d)
	}
	return err
}

func streamAnthropic(ctx context.Context, x *exchange, request messagesBody, d *draft) error {
	d.reasoning.After = request.fingerprint
	body, err := encode(request)
	if err != nil {
		return err
	}
	// NewClient would add keys, headers and an address from the environment.
	sdk := anthropic.Client{Options: []option.RequestOption{option.WithEnvironmentProduction(), option.WithHTTPClient(x), option.WithMaxRetries(0), option.WithoutOpenTelemetry()}}
	if x.Settings.URL != "" { // the SDK adds the /v1 that other tools want written
		sdk.Options = append(sdk.Options, option.WithBaseURL(strings.TrimSuffix(strings.TrimSuffix(x.Settings.URL, "/"), "/v1")))
	}
	if x.Key != "" {
		sdk.Options = append(sdk.Options, option.WithAPIKey(x.Key))
	}
	var response *http.Response
	if err := sdk.Post(ctx, "v1/messages", body, &response); err != nil {
		return err
	}
	defer response.Body.Close()

	stream := ssestream.NewStream[anthropic.MessageStreamEventUnion](ssestream.NewDecoder(response), nil)
	reader := messagesReader{draft: d}
	for stream.Next() {
		if reader.take(stream.Current()); d.tooLarge() {
			return errTooLarge
		}
	}
	if reported, ok := errors.AsType[*anthropic.Error](stream.Err()); ok {
		return problemOf(0, nil, []byte(reported.RawJSON()))
	}
	if !reader.ended {
		return cmp.Or(stream.Err(), x.unfinished())
	}
	switch reader.reason {
	case anthropic.StopReasonModelContextWindowExceeded:
		return ErrContextFull
	case anthropic.StopReasonMaxTokens:
		d.stop = TooLong
	case anthropic.StopReasonRefusal:
		d.stop = Refused
	default:
		d.stop = Finished
	}
	return nil
}

// messagesReader fills a draft from Anthropic's events, which bring one block at a time.
type messagesReader struct {
	*draft
	block               anthropic.ContentBlockStartEventContentBlockUnion
	thinking, signature strings.Builder
	fresh, written      int64 // input that wasn't cached, and input that now is
	reason              anthropic.StopReason
	ended               bool
}

func (r *messagesReader) take(event anthropic.MessageStreamEventUnion) {
	switch event.Type {
	case "message_start":
		u := event.Message.Usage
		r.count(u.InputTokens, u.CacheCreationInputTokens, u.CacheReadInputTokens, u.OutputTokens)
	case "content_block_start":
		r.block = event.ContentBlock
		r.thinking.Reset()
		r.signature.Reset()
		r.say(r.block.Text)
		r.add(&r.thinking, r.block.Thinking)
		r.add(&r.signature, r.block.Signature)
		if r.block.Type == "tool_use" {
			r.beginCall(r.block.ID, r.block.Name)
		}
	case "content_block_delta":
		r.say(event.Delta.Text)
		r.add(&r.thinking, event.Delta.Thinking)
		r.add(&r.signature, event.Delta.Signature)
		if r.block.Type == "tool_use" {
			r.add(&r.calls[len(r.calls)-1].args, event.Delta.PartialJSON)
		}
	case "content_block_stop":
		r.endBlock()
	case "message_delta":
		u := event.Usage
		r.count(u.InputTokens, u.CacheCreationInputTokens, u.CacheReadInputTokens, u.OutputTokens)
		r.reason = cmp.Or(event.Delta.StopReason, r.reason)
	case "message_stop":
		r.ended = true
	}
}

func (r *messagesReader) endBlock() {
	kept := block{Type: r.block.Type}
	switch r.block.Type {
	case "thinking":
		kept.Thinking, kept.Signature = new(r.thinking.String()), r.signature.String()
	case "redacted_thinking":
		kept.Data = r.block.Data
	default:
		return
	}
	r.size += len(r.block.RawJSON())
	r.reasoning.Thoughts = append(r.reasoning.Thoughts, thought{Block: kept, Text: r.text.Len(), Calls: len(r.calls)})
}

// count takes running totals, any of which an event may leave out.
func (r *messagesReader) count(fresh, written, cached, output int64) {
	r.fresh, r.written = max(r.fresh, fresh), max(r.written, written)
	r.usage = Usage{Input: r.fresh + r.written, Cached: max(r.usage.Cached, cached), Output: max(r.usage.Output, output)}
}
