package main

import (
	"bytes"
	"fmt"
	"strings"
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
