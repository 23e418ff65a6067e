package model

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/tidwall/gjson"
)

// openAIOptions are given to the SDK's services directly. NewClient would add
// keys, headers and an address from the environment.
func (x *exchange) openAIOptions() []option.RequestOption {
	options := []option.RequestOption{option.WithEnvironmentProduction(), option.WithHTTPClient(x), option.WithMaxRetries(0), option.WithAPIKey(x.Key)}
	if x.Settings.URL != "" {
		options = append(options, option.WithBaseURL(x.Settings.URL))
	}
	return options
}

func askOpenAI(ctx context.Context, x *exchange, request Request, d *draft) error {
	body, err := encode(x.chatBody(request))
	if err != nil {
		return err
	}
	sdk := openai.Client{Options: x.openAIOptions()}
	var response *http.Response
	if err := sdk.Post(ctx, "chat/completions", body, &response); err != nil {
		return err
	}
	defer response.Body.Close()

	stream := ssestream.NewStream[openai.ChatCompletionChunk](ssestream.NewDecoder(response), nil)
	reader := chatReader{draft: d, open: map[int64]*draftCall{}}
	for stream.Next() {
		if reader.take(stream.Current()); d.tooLarge() {
			return errTooLarge
		}
	}
	if reported, ok := errors.AsType[*ssestream.StreamError](stream.Err()); ok {
		return problemOf(0, nil, reported.Event.Data)
	}
	switch {
	case stream.Err() != nil || reader.reason == "" || reader.reason == "abort" || reader.reason == "error":
		return cmp.Or(stream.Err(), x.unfinished())
	case reader.reason == "content_filter" || reader.refused:
		d.stop = Refused
	case reader.reason == "length":
		d.stop = TooLong
	default:
		d.stop = Finished
	}
	d.reasoning.chatReasoning = chatReasoning{reader.reasoned.String(), reader.reasonedContent.String()}
	return nil
}

// chatReader fills a draft from the chunks of a chat completion.
type chatReader struct {
	*draft
	open                      map[int64]*draftCall // by the server's index
	reasoned, reasonedContent strings.Builder
	reason                    string
	refused                   bool
}

func (r *chatReader) take(chunk openai.ChatCompletionChunk) {
	if u := chunk.Usage; u.PromptTokens > 0 || u.CompletionTokens > 0 {
		cached := max(u.PromptTokensDetails.CachedTokens, 0)
		r.usage = Usage{Input: max(u.PromptTokens-cached, 0), Cached: cached, Output: max(u.CompletionTokens, 0)}
	}
	for _, choice := range chunk.Choices {
		delta := choice.Delta
		r.say(delta.Content + delta.Refusal)
		r.refused = r.refused || delta.Refusal != ""
		r.add(&r.reasoned, gjson.Get(delta.RawJSON(), "reasoning").Str)
		r.add(&r.reasonedContent, gjson.Get(delta.RawJSON(), "reasoning_content").Str)
		for _, piece := range delta.ToolCalls {
			r.takeCall(piece)
		}
		r.reason = cmp.Or(choice.FinishReason, r.reason)
	}
}

// takeCall can't go by the index alone. Some servers leave it out or give every call the same one,
// some give no id or the same one, and some repeat the id and name in each piece.
func (r *chatReader) takeCall(piece openai.ChatCompletionChunkChoiceDeltaToolCall) {
	call, name, args := r.open[piece.Index], piece.Function.Name, piece.Function.Arguments
	if call == nil || name != "" && call.name != "" && call.isOver(piece.ID, name, args) {
		call = r.beginCall(piece.ID, name)
		r.open[piece.Index] = call
	}
	call.id, call.name = cmp.Or(call.id, piece.ID), cmp.Or(call.name, name)
	r.add(&call.args, args)
}

// isOver says whether a piece that names a tool begins another call.
func (c *draftCall) isOver(id, name, args string) bool {
	if name != c.name || id != "" && id != c.id {
		return true
	}
	sofar := strings.TrimSpace(c.args.String())
	return (args != "" || id == "") && strings.HasSuffix(sofar, "}") && gjson.Valid(sofar)
}
