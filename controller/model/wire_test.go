package model_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/openai/openai-go/v3"
	"github.com/tidwall/gjson"

	"github.com/charter-controller/charter/controller/model"
)

var (
	properties     = map[string]any{"q": map[string]any{"type": "string"}}
	pictureBase64  = base64.StdEncoding.EncodeToString(picture.Content)
	documentBase64 = base64.StdEncoding.EncodeToString(document.Content)
)

// bodyOf returns what a request looks like on the wire.
func bodyOf(provider, url string, request model.Request) (body []byte) {
	client := inMemory(provider, func(_ http.ResponseWriter, r *http.Request) { body, _ = io.ReadAll(r.Body) })
	client.Settings.URL = url
	_, _ = client.Ask(context.Background(), request) // nothing answers
	return body
}

func sameAsSDK(t *testing.T, body []byte, params json.Marshaler) {
	t.Helper()
	var got, want map[string]any
	theirs, err := params.MarshalJSON()
	if err := errors.Join(err, json.Unmarshal(body, &got), json.Unmarshal(theirs, &want)); err != nil {
		t.Fatal(err)
	}
	want["stream"] = true // as NewStreaming adds
	same(t, got, want)
}

func TestAnthropicsBodyIsWhatItsSDKWrites(t *testing.T) {
	mark := anthropic.NewCacheControlEphemeralParam()
	schema := anthropic.ToolInputSchemaParam{Properties: properties}
	bill := anthropic.NewDocumentBlock(anthropic.Base64PDFSourceParam{Data: documentBase64})
	bill.OfDocument.Title = anthropic.String("bill.pdf")
	question := anthropic.NewTextBlock("What is this?")
	found, denied := anthropic.NewToolResultBlock("a", "a cat", false), anthropic.NewToolResultBlock("b", "denied", true)
	found.OfToolResult.IsError = anthropic.ToolResultBlockParam{}.IsError
	found.OfToolResult.Content = append(found.OfToolResult.Content, anthropic.ToolResultBlockParamContentUnion{OfImage: anthropic.NewImageBlockBase64("image/png", pictureBase64).OfImage})
	question.OfText.CacheControl, denied.OfToolResult.CacheControl = mark, mark

	request := history()
	request.MustCall = "send"
	// The assistant's turn comes from a stream, with its thoughts between its other blocks.
	first := request
	first.Messages = first.Messages[:1]
	request.Messages[1] = ask(t, inMemory(model.Anthropic, func(w http.ResponseWriter, _ *http.Request) {
		event := func(kind, rest string) { fmt.Fprintf(w, "event: %s\ndata: {\"type\":%q%s}\n\n", kind, kind, rest) }
		for _, block := range [][2]string{
			{`"type":"redacted_thinking","data":"sealed"`, ``},
			{`"type":"text","text":""`, `"type":"text_delta","text":"Looking."`},
			{`"type":"tool_use","id":"a","name":"lookup"`, `"type":"input_json_delta","partial_json":"{\"q\":\"x\"}"`},
			{`"type":"thinking","thinking":""`, `"type":"signature_delta","signature":"signed"`},
			{`"type":"tool_use","id":"b","name":"send"`, ``},
		} {
			event("content_block_start", `,"content_block":{`+block[0]+`}`)
			event("content_block_delta", `,"delta":{`+block[1]+`}`)
			event("content_block_stop", "")
		}
		event("message_stop", "")
	}), first).Message

	sameAsSDK(t, bodyOf(model.Anthropic, "", request), anthropic.MessageNewParams{
		Model: "m1", MaxTokens: 50, ToolChoice: anthropic.ToolChoiceParamOfTool("send"),
		System: []anthropic.TextBlockParam{{Text: "Be brief.", CacheControl: mark}},
		Tools: []anthropic.ToolUnionParam{
			{OfTool: &anthropic.ToolParam{Name: "lookup", Description: anthropic.String("Look it up."), InputSchema: schema}},
			{OfTool: &anthropic.ToolParam{Name: "send", Description: anthropic.String("Send it."), InputSchema: schema, CacheControl: mark}},
		},
		Messages: []anthropic.MessageParam{
			anthropic.NewUserMessage(bill, question),
			anthropic.NewAssistantMessage(
				anthropic.NewRedactedThinkingBlock("sealed"), anthropic.NewTextBlock("Looking."), anthropic.NewToolUseBlock("a", map[string]string{"q": "x"}, "lookup"),
				anthropic.NewThinkingBlock("signed", ""), anthropic.NewToolUseBlock("b", map[string]string{}, "send")),
			anthropic.NewUserMessage(found, denied),
		},
	})
}

func TestOpenAIsBodyIsWhatItsSDKWrites(t *testing.T) {
	looking := openai.AssistantMessage("Looking.")
	for _, call := range history().Messages[1].Calls {
		looking.OfAssistant.ToolCalls = append(looking.OfAssistant.ToolCalls, openai.ChatCompletionMessageToolCallUnionParam{OfFunction: &openai.ChatCompletionMessageFunctionToolCallParam{
			ID: call.ID, Function: openai.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Name, Arguments: call.Args},
		}})
	}
	params := openai.ChatCompletionNewParams{
		Model: "m1", MaxCompletionTokens: openai.Int(50),
		StreamOptions: openai.ChatCompletionStreamOptionsParam{IncludeUsage: openai.Bool(true)},
		ToolChoice:    openai.ChatCompletionToolChoiceOptionUnionParam{OfAuto: openai.String("required")},
		Tools: []openai.ChatCompletionToolUnionParam{openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{
			Name: "send", Description: openai.String("Send it."), Parameters: openai.FunctionParameters{"type": "object", "properties": properties},
		})},
		Messages: []openai.ChatCompletionMessageParamUnion{
			openai.SystemMessage("Be brief."),
			openai.UserMessage([]openai.ChatCompletionContentPartUnionParam{
				openai.FileContentPart(openai.ChatCompletionContentPartFileFileParam{Filename: openai.String("bill.pdf"), FileData: openai.String("data:application/pdf;base64," + documentBase64)}),
				openai.TextContentPart("What is this?"),
			}),
			looking, openai.ToolMessage("a cat", "a"), openai.ToolMessage("The call failed: denied", "b"),
			openai.UserMessage([]openai.ChatCompletionContentPartUnionParam{
				openai.TextContentPart("A file returned by the call a"),
				openai.ImageContentPart(openai.ChatCompletionContentPartImageImageURLParam{URL: "data:image/png;base64," + pictureBase64}),
			}),
		},
	}
	request := history()
	request.MustCall = "send"
	sameAsSDK(t, bodyOf(model.OpenAI, "", request), params)

	params.MaxTokens, params.MaxCompletionTokens = params.MaxCompletionTokens, params.MaxTokens
	sameAsSDK(t, bodyOf(model.OpenAI, "http://ollama.invalid/v1", request), params)
}

func TestReasoningGoesBackUnderTheNameItCameBy(t *testing.T) {
	for _, field := range []string{"reasoning", "reasoning_content"} {
		reply := ask(t, chunks(`{"`+field+`":"Hm"}`, `{"`+field+`":"m."}`, `{"content":"Yes."}`), hello)
		body := bodyOf(model.OpenAI, "", model.Request{Messages: []model.Message{hello.Messages[0], reply.Message, hello.Messages[0]}})
		same(t, gjson.GetBytes(body, "messages.1").Raw, `{"role":"assistant","content":"Yes.","`+field+`":"Hmm."}`)
	}
}
