// Charter-mail is the plugin that reads and sends one account's mail: over IMAP and SMTP, or with no server set,
// in a Maildir in $MAIL_DIR. It sends only to those named in to, cc and bcc, and never changes a message in the inbox.
package main

import (
	"io"
	"os"

	"github.com/charter-controller/charter/cmd/internal/plugin"
)

func main() {
	plugin.Exit(run(os.Args[1:], os.Environ(), os.Stdin, os.Stdout), "MAIL_PASSWORD", "MAIL_TOKEN")
}

// A command returns the value to print, if it has one.
type command func(a account, args []string) (any, error)

func run(args, environ []string, stdin io.Reader, stdout io.Writer) error {
	selected, args, err := plugin.Select("charter-mail", map[string]command{
		"inbox read":   readInbox,
		"inbox search": searchInbox,
		"message send": send,
		"status":       status,
		"deliver":      func(a account, args []string) (any, error) { return deliver(a, args, stdin) },
		"watch":        func(a account, args []string) (any, error) { return nil, watch(a, args, stdin, stdout) },
	}, args)
	if err != nil {
		return err
	}
	a, err := accountOf(environ)
	if err != nil {
		return err
	}
	result, err := selected(a, args)
	if err != nil || result == nil {
		return err
	}
	return plugin.Print(stdout, result)
}

// status logs in to both servers, and sends nothing.
func status(a account, args []string) (any, error) {
	if err := plugin.NewFlags().Parse(args); err != nil {
		return nil, err
	}
	box, err := a.open()
	if err != nil {
		return nil, err
	}
	box.close()
	if a.server != nil {
		client, err := a.server.openSMTP()
		if err != nil {
			return nil, err
		}
		defer client.Close()
		_ = client.Quit() // the login has been shown to work
	}
	return struct {
		From  string `json:"from"`
		Local bool   `json:"local"`
	}{a.from.Address, a.server == nil}, nil
}
