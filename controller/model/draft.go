package model

import (
	"crypto/rand"
	"encoding/json"
	"regexp"
	"strings"
)

// Limits on one reply, for a server that takes no notice of MaxTokens.
const (
	maxReply = 4 << 20
	maxCalls = 256
)

// draft is a reply that is still arriving.
type draft struct {
	onText    func(string)
	text      strings.Builder
	calls     []*draftCall
	reasoning reasoning
	stop      Stop
	usage     Usage
	size      int
}

type draftCall struct {
	id, name string
	args     strings.Builder
}

// add puts a piece on the end of some part of the draft.
func (d *draft) add(part *strings.Builder, piece string) {
	d.size += len(piece)
	part.WriteString(piece)
}

func (d *draft) say(piece string) {
	d.add(&d.text, piece)
	if piece != "" && d.onText != nil {
		d.onText(piece)
	}
}

func (d *draft) beginCall(id, name string) *draftCall {
	call := &draftCall{id: id, name: name}
	d.size += len(id) + len(name)
	d.calls = append(d.calls, call)
	return call
}

func (d *draft) tooLarge() bool { return d.size > maxReply || len(d.calls) > maxCalls }

// completeUsage estimates what the provider didn't count, so that no reply is free.
// The count of output comes last in a stream, so one that was cut has at most an early figure.
func (d *draft) completeUsage(request Request) {
	if d.usage.Input+d.usage.Cached == 0 {
		d.usage.Input = Estimate(request)
	}
	if d.usage.Output == 0 || d.stop == "" {
		d.usage.Output = max(d.usage.Output, tokensIn(d.size))
	}
}

// validID is what both providers take as a call's id.
var validID = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,40}$`)

// reply finishes the draft. Each call gets an id that no other in the conversation has.
func (d *draft) reply(history []Message) Reply {
	reply := Reply{Message: Message{Role: Assistant, Text: d.text.String(), Reasoning: d.reasoning.encode()}, Stop: d.stop, Usage: d.usage}
	uses := map[string]int{}
	for _, call := range d.calls {
		uses[call.id] = 0
	}
	for _, m := range history {
		for _, call := range m.Calls {
			if _, again := uses[call.ID]; again {
				uses[call.ID]++
			}
		}
	}
	for _, drafted := range d.calls {
		call := Call{ID: drafted.id, Name: drafted.name, Args: drafted.args.String()}
		if uses[call.ID]++; uses[call.ID] > 1 || !validID.MatchString(call.ID) {
			call.ID = "call_" + rand.Text()
		}
		if blank(call.Args) && d.stop != TooLong {
			call.Args = "{}"
		}
		reply.Calls = append(reply.Calls, call)
	}
	return reply
}

// reasoning is what Message.Reasoning holds.
type reasoning struct {
	By string `json:"by"`
	// Anthropic's, and the fingerprint of the request that they were an answer to.
	After    uint32    `json:"after,omitempty"`
	Thoughts []thought `json:"thoughts,omitempty"`
	// An OpenAI-compatible server's, under whichever of the two names it used.
	chatReasoning
}

// thought is a thinking block, with how much of the reply's text and calls came before it.
type thought struct {
	Block block `json:"block"`
	Text  int   `json:"text,omitempty"`
	Calls int   `json:"calls,omitempty"`
}

func (r reasoning) encode() json.RawMessage {
	if len(r.Thoughts) == 0 && r.chatReasoning == (chatReasoning{}) {
		return nil
	}
	encoded, _ := json.Marshal(r) // it holds only strings and numbers
	return encoded
}

// reasoningBy returns the message's reasoning if that model wrote it. Another would refuse it.
func (m Message) reasoningBy(author string) reasoning {
	if len(m.Reasoning) == 0 {
		return reasoning{}
	}
	var r reasoning
	if json.Unmarshal(m.Reasoning, &r) != nil || r.By != author {
		return reasoning{}
	}
	return r
}
