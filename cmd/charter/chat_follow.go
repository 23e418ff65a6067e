package main

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/inbox"
	"github.com/charter-controller/charter/controller/run"
)

// follow shows an answer as it comes, and puts its asks to the person. It returns
// once nothing more will happen without someone. Replies go to stdout, and all else to stderr.
func (c *chat) follow(ctx context.Context, runID string, named bool) (client.Progress, error) {
	p := client.Progress{Run: client.Run{ID: runID}}
	var seq int64
	var reply streamed
	offered := map[string]bool{}
	for {
		next, err := c.controller.Progress(ctx, runID, seq, p.Version)
		if err != nil {
			return p, err
		}
		if p = next; named {
			reply.heading = p.Run.Employee + ": "
		}
		for _, m := range p.Messages {
			if seq = m.Seq; c.format == "text" {
				c.printTurn(m, &reply)
			}
		}
		if c.format == "text" && p.Draft != "" {
			reply.extend(c.app, p.Draft)
		}
		asked := false
		for _, ask := range p.Asks {
			if !offered[ask.ID] && c.format == "text" && !p.Working {
				offered[ask.ID], asked = true, true
				if err := c.decide(ctx, ask); err != nil {
					return p, err
				}
			}
		}
		if asked {
			p.Version = ""
		} else if !p.Working {
			c.printEnd(p, &reply)
			return p, nil
		}
	}
}

// streamed is how much of a reply is on the screen.
type streamed struct{ heading, shown string }

func (s *streamed) extend(a *app, text string) {
	if !strings.HasPrefix(text, s.shown) { // the stream was cut, and this is another attempt
		s.end(a)
		fmt.Fprintln(a.err, "  (cut off; trying again)")
	}
	if s.shown == "" && text != "" {
		fmt.Fprint(a.out, s.heading)
	}
	fmt.Fprint(a.out, printable(text[len(s.shown):]))
	s.shown = text
}

func (s *streamed) end(a *app) {
	if s.shown != "" && !strings.HasSuffix(s.shown, "\n") {
		fmt.Fprintln(a.out)
	}
	s.shown = ""
}

func (c *chat) printTurn(m client.Message, reply *streamed) {
	if m.Reply {
		reply.extend(c.app, m.Text)
		reply.end(c.app)
	}
	for _, name := range m.Calls {
		fmt.Fprintf(c.err, "  · %s\n", printable(name))
	}
	for _, failure := range m.Fails {
		fmt.Fprintf(c.err, "  ! %s\n", printable(failure))
	}
}

func (c *chat) printEnd(p client.Progress, reply *streamed) {
	if c.format != "text" {
		return
	}
	if reply.end(c.app); run.State(p.Run.State) != run.Succeeded {
		fmt.Fprintf(c.err, "%s %s: %s\n", p.Run.ID, p.Run.State, printable(p.Run.Reason))
	}
}

// decide shows an item whole, and passes on the person's answer if they give one. Only a clear yes approves.
func (c *chat) decide(ctx context.Context, item client.Item) error {
	fmt.Fprint(c.err, "\n", item.Text(math.MaxInt))
	if inbox.Kind(item.Kind) == inbox.KindUnknown {
		return nil
	}
	question := "Approve? [y]es, [n]o, or Enter to leave it in the inbox: "
	if item.AlwaysOffered {
		question = "Approve? [y]es, [a]lways, [n]o, or Enter to leave it in the inbox: "
	}
	line, _ := c.prompt(ctx, question)
	answer := client.Answer{Answer: string(inbox.Approved)}
	switch strings.ToLower(line) {
	case "y", "yes":
	case "a", "always":
		answer.Always = true
	case "n", "no":
		answer.Answer = string(inbox.Rejected)
	default:
		return nil
	}
	answered, err := c.controller.Answer(ctx, item.ID, answer)
	if err != nil { // it stays in the inbox, for someone who may answer it
		fmt.Fprintln(c.err, printable(err.Error()))
		return nil
	}
	c.printCommit(committed(answered), answered.Grant)
	return uncommitted(answered)
}
