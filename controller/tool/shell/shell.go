// Package shell makes the call that runs a command. A command runs in the
// sandbox, in its desk's workspace, with no credentials and no network.
package shell

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/charter-controller/charter/controller/sandbox"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/controller/workspace"
	"github.com/charter-controller/charter/schema"
)

// Shell runs commands.
type Shell struct {
	Sandbox *sandbox.Sandbox
	Layout  workspace.Layout
}

// Command is a script and all that it is given.
type Command struct {
	Desk    workspace.Desk
	Script  string
	Values  []string // NAME=value, which the script reads as data
	Stdin   []byte
	Timeout time.Duration

	Skill    *schema.Skill
	Tree     schema.Tree       // that holds the skill
	Programs map[string]string // variable → a plugin's program
	Readable []string
	Sealed   []string // folders in the workspace that it may only read
}

// Watch lets a command read the folders that its employee's workflows watch. It
// can't write to that of its own workflow, or it would set itself off. A model's
// command is given no workflow, and can write to none of them.
func (s Shell) Watch(c *Command, e *schema.Employee, workflow string) {
	if e == nil {
		return // the gate denies an employee that is gone
	}
	c.Readable = append(c.Readable, s.Layout.WatchedBy(c.Desk, e)...)
	for _, w := range e.Workflows {
		if w.Name == workflow || workflow == "" && w.Enabled {
			c.seal(w.Trigger.Folder)
		}
	}
}

// seal passes over the workspace itself, which stays writable, and a path whose input is unset, which mustn't be made.
func (c *Command) seal(folder *schema.Folder) {
	if folder == nil || c.Desk.Context != "" || strings.Contains(folder.Path, "{{") {
		return
	}
	if path := filepath.Clean(folder.Path); filepath.IsLocal(path) && path != "." && !slices.Contains(c.Sealed, path) {
		c.Sealed = append(c.Sealed, path)
	}
}

// maxShown is how much of a command's stdin its arguments show whole.
const maxShown = 16 << 10

// Call returns the command as the given operation.
func (s Shell) Call(operation string, c Command) tool.Call {
	stdin := string(c.Stdin)
	if len(c.Stdin) > maxShown || !utf8.Valid(c.Stdin) {
		stdin = fmt.Sprintf("(%d bytes, sha256 %x)", len(c.Stdin), sha256.Sum256(c.Stdin))
	}
	args, _ := tool.Encode(struct { // strings always encode
		Command string   `json:"command"`
		Values  []string `json:"values,omitempty"`
		Stdin   string   `json:"stdin,omitempty"`
	}{c.Script, c.Values, stdin})

	return tool.Call{Operation: operation, Args: args, Run: func(ctx context.Context) ([]byte, error) {
		spec, err := s.spec(c)
		if err != nil {
			return nil, err
		}
		output, err := s.Sandbox.Run(ctx, spec)
		return output, tool.ProcessError(err)
	}}
}

func (s Shell) spec(c Command) (sandbox.Spec, error) {
	home := s.Layout.Workspace(c.Desk)
	spec := sandbox.Spec{
		Args: []string{"/bin/sh", "-c", c.Script}, Dir: home, Env: append([]string{"HOME=" + home}, c.Values...),
		Writable: []string{home}, Readable: c.Readable, Sealed: c.Sealed, Hidden: []string{s.Layout.State},
		Stdin: bytes.NewReader(c.Stdin), Timeout: c.Timeout, MaxOutput: tool.MaxOutput,
	}
	for variable, program := range c.Programs {
		spec.Env = append(spec.Env, variable+"="+program)
	}
	if c.Skill != nil {
		files, err := s.Layout.Unpack(c.Tree, c.Skill.Folder)
		if err != nil {
			return spec, fmt.Errorf("the skill %s: %w", c.Skill.Name, err)
		}
		data := s.Layout.SkillData(c.Desk, c.Skill.Name)
		spec.Env = append(spec.Env, "NEBO_SKILL_DIR="+files, "NEBO_DATA_DIR="+data)
		spec.Readable, spec.Writable = append([]string{files}, spec.Readable...), append(spec.Writable, data)
	}
	err := workspace.Make(spec.Writable...)
	for i := 0; i < len(c.Sealed) && err == nil; i++ {
		err = workspace.MakeIn(home, c.Sealed[i])
	}
	return spec, err
}
