package modeltest

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/charter-controller/charter/controller/model"
)

type cacheable struct {
	Cache *struct{ Type string } `json:"cache_control"`
}

type messagesBody struct {
	Model     string
	MaxTokens int64 `json:"max_tokens"`
	Stream    bool
	System    []block
	Tools     []struct {
		Name, Description string
		Schema            json.RawMessage `json:"input_schema"`
		cacheable
	}
	ToolChoice struct{ Type, Name string } `json:"tool_choice"`
	Messages   []struct {
		Role    model.Role
		Content []block
	}
}

type block struct {
	Type, Text, ID, Name, Title, Thinking, Signature string

	Input     json.RawMessage
	ToolUseID string `json:"tool_use_id"`
	IsError   bool   `json:"is_error"`
	Content   []block
	Source    struct {
		Type      string
		MediaType string `json:"media_type"`
		Data      []byte
	}
	cacheable
}

func readMessages(header http.Header, data []byte) (Request, error) {
	body, err := decode[messagesBody](data)
	switch {
	case err != nil:
		return Request{}, err
	case header.Get("Anthropic-Version") == "" || !body.Stream:
		return Request{}, errors.New("anthropic-version and stream are required")
	case bytes.Count(data, []byte(`"cache_control":{"type":"ephemeral"`)) > 4:
		return Request{}, errors.New("at most 4 blocks may have cache_control")
	}
	system, err := messageOf(model.User, body.System)
	if err != nil {
		return Request{}, fmt.Errorf("system: %w", err)
	}
	r := Request{Model: body.Model, MaxTokens: body.MaxTokens, System: system.Text, MustCall: body.ToolChoice.Name}
	for _, tool := range body.Tools {
		if err := r.offer(tool.Name, tool.Schema); err != nil {
			return r, err
		}
		r.tools = append(append(r.tools, tool.Description...), tool.Schema...)
	}
	for i, turn := range body.Messages {
		if len(turn.Content) == 0 {
			return r, fmt.Errorf("messages.%d: content may not be empty", i)
		}
		m, err := messageOf(turn.Role, turn.Content)
		if err != nil {
			return r, fmt.Errorf("messages.%d: %w", i, err)
		}
		for _, b := range turn.Content {
			if b.Type == "thinking" && (b.Signature != r.sign(b.Thinking) || b.Cache != nil) {
				return r, fmt.Errorf("messages.%d: a thinking block was changed, or is bound to a different conversation", i)
			}
		}
		r.Messages = append(r.Messages, m)
	}
	return r, r.check()
}

func messageOf(role model.Role, blocks []block) (model.Message, error) {
	m := model.Message{Role: role}
	for i, b := range blocks {
		switch b.Type {
		case "text":
			if strings.TrimSpace(b.Text) == "" {
				return m, errors.New("a text block may not be blank")
			}
			m.Text += b.Text
		case "image", "document":
			file, err := fileOf(b.Title, b.Source.MediaType, b.Source.Data)
			if err != nil {
				return m, err
			}
			m.Files = append(m.Files, file)
		case "thinking":
			m.Reasoning, _ = json.Marshal(b.Thinking) // a string
		case "tool_use":
			m.Calls = append(m.Calls, model.Call{ID: b.ID, Name: b.Name, Args: string(b.Input)})
		case "tool_result":
			inner, err := messageOf(role, b.Content)
			if err != nil {
				return m, err
			}
			if i != len(m.Results) || b.IsError && len(b.Content) == 0 {
				return m, errors.New("results must come first, and one that is an error may not be empty")
			}
			m.Results = append(m.Results, model.Result{ID: b.ToolUseID, Text: inner.Text, Files: inner.Files, Failed: b.IsError})
		default:
			return m, fmt.Errorf("unknown type of block %q", b.Type)
		}
	}
	return m, nil
}

// sign binds a thought to the model, and to all that came before it.
func (r Request) sign(thinking string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, r.Model, r.System, r.Tools, r.tools, r.Messages, thinking)))
}

func streamMessages(w http.ResponseWriter, request Request, reply Reply) {
	send(w, object{"type": "message_start", "message": object{
		"id": "msg_1", "type": "message", "role": "assistant", "model": request.Model, "content": []object{},
		"usage": object{"input_tokens": reply.Usage.Input, "cache_read_input_tokens": reply.Usage.Cached, "output_tokens": min(1, reply.Usage.Output)},
	}})
	send(w, object{"type": "ping"})

	index := 0
	sendBlock := func(start object, deltas ...object) {
		send(w, object{"type": "content_block_start", "index": index, "content_block": start})
		for _, delta := range deltas {
			send(w, object{"type": "content_block_delta", "index": index, "delta": delta})
		}
		send(w, object{"type": "content_block_stop", "index": index})
		index++
	}
	if reply.Thinking != "" {
		signed := object{"type": "signature_delta", "signature": request.sign(reply.Thinking)}
		sendBlock(object{"type": "thinking", "thinking": "", "signature": ""}, append(deltas("thinking_delta", "thinking", reply.Thinking), signed)...)
	}
	if reply.Text != "" {
		sendBlock(object{"type": "text", "text": ""}, deltas("text_delta", "text", reply.Text)...)
	}
	reason := "end_turn"
	for _, call := range reply.Calls {
		sendBlock(object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": object{}}, deltas("input_json_delta", "partial_json", call.Args)...)
		reason = "tool_use"
	}

	switch {
	case reply.Overloaded:
		send(w, failure("overloaded_error", "Overloaded"))
	case !reply.Cut:
		reason = cmp.Or(map[model.Stop]string{model.TooLong: "max_tokens", model.Refused: "refusal"}[reply.Stop], reason)
		send(w, object{"type": "message_delta", "delta": object{"stop_reason": reason}, "usage": object{"output_tokens": reply.Usage.Output}})
		send(w, object{"type": "message_stop"})
	}
}

func deltas(kind, field, text string) (all []object) {
	for _, piece := range pieces(text) {
		all = append(all, object{"type": kind, field: piece})
	}
	return all
}
