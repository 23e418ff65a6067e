package model

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// sendable returns the messages as every server takes them: none is empty, and the roles
// alternate. With no tools on offer some servers refuse calls, so those are then told as text.
func sendable(messages []Message, withTools bool) []Message {
	kept := make([]Message, 0, len(messages))
	for _, m := range messages {
		if !withTools {
			m = narrated(m)
		}
		if !blank(m.Text) || len(m.Results)+len(m.Files)+len(m.Calls) > 0 {
			kept = append(kept, m)
		}
	}
	turns := kept[:0]
	for len(kept) > 0 {
		n := 1
		for n < len(kept) && kept[n].Role == kept[0].Role {
			n++
		}
		turns, kept = append(turns, joined(kept[:n])), kept[n:]
	}
	return turns
}

// joined makes one message of several by the same role.
func joined(messages []Message) Message {
	if len(messages) == 1 {
		return messages[0]
	}
	all := Message{Role: messages[0].Role}
	var texts []string
	for _, m := range messages {
		all.Results, all.Files, all.Calls = append(all.Results, m.Results...), append(all.Files, m.Files...), append(all.Calls, m.Calls...)
		texts = append(texts, m.Text)
	}
	all.Text = paragraphs(texts)
	return all
}

func narrated(m Message) Message {
	if len(m.Calls)+len(m.Results) == 0 {
		return m
	}
	told := Message{Role: m.Role}
	var texts []string
	for _, result := range m.Results {
		texts = append(texts, fmt.Sprintf("[The result of call %s]\n%s", result.ID, result.words()))
		told.Files = append(told.Files, result.Files...)
	}
	texts = append(texts, m.Text)
	for _, call := range m.Calls {
		texts = append(texts, fmt.Sprintf("[Call %s: %s %s]", call.ID, call.Name, call.Args))
	}
	told.Text, told.Files = paragraphs(texts), append(told.Files, m.Files...)
	return told
}

func paragraphs(texts []string) string { return strings.Join(slices.DeleteFunc(texts, blank), "\n\n") }

func blank(text string) bool { return strings.TrimSpace(text) == "" }

// words is the result for a format that has no way to mark a failure.
func (r Result) words() string {
	if r.Failed {
		return "The call failed: " + r.Text
	}
	return r.Text
}

// sendableArgs is always a JSON object, since servers parse the calls in a history too.
func (c Call) sendableArgs() []byte {
	if args := []byte(c.Args); strings.HasPrefix(strings.TrimSpace(c.Args), "{") && json.Valid(args) {
		return args
	}
	wrapped, _ := json.Marshal(map[string]string{"invalid_json": c.Args}) // strings always encode
	return wrapped
}

// sendableName is a name that a tool could have, whatever the model made up.
func (c Call) sendableName() string {
	if c.Name == "" {
		return "unnamed"
	}
	name := strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, c.Name)
	return name[:min(len(name), 64)]
}

// encode writes a request's body. The SDKs' own encoders take many times as long,
// so this package has structs of its own, and a test holds them to the SDKs' output.
func encode[Body any](body Body) ([]byte, error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return nil, lasting{fmt.Errorf("a tool's schema isn't JSON: %w", err)}
	}
	return encoded, nil
}
