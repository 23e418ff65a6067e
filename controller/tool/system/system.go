// Package system has the tools that tell a model the time and what it runs on,
// and let it leave a notice. They show no name, address, path or setting of the machine.
package system

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/charter-controller/charter/controller/inbox"
	"github.com/charter-controller/charter/controller/sandbox"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/tool"
)

const (
	operationNotify = "system.notification.show"
	maxNotice       = 1000 // characters
	maxUnread       = 20   // from one employee
)

// Tools returns the tools of the `system` ability.
func Tools(box *sandbox.Sandbox) []tool.Tool {
	return []tool.Tool{
		tool.New("get_time", "system.time.get", "Get the date, the weekday and the time in your time zone.", getTime),
		tool.New("system_info", "system.info.get", "Get the operating system, processor and sandbox of the computer that runs your commands.",
			func(tool.Caller, struct{}) tool.Call {
				return tool.Call{Run: func(context.Context) ([]byte, error) {
					return tool.Encode(machine{runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), box.Name()})
				}}
			}),
		tool.New("show_notification", operationNotify, "Leave a short notice in the inbox of the people you work for. It takes no answer.", notify),
	}
}

type machine struct {
	OS           string `json:"os"`
	Architecture string `json:"architecture"`
	CPUs         int    `json:"cpus"`
	Sandbox      string `json:"sandbox"`
}

type moment struct {
	Time     string `json:"time"`
	Weekday  string `json:"weekday"`
	Timezone string `json:"timezone"`
}

func getTime(c tool.Caller, _ struct{}) tool.Call {
	return tool.Call{Run: func(context.Context) ([]byte, error) {
		now := time.Now().In(c.Employee.Timezone)
		return tool.Encode(moment{now.Format(time.RFC3339), now.Weekday().String(), now.Location().String()})
	}}
}

type notifyArgs struct {
	Message string `json:"message" jsonschema:"One paragraph of at most 1000 characters"`
}

func notify(c tool.Caller, args notifyArgs) tool.Call {
	// One line under the employee's name can't pass for the controller's own words.
	message := strings.Join(strings.FieldsFunc(args.Message, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
	if length := utf8.RuneCountInString(message); length == 0 || length > maxNotice {
		return tool.Call{Unusable: fmt.Errorf("the message has %d characters, and must have from 1 to %d", length, maxNotice)}
	}
	return tool.Call{Commit: func(tx *store.Tx) ([]byte, error) {
		var unread int
		if err := tx.QueryRow(`SELECT count(*) FROM inbox WHERE answer = '' AND kind = $1 AND employee = $2 AND operation = $3`,
			inbox.KindNotice, c.Desk.Employee, operationNotify).Scan(&unread); err != nil {
			return nil, err
		} else if unread >= maxUnread {
			return nil, fmt.Errorf("%d of your notices are still unread, which is the limit", unread)
		}
		notice := &inbox.Item{Kind: inbox.KindNotice, Employee: c.Desk.Employee, Operation: operationNotify, Run: c.Run.ID, Summary: c.Desk.Employee + " says: " + message}
		return []byte("The notice is in the inbox."), inbox.Add(tx, notice)
	}}
}
