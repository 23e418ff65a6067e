package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/schema"
)

// chat is one sitting with an employee or a team.
type chat struct {
	*app
	controller *client.Client
	request    client.ChatRequest
	lines      <-chan string // what the person types; nil if no one is there to answer
}

// chatReply is what --format gives for one message.
type chatReply struct {
	Conversation string        `json:"conversation,omitempty"`
	Runs         []client.Run  `json:"runs"`
	Asks         []client.Item `json:"asks"`
	Proposal     *client.Item  `json:"proposal,omitempty"`
}

func (a *app) chatCommand() *cobra.Command {
	c := &chat{app: a}
	var files []string
	var mode string
	var latest, history bool
	cmd := online("chat EMPLOYEE|TEAM [MESSAGE]", "Talk to an employee or a team", 1, 2, func(ctx context.Context, controller *client.Client, args []string) (err error) {
		c.controller, c.request.To = controller, args[0]
		if c.request.Mode, err = schema.ParseMode(mode); err != nil {
			return usageError{err}
		} else if err := c.attach(files); err != nil {
			return err
		}
		if latest {
			chats, err := controller.Conversations(ctx, args[0])
			if err != nil {
				return err
			} else if len(chats) > 0 {
				c.request.Conversation = chats[0].ID
			}
		}
		switch {
		case history:
			return c.showHistory(ctx)
		case args[1] == "" && a.format != "text":
			return usagef("--format %s needs a MESSAGE", a.format)
		case args[1] == "":
			c.lines = readLines(a.in)
			return c.converse(ctx)
		case a.format == "text" && a.atTerminal():
			c.lines = readLines(a.in)
		}
		return c.send(ctx, args[1])
	})
	flags := cmd.Flags()
	flags.BoolVarP(&latest, "continue", "c", false, "go on with your latest conversation with this employee")
	flags.StringVar(&c.request.Conversation, "conversation", "", "go on with the conversation `ID`")
	flags.StringVar(&c.request.Context, "context", "", "the matter that this is about; an isolated employee has memory and files for each `KEY`")
	flags.StringVar(&c.request.Scope, "scope", "", "use only the tools and skills of this scope of agent.json")
	flags.StringVar(&mode, "mode", "", "answer in this `MODE`; only an owner may choose a looser one")
	flags.StringArrayVar(&files, "file", nil, "attach a picture, a PDF or a text `FILE` to the first message")
	flags.BoolVar(&history, "history", false, "show your conversations, the one chosen, or a team's posts")
	cmd.MarkFlagsMutuallyExclusive("continue", "conversation")
	return a.reports(cmd)
}

func (c *chat) attach(paths []string) error {
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		c.request.Files = append(c.request.Files, client.Attachment{Name: filepath.Base(path), Content: content})
	}
	return nil
}

// readLines reads beside the chat, so that an interrupt needn't wait for a line.
func readLines(in io.Reader) <-chan string {
	lines := make(chan string)
	go func() {
		defer close(lines)
		reader := bufio.NewReader(in)
		for {
			line, err := reader.ReadString('\n')
			if line != "" {
				lines <- strings.TrimSpace(line)
			}
			if err != nil {
				return
			}
		}
	}()
	return lines
}

func (c *chat) prompt(ctx context.Context, text string) (line string, ok bool) {
	if c.lines == nil {
		return "", false
	}
	fmt.Fprint(c.err, text)
	select {
	case line, ok = <-c.lines:
	case <-ctx.Done():
	}
	if !ok || !c.atTerminal() {
		fmt.Fprintln(c.err)
	}
	return line, ok
}

// converse goes on past a message that fails, as a person would.
func (c *chat) converse(ctx context.Context) (last error) {
	for {
		line, ok := c.prompt(ctx, "> ")
		if !ok {
			return last
		} else if line == "" {
			continue
		}
		if last = c.send(ctx, line); last != nil && !errors.As(last, new(exit)) {
			fmt.Fprintln(c.err, printable(last.Error()))
			last = exit(exitFailed)
		}
	}
}

func (c *chat) send(ctx context.Context, message string) error {
	c.request.Message = message
	sent, err := c.controller.Chat(ctx, c.request)
	if err != nil {
		return err
	}
	c.request.Conversation, c.request.Files = sent.Conversation, nil
	reply := chatReply{Conversation: sent.Conversation, Runs: []client.Run{}, Asks: []client.Item{}, Proposal: sent.Proposal}
	if sent.Proposal != nil && c.format == "text" {
		return c.decide(ctx, *sent.Proposal)
	}
	var failed error
	for _, id := range sent.Runs {
		p, err := c.follow(ctx, id, sent.Conversation == "")
		if ctx.Err() != nil {
			return c.interrupt(context.WithoutCancel(ctx), append(sent.Runs, p.Run.ID)) // a report may have started a later run
		} else if err != nil {
			return err
		} else if state := run.State(p.Run.State); state == run.Failed || state == run.Cancelled {
			failed = exit(exitFailed)
		}
		reply.Runs, reply.Asks = append(reply.Runs, p.Run), append(reply.Asks, p.Asks...)
	}
	return errors.Join(report(c.app, reply, func() {}), failed)
}

// interrupt stops the answer, as a person who presses Ctrl-C expects.
func (c *chat) interrupt(ctx context.Context, runs []string) error {
	for _, id := range runs {
		if r, err := c.controller.Cancel(ctx, id); err == nil { // one that has ended needs nothing
			fmt.Fprintf(c.err, "\n%s is cancelled.\n", r.ID)
		}
	}
	return exit(exitFailed)
}

func (c *chat) showHistory(ctx context.Context) error {
	if c.request.Conversation != "" {
		shown, err := c.controller.Conversation(ctx, c.request.Conversation)
		if err != nil {
			return err
		}
		return report(c.app, shown, func() { c.printMessages(shown.Messages) })
	} else if posts, err := c.controller.TeamPosts(ctx, c.request.To); err == nil {
		return report(c.app, posts, func() { c.printMessages(posts) })
	}
	chats, err := c.controller.Conversations(ctx, c.request.To)
	if err != nil {
		return err
	}
	return report(c.app, chats, func() {
		rows := [][]string{{"ID", "LAST MESSAGE", "ABOUT"}}
		for _, chat := range chats {
			rows = append(rows, []string{chat.ID, localTime(chat.UpdatedAt), chat.Title})
		}
		if len(chats) == 0 {
			rows = [][]string{{"You have had no conversation with " + c.request.To + "."}}
		}
		c.table(rows)
	})
}

func (c *chat) printMessages(messages []client.Message) {
	for _, m := range messages {
		if m.Text != "" {
			c.printf("%s %s\n", localTime(m.At), m.From)
			fmt.Fprintf(c.out, "  %s\n", strings.ReplaceAll(printable(strings.TrimSpace(m.Text)), "\n", "\n  "))
		}
	}
}
