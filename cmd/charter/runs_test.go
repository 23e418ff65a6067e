package main

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/charter-controller/charter/controller/client"
)

// The step "slow" of the workflow "held" stands still until there is a file named go.
const porter = `{"workflows": {
	"held": {"trigger": {"type": "manual"}, "activities": [
		{"id": "first", "type": "command", "params": {"command": "echo one"}},
		{"id": "slow", "type": "command", "params": {"command": "echo >> begun; until [ -e go ]; do sleep 0.02; done; echo two"}},
		{"id": "last", "type": "command", "params": {"command": "echo {{nodes.slow}} three"}}]},
	"bytes": {"trigger": {"type": "manual"}, "activities": [
		{"id": "raw", "type": "command", "params": {"command": "printf '\\033[2J\\000\\377'"}},
		{"id": "nothing", "type": "command", "params": {"command": "true"}}]}}}`

func hostPorter(t *testing.T, flags ...string) (dana *person, s *server, workspace string) {
	t.Parallel()
	dana = found(t)
	dana.employ("porter", porter, "department: operations\n")
	dana.commit("Hire a porter")
	s = dana.host(flags...)
	return dana, s, filepath.Join(s.state, "workspaces", "porter")
}

func (p *person) startHeld(workspace string) string {
	id := ask[client.Run](p, "run", "porter", "held").ID
	eventually(p.t, "the slow step has begun", func() bool { return exists(filepath.Join(workspace, "begun")) })
	return id
}

func letPorterGo(t *testing.T, workspace string) {
	if err := os.WriteFile(filepath.Join(workspace, "go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestRunsShowsEachStepAndFollowsALiveRun(t *testing.T) {
	dana, _, workspace := hostPorter(t)
	id := dana.startHeld(workspace)
	follow := dana.command("charter", "runs", id, "--follow")
	stdout, err := follow.StdoutPipe()
	if err != nil || follow.Start() != nil {
		t.Fatal("can't follow the run", err)
	}
	shown := bufio.NewReader(stdout)
	for line := ""; !strings.Contains(line, "slow: started"); {
		if line, err = shown.ReadString('\n'); err != nil {
			t.Fatal(err)
		}
	}
	letPorterGo(t, workspace)
	rest, _ := io.ReadAll(shown)
	if contains(t, string(rest), "slow: succeeded in ", "last: succeeded in ", id+" porter/held succeeded"); follow.Wait() != nil || strings.Contains(string(rest), "first") {
		t.Fatalf("follow ended with %s:\n%s", follow.ProcessState, rest)
	}
	contains(t, dana.must("charter", "runs", id), "by manual trigger, for dana", `input     {"command":"echo >> begun`, "allowed   workflow.command.run", "output    one")
	contains(t, dana.exits(1, "charter", "cancel", id), "already ended")

	stopped := ask[client.Run](dana, "run", "porter", "bytes", "--wait")
	text := dana.must("charter", "runs", stopped.ID)
	if contains(t, text, `stopped: step "nothing" had no output`); strings.ContainsAny(text, "\x1b\x00") {
		t.Fatalf("an output steers the terminal: %q", text)
	}
	if raw := dana.must("charter", "runs", stopped.ID, "--step", "raw"); raw != "\x1b[2J\x00\xff" {
		t.Fatalf("--step gave %q", raw)
	}
	if listed := dana.must("charter", "runs", "--state", "stopped"); !strings.Contains(listed, stopped.ID) || strings.Contains(listed, id) {
		t.Fatal(listed)
	}
	contains(t, dana.exits(1, "charter", "runs", stopped.ID, "--step", "rare"), `has no step "rare"`)
	contains(t, dana.exits(1, "charter", "runs", "run-none"), "no such run")
	contains(t, dana.exits(2, "charter", "runs", "--limit", "0"), "--limit")
}

func TestSIGTERMLetsACallFinishAndStartsNoOther(t *testing.T) {
	dana, s, workspace := hostPorter(t)
	id := dana.startHeld(workspace)
	if err := s.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	eventually(t, "it takes no more work", func() bool {
		status, _ := s.request("GET", "/readyz", "", "")
		return status == http.StatusServiceUnavailable
	})
	letPorterGo(t, workspace)
	if <-s.exited; !s.cmd.ProcessState.Success() {
		t.Fatal(s.cmd.ProcessState)
	}
	s.start()
	r := dana.awaitRuns("held", 1)[0]
	if begun, _ := os.ReadFile(filepath.Join(workspace, "begun")); r.ID != id || r.State != "succeeded" || len(begun) != 1 {
		t.Fatalf("after %d starts of the slow step: %+v", len(begun), r)
	}
}

func TestACallThatOutlastsTheGraceHasAnUnknownOutcome(t *testing.T) {
	dana, s, workspace := hostPorter(t, "--grace", "10ms")
	dana.startHeld(workspace)
	s.stop()
	s.start()
	dana.awaitRuns("held", 1)
	contains(t, dana.must("charter", "inbox"), "Outcome unknown: porter was cut off")
	contains(t, dana.must("charter", "resolve", ask[[]client.Item](dana, "inbox")[0].ID, "--done", "--output", "by hand,"), "succeeded", "by hand, three")
}
