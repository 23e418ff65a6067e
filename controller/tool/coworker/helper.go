// Package coworker has the tools by which work passes between employees: helpers,
// messages and teams. Each starts a run of its own, tied to its cause, so depth,
// budget, context and a tightened mode follow the work.
//
// It waits for nothing: the conversation that set a run off collects its result.
package coworker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/charter-controller/charter/controller/conversation"
	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/schema"
)

// Limits on helpers.
const (
	MaxLevels  = 3
	MaxHelpers = 20 // running for one conversation, at all levels
)

type office struct {
	db         *store.DB
	dispatcher *dispatch.Dispatcher
}

// Tools returns the family.
func Tools(db *store.DB, dispatcher *dispatch.Dispatcher) []tool.Tool {
	o := office{db, dispatcher}
	return []tool.Tool{
		tool.New("delegate", "chat.helper.start", "Start a helper for a side task of your own, such as research that can go on beside your work. "+
			"It sees only the prompt, has at most your tools, and reports back to you. For work that belongs to a coworker, use send_message.", o.delegate),
		tool.New("send_message", schema.OperationMessage, "Hand work to a coworker who owns it, or post to a team of yours. "+
			"They work under their own persona, memory and accounts. You get the reply when it comes.", o.send),
		tool.New("list_coworkers", "chat.team.read", "List the coworkers who take messages from you.", o.listCoworkers),
		tool.New("list_teams", "chat.team.read", "List the company's teams.", o.listTeams),
		tool.New("team_members", "chat.team.read", "List a team's lead and members.", o.members),
		tool.New("team_messages", "chat.team.read", "Read the latest posts of a team that you are in.", o.posts),
	}
}

// Started is the output of a call that sets runs off.
type Started struct {
	Runs []string `json:"runs"`
	Note string   `json:"note,omitempty"`
}

type delegateArgs struct {
	Description string `json:"description" jsonschema:"A short label for the task"`
	Prompt      string `json:"prompt" jsonschema:"The full instructions"`
	HelperType  string `json:"helper_type,omitempty" jsonschema:"general (the default), or explore or plan, which only read"`
	Background  *bool  `json:"background,omitempty" jsonschema:"true (the default) goes on without waiting; false waits for the report"`
	Speed       string `json:"speed,omitempty" jsonschema:"A preference such as fast. The company's model of that name is used, if it has one"`
}

var helperTypes = []string{"general", "explore", "plan"}

func (o office) delegate(c tool.Caller, args delegateArgs) tool.Call {
	switch args.HelperType = cmp.Or(args.HelperType, helperTypes[0]); {
	case c.Conversation == "":
		return tool.Call{Unusable: errors.New("a helper reports to a conversation, and this call comes from none")}
	case !slices.Contains(helperTypes, args.HelperType):
		return tool.Call{Unusable: fmt.Errorf("helper_type is %s, not %.40q", schema.ListOf(helperTypes, "or"), args.HelperType)}
	case strings.TrimSpace(args.Description) == "" || strings.TrimSpace(args.Prompt) == "":
		return tool.Call{Unusable: errors.New("a helper needs a description and a prompt")}
	}
	return tool.Call{Commit: func(tx *store.Tx) ([]byte, error) {
		setup, err := helperSetup(tx, c, args)
		if err != nil {
			return nil, err
		}
		m := dispatch.Message{
			Kind: run.KindHelper, In: &conversation.Conversation{Employee: c.Run.Employee, Setup: setup},
			Opening: conversation.Opening{From: c.Run.Employee, Text: args.Prompt}, Cause: c.Run,
		}
		if args.HelperType != "general" {
			m.Mode = schema.ModePlan
		}
		id, err := o.setOff(tx, c, m, conversation.Errand{Top: setup.Top, Label: fmt.Sprintf("The helper %q", setup.Title), Awaited: args.Background != nil && !*args.Background})
		if err != nil {
			return nil, err
		}
		return tool.Encode(Started{[]string{id}, "Its report comes to you as a message. Don't wait or poll for it."})
	}}
}

// helperSetup gives a helper its parent's tools and model, one level down.
func helperSetup(tx *store.Tx, c tool.Caller, args delegateArgs) (conversation.Setup, error) {
	parent, err := conversation.Get(context.Background(), tx, c.Conversation)
	if err != nil {
		return conversation.Setup{}, err
	}
	setup := parent.Setup
	setup.Title, setup.HelperType, setup.Level, setup.Top = fmt.Sprintf("%.100s", args.Description), args.HelperType, parent.Level+1, cmp.Or(parent.Top, parent.ID)
	if _, named := c.Live.Company.Models[args.Speed]; named {
		setup.Model = args.Speed
	}
	running, err := conversation.CountHelpers(context.Background(), tx, setup.Top)
	if setup.Level > MaxLevels {
		err = fmt.Errorf("helpers go %d levels deep at most, so do this yourself", MaxLevels)
	} else if running >= MaxHelpers {
		err = fmt.Errorf("this conversation has %d helpers running, which is the limit; wait for a report", MaxHelpers)
	}
	return setup, err
}

// setOff starts a run, and notes it as an errand of the caller's conversation, if it has one.
func (o office) setOff(tx *store.Tx, c tool.Caller, m dispatch.Message, errand conversation.Errand) (string, error) {
	r, err := o.dispatcher.Converse(tx, m)
	if err != nil {
		return "", err
	} else if c.Conversation == "" {
		return r.ID, nil
	}
	errand.Run, errand.Conversation, errand.CallKey = r.ID, c.Conversation, c.Key
	return r.ID, conversation.Send(tx, errand)
}
