package coworker

import (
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

// MessageArgs are the arguments of send_message.
type MessageArgs struct {
	To      string `json:"to" jsonschema:"A coworker, or a team"`
	Message string `json:"message" jsonschema:"All that they need to do the work"`
	Mention string `json:"mention,omitempty" jsonschema:"In a team, who should answer: members' names, or everyone. The default is the lead"`
}

func (o office) send(c tool.Caller, args MessageArgs) tool.Call {
	company := c.Live.Company
	to := strings.TrimPrefix(strings.TrimSpace(args.To), "@")
	named, team := company.Named(to), company.TeamNamed(to)
	switch {
	case strings.TrimSpace(args.Message) == "":
		return tool.Call{Unusable: errors.New("the message is empty")}
	case team != nil && (len(named) == 0 || args.Mention != ""):
		return o.post(c, team, args)
	case len(named) == 0:
		return tool.Call{Unusable: fmt.Errorf("there is no coworker or team %.80q%s", to, schema.DidYouMean(to, company.Slugs))}
	case len(named) > 1:
		return tool.Call{Unusable: fmt.Errorf("%q could be %s or %s; say which", to, named[0].Slug, named[1].Slug)}
	case named[0].Slug == c.Run.Employee:
		return tool.Call{Unusable: errors.New("that is you; for a side task, use delegate")}
	}
	args.To = named[0].Slug // so that an approval is of one recipient, whatever names come to mean
	call := tool.Call{Barred: o.refusal(c, args.To), Commit: func(tx *store.Tx) ([]byte, error) {
		id, err := o.message(tx, c, args.To, conversation.Opening{Text: args.Message})
		if err != nil {
			return nil, err
		}
		return tool.Encode(Started{Runs: []string{id}})
	}}
	call.Args, _ = tool.Encode(args) // strings always encode
	return call
}

// refusal says why a coworker takes no messages from the caller. A held commit
// counts too, since a revocation never waits.
func (o office) refusal(c tool.Caller, to string) string {
	recipient, held := c.Live.Company.Employee(to), o.dispatcher.Current().Held
	if !recipient.Accepts(c.Run.Employee) || held != nil && !held.Company.Employee(to).Accepts(c.Run.Employee) {
		return fmt.Sprintf("%s takes no messages from %s (accepts_from in %s)", to, c.Run.Employee, recipient.ControlsAt.File)
	}
	return ""
}

func (o office) message(tx *store.Tx, c tool.Caller, to string, opening conversation.Opening) (string, error) {
	opening.From = c.Run.Employee
	m := dispatch.Message{Kind: run.KindMessage, In: &conversation.Conversation{Employee: to}, Opening: opening, Cause: c.Run, Confined: c.Desk.Context != ""}
	return o.setOff(tx, c, m, conversation.Errand{Label: to, Awaited: true})
}

func (o office) post(c tool.Caller, team *schema.Team, args MessageArgs) tool.Call {
	call, sender := tool.Call{Operation: schema.OperationPost}, c.Run.Employee
	if !team.Has(sender) {
		call.Barred = fmt.Sprintf("only its members post to the team %s; its lead is %s", team.Slug, team.Lead.Name)
		return call
	}
	text := args.Message
	for _, name := range slices.Backward(strings.FieldsFunc(args.Mention, func(r rune) bool { return r == ',' || r == '@' })) {
		if name = strings.TrimSpace(name); name != "" {
			text = "@" + name + " " + text
		}
	}
	addressed, err := dispatch.Addressed(c.Live.Company, team, text)
	call.Unusable, call.Commit = err, func(tx *store.Tx) ([]byte, error) {
		started := Started{Runs: []string{}, Note: "Posted."}
		for _, member := range addressed {
			if member == sender {
				continue
			} else if why := o.refusal(c, member); why != "" {
				started.Note += " " + why + "."
				continue
			}
			switch id, err := o.message(tx, c, member, conversation.Opening{Team: team.Slug, Text: text}); {
			case errors.Is(err, dispatch.ErrInactive):
				started.Note += fmt.Sprintf(" %s won't answer: %v.", member, err)
			case err != nil:
				return nil, err
			default:
				started.Runs = append(started.Runs, id)
			}
		}
		if err := conversation.AddPost(tx, conversation.Post{Team: team.Slug, Context: c.Run.Context, Isolated: c.Desk.Context != "", Author: sender, Text: text}); err != nil {
			return nil, err
		}
		return tool.Encode(started)
	}
	return call
}
