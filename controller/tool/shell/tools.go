package shell

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/charter-controller/charter/controller/sandbox"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/schema"
)

const (
	maxSeconds = 600
	maxTail    = 8 << 10 // of what a program printed before it failed
)

// Input is what a model may give any program.
type Input struct {
	Stdin       string `json:"stdin,omitempty" jsonschema:"Text for its standard input"`
	TimeoutSecs int    `json:"timeout_secs,omitempty" jsonschema:"The default is 120, and the most 600"`
}

type commandArgs struct {
	Command string `json:"command" jsonschema:"One or more lines for /bin/sh"`
	Input
}

// Tools returns the tool of the `shell` ability.
func Tools(s Shell) []tool.Tool {
	return []tool.Tool{tool.New("run_command", "shell.command.run",
		"Run a shell command in your workspace, and get all that it prints. It has no network and no credentials. "+
			"Only files last from one command to the next. To run a script in another language, give it to the interpreter as stdin.",
		func(c tool.Caller, args commandArgs) tool.Call {
			return s.forModel(c, nil, args.Input, func(*sandbox.Spec) []string { return []string{"/bin/sh", "-c", args.Command} })
		})}
}

// SkillScript returns the call that runs a file of a skill, through an interpreter if one is given.
//
// It is open to an employee without `shell`, so nothing that a model can write may
// run with it. Interpreters load code from HOME and from the working folder, so
// neither of those is the workspace.
func (s Shell) SkillScript(c tool.Caller, skill *schema.Skill, interpreter []string, file string, args []string, input Input) tool.Call {
	return s.forModel(c, skill, input, func(spec *sandbox.Spec) []string {
		home, files := spec.Dir, s.Layout.CopyOf(skill.Folder)
		spec.Env = append(slices.DeleteFunc(spec.Env, func(pair string) bool { return pair == "HOME="+home }), "CHARTER_WORKSPACE="+home)
		spec.Dir = files
		return slices.Concat(interpreter, []string{filepath.Join(files, file)}, args)
	})
}

// forModel runs the program that place gives, with its stderr in its output.
func (s Shell) forModel(caller tool.Caller, skill *schema.Skill, input Input, place func(*sandbox.Spec) []string) tool.Call {
	if input.TimeoutSecs < 0 || input.TimeoutSecs > maxSeconds {
		return tool.Call{Unusable: fmt.Errorf("timeout_secs must be from 1 to %d", maxSeconds)}
	}
	return tool.Call{Run: func(ctx context.Context) ([]byte, error) {
		c := Command{
			Desk: caller.Desk, Stdin: []byte(input.Stdin), Timeout: cmp.Or(time.Duration(input.TimeoutSecs)*time.Second, sandbox.DefaultTimeout),
			Skill: skill, Tree: caller.Began.Tree,
		}
		s.Watch(&c, caller.Employee, "")
		spec, err := s.spec(c)
		if err != nil {
			return nil, err
		}
		program := place(&spec)
		spec.Args = append([]string{"/bin/sh", "-c", `exec "$@" 2>&1`, "sh"}, program...)
		output, err := s.Sandbox.Run(ctx, spec)
		if err != nil && len(output) > 0 {
			err = fmt.Errorf("%w, after it printed:\n%s", err, bytes.ToValidUTF8(output[max(0, len(output)-maxTail):], nil))
		}
		return output, tool.ProcessError(err)
	}}
}
