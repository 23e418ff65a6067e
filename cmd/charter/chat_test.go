package main

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/model/modeltest"
)

// think gives the company a default model that follows a script.
func (p *person) think(provider string, script func(modeltest.Request) modeltest.Reply) *modeltest.Server {
	server := modeltest.New(p.t, script)
	settings, _, _ := strings.Cut(p.read("charter.yaml"), "\nmodels:")
	p.write("charter.yaml", settings+fmt.Sprintf("\nmodels:\n  default: {provider: %s, model: scripted, url: %q}\n", provider, server.URL(provider)))
	return server
}

// types runs a command with lines on its stdin, and returns its two streams.
func (p *person) types(lines string, words ...string) (stdout, stderr string) {
	p.t.Helper()
	var out, errs bytes.Buffer
	cmd := p.command(words...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(lines), &out, &errs
	if err := cmd.Run(); err != nil {
		p.t.Fatalf("%q: %v\n%s%s", words, err, &out, &errs)
	}
	return out.String(), errs.String()
}

func TestAChatAsksInLineAndGoesOn(t *testing.T) {
	t.Parallel()
	for _, provider := range []string{"anthropic", "openai"} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			dana := found(t)
			model := dana.think(provider, func(r modeltest.Request) modeltest.Reply {
				switch r.Turn() {
				case 0:
					return modeltest.Use("find_tools", `{"query": "record a bill"}`)
				case 1:
					return modeltest.Use("ledger_bill_create", `{"vendor": "Acme", "amountCents": 4205, "number": "A-1"}`)
				case 2:
					return modeltest.Say("Recorded: " + r.Last().Results[0].Text)
				}
				return modeltest.Say("You are welcome.")
			})
			dana.employ("clerk", `{"requires": {"interfaces": ["ledger", "sms"]}}`, "")
			dana.replace("connections/books.yaml", "for: [", "for: [clerk, ")
			dana.commit("Hire a clerk")
			s := dana.host()

			replies, notes := dana.types("Record Acme's bill.\ny\nThanks.\n", "charter", "chat", "Clerk")
			contains(t, notes, "· find_tools", "record a bill for 42.05", "Approve?")
			contains(t, replies, "Recorded: ", "You are welcome.")
			contains(t, s.books(), "Acme", "42.05")
			requests := model.Requests()
			if len(requests) != 4 {
				t.Fatalf("the model was asked %d times; an approval must not ask it again", len(requests))
			}
			contains(t, requests[0].System, "You are clerk.", "sms isn't connected")
			contains(t, strings.Join(requests[1].Tools, " "), "ledger_bill_create")

			chats := ask[[]client.Conversation](dana, "chat", "clerk", "--history")
			contains(t, dana.must("charter", "chat", "clerk", "--conversation", chats[0].ID, "--history"), "Record Acme's bill.", "You are welcome.")
		})
	}
}

func TestChatFromTheCommandLine(t *testing.T) {
	t.Parallel()
	dana := found(t)
	var shaky atomic.Int64
	model := dana.think("anthropic", func(r modeltest.Request) modeltest.Reply {
		switch last := r.Last(); {
		case len(last.Results) > 0:
			return modeltest.Say("I was told: " + last.Results[0].Text)
		case strings.HasSuffix(last.Text, "Shaky.") && shaky.Add(1) == 1:
			return modeltest.Reply{Text: "Half a", Cut: true}
		case strings.HasSuffix(last.Text, "Refuse."):
			return modeltest.Reply{Stop: "refused"}
		case strings.HasSuffix(last.Text, "Publish."):
			return modeltest.Use("kb_article_create", `{"title": "Hours", "body": "Nine to five."}`)
		case strings.HasSuffix(last.Text, "Delegate."):
			return modeltest.Use("delegate", `{"description": "Look", "prompt": "Hello."}`)
		case strings.HasSuffix(last.Text, "Hang."):
			<-r.Context.Done()
		case strings.Contains(last.Text, "reports]"):
			return modeltest.Say("The helper is back.")
		}
		return modeltest.Say(fmt.Sprintf("Reply %d.\x1b[2J", r.Turn()+1))
	})
	dana.employ("clerk", `{"requires": {"interfaces": ["kb"]}}`, "")
	dana.employ("scribe", `{}`, "")
	dana.write("teams/desk/TEAM.md", "---\nname: Desk\nmembers: [clerk, scribe]\nlead: clerk\n---\nMind the desk.\n")
	dana.commit("Hire two")
	dana.host()

	first := dana.must("charter", "chat", "clerk", "Shaky.")
	if contains(t, first, "Reply 1."); strings.Contains(first, "\x1b") {
		t.Fatalf("a model's words reached the terminal as a command: %q", first)
	}
	contains(t, dana.must("charter", "chat", "clerk", "--continue", "Again."), "Reply 2.")
	contains(t, dana.must("charter", "chat", "clerk", "Delegate."), "The helper is back.")
	contains(t, dana.must("charter", "chat", "desk", "@all hello"), "clerk: Reply 1.", "scribe: Reply 1.")
	contains(t, dana.must("charter", "chat", "desk", "--history"), "@all hello", "scribe")
	contains(t, dana.exits(exitFailed, "charter", "chat", "clerk", "Refuse."), "the model refused")
	contains(t, dana.exits(exitFailed, "charter", "chat", "clekr", "Hello."), `did you mean "clerk"`)

	replies, _ := dana.types("Publish.\nn\n", "charter", "chat", "clerk")
	contains(t, replies, "rejected by dana")
	if left := ask[chatReply](dana, "chat", "clerk", "Publish."); len(left.Asks) != 1 || left.Runs[0].State != "waiting" {
		t.Fatalf("with no one to answer, the ask must stay in the inbox: %+v", left)
	}

	var said bytes.Buffer
	asked, hanging := len(model.Requests()), dana.command("charter", "chat", "clerk", "Hang.")
	hanging.Stderr = &said
	if err := hanging.Start(); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the model is asked", func() bool { return len(model.Requests()) > asked })
	if err := hanging.Process.Signal(os.Interrupt); err != nil || hanging.Wait() == nil {
		t.Fatalf("an interrupted chat must fail: %v", err)
	}
	contains(t, said.String(), "is cancelled")
}
