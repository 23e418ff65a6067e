package model

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"regexp"
)

// chatBody is a request for a chat completion.
type chatBody struct {
	Model               string `json:"model"`
	MaxTokens           int64  `json:"max_tokens,omitempty"`
	MaxCompletionTokens int64  `json:"max_completion_tokens,omitempty"`
	Stream              bool   `json:"stream"`
	StreamOptions       struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	Tools      []chatTool    `json:"tools,omitempty"`
	ToolChoice string        `json:"tool_choice,omitempty"`
	Messages   []chatMessage `json:"messages"`
}

type chatMessage struct {
	Role       string     `json:"role"`
	Content    any        `json:"content"` // a string, which every server takes, or []chatPart if there are files
	ToolCalls  []chatTool `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
	chatReasoning
}

// chatReasoning is no part of OpenAI's format. Ollama and vLLM use the first name, and llama.cpp the second.
type chatReasoning struct {
	Reasoning        string `json:"reasoning,omitempty"`
	ReasoningContent string `json:"reasoning_content,omitempty"`
}

// chatTool is a tool, or a call of one.
type chatTool struct {
	ID       string       `json:"id,omitempty"`
	Type     string       `json:"type"`
	Function chatFunction `json:"function"`
}

type chatFunction struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	Arguments   string          `json:"arguments,omitempty"`
}

type chatPart struct {
	Type  string   `json:"type"`
	Text  string   `json:"text,omitempty"`
	Image chatFile `json:"image_url,omitzero"`
	File  chatFile `json:"file,omitzero"`
}

type chatFile struct {
	URL  string `json:"url,omitempty"`
	Name string `json:"filename,omitempty"`
	Data string `json:"file_data,omitempty"`
}

// hostedByOpenAI matches the addresses at which reasoning models refuse max_tokens.
// Elsewhere it is the safer name: Ollama ignores max_completion_tokens.
var hostedByOpenAI = regexp.MustCompile(`^$|^https://[^/]+\.(openai|azure)\.com(/|$)`)

func (c Client) chatBody(request Request) chatBody {
	body := chatBody{Model: c.Settings.Model, MaxTokens: request.MaxTokens, Stream: true}
	body.StreamOptions.IncludeUsage = true
	if hostedByOpenAI.MatchString(c.Settings.URL) {
		body.MaxTokens, body.MaxCompletionTokens = 0, request.MaxTokens
	}
	// llama.cpp can't be told which tool to call, and Ollama can't be told to call one,
	// so a tool that must be called is the only one on offer.
	if request.MustCall != "" {
		body.ToolChoice = "required"
	}
	for _, tool := range request.Tools {
		if request.MustCall == "" || request.MustCall == tool.Name {
			body.Tools = append(body.Tools, chatTool{Type: "function", Function: chatFunction{Name: tool.Name, Description: tool.Description, Parameters: tool.InputSchema}})
		}
	}

	author := c.author()
	body.Messages = make([]chatMessage, 0, len(request.Messages)+1)
	if !blank(request.System) {
		body.Messages = append(body.Messages, chatMessage{Role: "system", Content: request.System})
	}
	for _, m := range request.Messages {
		if m.Role != Assistant {
			body.Messages = withUserTurn(body.Messages, m)
			continue
		}
		turn := chatMessage{Role: "assistant", Content: m.Text, chatReasoning: m.reasoningBy(author).chatReasoning}
		for _, call := range m.Calls {
			turn.ToolCalls = append(turn.ToolCalls, chatTool{ID: call.ID, Type: "function", Function: chatFunction{Name: call.sendableName(), Arguments: string(call.sendableArgs())}})
		}
		body.Messages = append(body.Messages, turn)
	}
	return body
}

// withUserTurn adds a message for each result, and one for the rest. A tool's
// message can hold only text, so its files go with the rest, each under a label.
func withUserTurn(messages []chatMessage, m Message) []chatMessage {
	var parts []chatPart
	for _, result := range m.Results {
		messages = append(messages, chatMessage{Role: "tool", ToolCallID: result.ID, Content: result.words()})
		for _, file := range result.Files {
			parts = append(parts, chatPart{Type: "text", Text: "A file returned by the call " + result.ID}, partOf(file))
		}
	}
	for _, file := range m.Files {
		parts = append(parts, partOf(file))
	}
	switch {
	case len(parts) == 0 && blank(m.Text):
		return messages
	case len(parts) == 0:
		return append(messages, chatMessage{Role: "user", Content: m.Text})
	case !blank(m.Text):
		parts = append(parts, chatPart{Type: "text", Text: m.Text})
	}
	return append(messages, chatMessage{Role: "user", Content: parts})
}

func partOf(file File) chatPart {
	data := "data:" + file.MediaType + ";base64," + base64.StdEncoding.EncodeToString(file.Content)
	if file.MediaType == pdf {
		return chatPart{Type: "file", File: chatFile{Name: cmp.Or(file.Name, "document.pdf"), Data: data}}
	}
	return chatPart{Type: "image_url", Image: chatFile{URL: data}}
}
