package modeltest

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/charter-controller/charter/controller/model"
)

type chatBody struct {
	Model               string
	MaxTokens           int64 `json:"max_tokens"`
	MaxCompletionTokens int64 `json:"max_completion_tokens"`
	Stream              bool
	StreamOptions       struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	Tools      []chatTool
	ToolChoice string `json:"tool_choice"`
	Messages   []chatMessage
}

type chatTool struct {
	ID, Type string
	Function struct {
		Name, Description, Arguments string
		Parameters                   json.RawMessage
	}
}

type chatMessage struct {
	Role       string
	Content    json.RawMessage
	ToolCalls  []chatTool      `json:"tool_calls"`
	ToolCallID string          `json:"tool_call_id"`
	Reasoning  json.RawMessage `json:"reasoning_content"`
}

type chatPart struct {
	Type, Text string
	Image      struct{ URL string } `json:"image_url"`
	File       struct {
		Filename string
		Data     string `json:"file_data"`
	}
}

func readChat(_ http.Header, data []byte) (Request, error) {
	body, err := decode[chatBody](data)
	switch {
	case err != nil:
		return Request{}, err
	case !body.Stream || !body.StreamOptions.IncludeUsage:
		return Request{}, errors.New("stream and include_usage are required")
	case len(body.Tools) > 128:
		return Request{}, errors.New("at most 128 tools are allowed")
	case body.ToolChoice != "" && len(body.Tools) == 0:
		return Request{}, errors.New("tool_choice is only allowed with tools")
	}
	r := Request{Model: body.Model, MaxTokens: cmp.Or(body.MaxCompletionTokens, body.MaxTokens)}
	for _, tool := range body.Tools {
		if err := r.offer(tool.Function.Name, tool.Function.Parameters); err != nil {
			return r, err
		}
	}
	if body.ToolChoice == "required" && len(r.Tools) == 1 {
		r.MustCall = r.Tools[0]
	}
	previous := ""
	for i, m := range body.Messages {
		if err := r.takeChat(m, previous); err != nil {
			return r, fmt.Errorf("messages.%d: %w", i, err)
		}
		previous = m.Role
	}
	return r, r.check()
}

// takeChat gathers tools' messages, and a user's that follows them, into one turn.
func (r *Request) takeChat(m chatMessage, previous string) error {
	var text string
	var parts []chatPart
	if json.Unmarshal(m.Content, &text) != nil && (m.Role != "user" || json.Unmarshal(m.Content, &parts) != nil) {
		return errors.New("content must be text, or a user's list of parts")
	}
	switch {
	case m.Role == "system" && previous == "":
		r.System = text
		return nil
	case m.Role == previous && m.Role != "tool": // as many models' chat templates say
		return errors.New("roles must alternate")
	case m.Role == "assistant":
		turn := model.Message{Role: model.Assistant, Text: text, Reasoning: m.Reasoning}
		for _, call := range m.ToolCalls {
			turn.Calls = append(turn.Calls, model.Call{ID: call.ID, Name: call.Function.Name, Args: call.Function.Arguments})
		}
		r.Messages = append(r.Messages, turn)
		return nil
	case m.Role != "user" && m.Role != "tool":
		return fmt.Errorf("the role %q can't come here", m.Role)
	case previous != "tool":
		r.Messages = append(r.Messages, model.Message{Role: model.User})
	}
	turn := &r.Messages[len(r.Messages)-1]
	if m.Role == "tool" {
		text, failed := strings.CutPrefix(text, "The call failed: ")
		turn.Results = append(turn.Results, model.Result{ID: m.ToolCallID, Text: text, Failed: failed})
		return nil
	}
	turn.Text = text
	return takeParts(turn, parts)
}

// takeParts gives a labelled file back to its result, so that a script sees the same under both providers.
func takeParts(turn *model.Message, parts []chatPart) error {
	files := &turn.Files
	for _, part := range parts {
		if part.Type == "text" {
			if at := slices.IndexFunc(turn.Results, func(r model.Result) bool { return part.Text == "A file returned by the call "+r.ID }); at >= 0 {
				files = &turn.Results[at].Files
			} else {
				turn.Text += part.Text
			}
			continue
		}
		mediaType, encoded, _ := strings.Cut(strings.TrimPrefix(cmp.Or(part.Image.URL, part.File.Data), "data:"), ";base64,")
		content, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil {
			return err
		}
		file, err := fileOf(part.File.Filename, mediaType, content)
		if err != nil {
			return err
		}
		*files = append(*files, file)
		files = &turn.Files
	}
	return nil
}

func streamChat(w http.ResponseWriter, request Request, reply Reply) {
	chunk := func(usage object, choices ...object) {
		send(w, object{"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": request.Model, "choices": append([]object{}, choices...), "usage": usage})
	}
	delta := func(delta object) { chunk(nil, object{"index": 0, "delta": delta, "finish_reason": nil}) }

	delta(object{"role": "assistant", "content": ""})
	for _, piece := range pieces(reply.Thinking) {
		delta(object{"reasoning_content": piece})
	}
	for _, piece := range pieces(reply.Text) {
		delta(object{"content": piece})
	}
	reason := "stop"
	for i, call := range reply.Calls {
		delta(object{"tool_calls": []object{{"index": i, "id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": ""}}}})
		for _, piece := range pieces(call.Args) {
			delta(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}})
		}
		reason = "tool_calls"
	}

	switch u := reply.Usage; {
	case reply.Overloaded:
		send(w, object{"error": object{"type": "server_error", "message": "Overloaded"}})
	case !reply.Cut:
		reason = cmp.Or(map[model.Stop]string{model.TooLong: "length", model.Refused: "content_filter"}[reply.Stop], reason)
		chunk(nil, object{"index": 0, "delta": object{}, "finish_reason": reason})
		chunk(object{"prompt_tokens": u.Input + u.Cached, "completion_tokens": u.Output, "total_tokens": u.Input + u.Cached + u.Output, "prompt_tokens_details": object{"cached_tokens": u.Cached}})
		fmt.Fprint(w, "data: [DONE]\n\n")
	}
}
