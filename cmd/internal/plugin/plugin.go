// Package plugin is what the shipped plugins have in common: how they read their arguments and settings, write
// files, and tell the controller what happened. It knows nothing of any one of them.
package plugin

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
)

// ErrUncertain marks the failure of a call that may have had its effect. The controller never repeats such a call.
var ErrUncertain = errors.New("the outcome is unknown")

// Exit ends the program: with 0, with 1 if nothing happened, or with 128 if something may have.
// The values of the named variables are kept out of the message, since a server may repeat what it was sent.
func Exit(err error, secrets ...string) {
	if err == nil {
		os.Exit(0)
	}
	message := err.Error()
	for _, name := range secrets {
		if value := os.Getenv(name); value != "" {
			message = strings.ReplaceAll(message, value, "["+name+"]")
		}
	}
	fmt.Fprintln(os.Stderr, message)
	if errors.Is(err, ErrUncertain) {
		os.Exit(128)
	}
	os.Exit(1)
}

// Select returns the command whose name is the first words of args, and the rest of them.
func Select[Command any](program string, commands map[string]Command, args []string) (Command, []string, error) {
	for name, command := range commands {
		if words := strings.Fields(name); len(args) >= len(words) && slices.Equal(args[:len(words)], words) {
			return command, args[len(words):], nil
		}
	}
	var none Command
	return none, nil, fmt.Errorf("usage: %s COMMAND [--FLAG VALUE]...\ncommands: %s", program, strings.Join(slices.Sorted(maps.Keys(commands)), ", "))
}

// Print writes a value as one line of JSON. By then the command has acted, so a failure is uncertain.
func Print(stdout io.Writer, value any) error {
	encoder := json.NewEncoder(stdout)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return fmt.Errorf("%w: printing the result: %w", ErrUncertain, err)
	}
	return nil
}
