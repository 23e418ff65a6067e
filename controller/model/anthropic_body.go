package model

import "encoding/json"

// messagesBody is a request to Anthropic's Messages API.
type messagesBody struct {
	Model      string         `json:"model"`
	MaxTokens  int64          `json:"max_tokens"`
	Stream     bool           `json:"stream"`
	Tools      []messagesTool `json:"tools,omitempty"`
	ToolChoice *block         `json:"tool_choice,omitempty"`
	System     []block        `json:"system,omitempty"`
	Messages   []messagesTurn `json:"messages"`

	fingerprint uint32
}

type messagesTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	InputSchema json.RawMessage `json:"input_schema"`
	Cache       *block          `json:"cache_control,omitempty"`
}

type messagesTurn struct {
	Role    Role    `json:"role"`
	Content []block `json:"content"`
}

// block is any of the objects that Anthropic tells apart by their type.
type block struct {
	Type      string          `json:"type"`
	Text      string          `json:"text,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	ToolUseID string          `json:"tool_use_id,omitempty"`
	Content   []block         `json:"content,omitempty"`
	IsError   bool            `json:"is_error,omitempty"`
	Title     string          `json:"title,omitempty"`
	Source    *source         `json:"source,omitempty"`
	Thinking  *string         `json:"thinking,omitempty"` // sent even when empty
	Signature string          `json:"signature,omitempty"`
	Data      string          `json:"data,omitempty"`
	Cache     *block          `json:"cache_control,omitempty"`
}

type source struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// messagesBody spends the four cache marks on the tools, the system prompt and the last two user
// turns. The earlier of those is where the request before this one ended, which the provider
// wouldn't find by itself behind a turn of many calls.
func (c Client) messagesBody(request Request) messagesBody {
	mark := &block{Type: "ephemeral"}
	body := messagesBody{Model: c.Settings.Model, MaxTokens: request.MaxTokens, Stream: true, System: withText(nil, request.System)}
	for _, tool := range request.Tools {
		body.Tools = append(body.Tools, messagesTool{Name: tool.Name, Description: tool.Description, InputSchema: tool.InputSchema})
	}
	if len(body.Tools) > 0 {
		body.Tools[len(body.Tools)-1].Cache = mark
	}
	if len(body.System) > 0 {
		body.System[0].Cache = mark
	}
	if request.MustCall != "" {
		body.ToolChoice = &block{Type: "tool", Name: request.MustCall}
	}

	author, sofar := c.author(), newFingerprint(request)
	body.Messages = make([]messagesTurn, len(request.Messages))
	for i, m := range request.Messages {
		var blocks []block
		if m.Role == Assistant {
			r := m.reasoningBy(author)
			if len(r.Thoughts) > 0 && r.After != sofar.sum() {
				r.Thoughts = nil
			}
			blocks = assistantBlocks(m, r.Thoughts)
		} else if blocks = userBlocks(m); i >= len(request.Messages)-3 && len(blocks) > 0 {
			blocks[len(blocks)-1].Cache = mark
		}
		sofar.addBlocks(blocks)
		body.Messages[i] = messagesTurn{m.Role, blocks}
	}
	body.fingerprint = sofar.sum()
	return body
}

func userBlocks(m Message) (blocks []block) {
	for _, result := range m.Results {
		text := result.Text
		if result.Failed && blank(text) { // an error may not be empty
			text = result.words()
		}
		blocks = append(blocks, block{Type: "tool_result", ToolUseID: result.ID, IsError: result.Failed, Content: withFiles(withText(nil, text), result.Files)})
	}
	return withText(withFiles(blocks, m.Files), m.Text)
}

// assistantBlocks puts each thought back where it was, as the provider demands.
func assistantBlocks(m Message, thoughts []thought) (blocks []block) {
	var text, calls int
	upTo := func(textEnd, callsEnd int) {
		textEnd = min(max(textEnd, text), len(m.Text))
		blocks, text = withText(blocks, m.Text[text:textEnd]), textEnd
		for ; calls < min(callsEnd, len(m.Calls)); calls++ {
			call := m.Calls[calls]
			blocks = append(blocks, block{Type: "tool_use", ID: call.ID, Name: call.sendableName(), Input: call.sendableArgs()})
		}
	}
	for _, t := range thoughts {
		upTo(t.Text, t.Calls)
		blocks = append(blocks, t.Block)
	}
	upTo(len(m.Text), len(m.Calls))
	for len(blocks) > 0 && blocks[len(blocks)-1].Thinking != nil { // a turn may not end in a thought
		blocks = blocks[:len(blocks)-1]
	}
	return blocks
}

func withText(blocks []block, text string) []block {
	if blank(text) {
		return blocks
	}
	return append(blocks, block{Type: "text", Text: text})
}

func withFiles(blocks []block, files []File) []block {
	for _, file := range files {
		b := block{Type: "image", Source: &source{"base64", file.MediaType, file.Content}}
		if file.MediaType == pdf {
			b.Type, b.Title = "document", file.Name
		}
		blocks = append(blocks, b)
	}
	return blocks
}
