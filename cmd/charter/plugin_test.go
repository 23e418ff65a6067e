package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/charter-controller/charter/controller/client"
)

// postProgram is a plugin that does as its first word says.
const postProgram = `#!/bin/sh
verb=$1; shift
case $verb in
send) while [ $# -gt 0 ]; do [ "$1" = --attach ] && { cat "$2"; (echo x >"$2") 2>/dev/null && echo writable; }; shift; done; echo sent ;;
stdin) cat ;;
words) printf '[%s]' "$@" ;;
env) env ;;
helper) "$HELPER_BIN" ;;
hang) sleep 600 ;;
flood) yes ;;
crash) echo "out of cheese" >&2; kill -SEGV $$ ;;
tell) echo "it is $POST_TOKEN, or $(printf 'me:%s' "$POST_TOKEN" | base64)" ;;
linger) : >"$CHARTER_WORKSPACE/lingering"; sleep 600 ;;
shout) echo "it is $POST_TOKEN" >&2; exit 1 ;;
follow) echo "{\"id\": \"1\", \"token\": \"$POST_TOKEN\"}"; echo "$POST_TOKEN" >&2; exit 1 ;;
login) echo "open the page" >&2; read code; echo "$code" >"$POST_DIR/session" ;;
status) [ -f "$POST_DIR/session" ] || { echo "not logged in with $POST_TOKEN" >&2; exit 1; } ;;
sh) exec sh ;;
esac
`

const postManifest = `{
  "slug": "post",
  "auth": {"type": "oauth_cli", "profileDirEnv": "POST_DIR", "commands": {"login": "login", "status": "status"}},
  "dependencies": [{"name": "helper"}, {"name": "absent", "optional": true}],
  "permissions": {"envAllow": ["POST_*", "OUTSIDE"], "envDeny": ["POST_DEBUG"]},
  "events": [{"name": "came", "command": "follow"}],
  "interfaceBindings": {"mail.message.send": "send {to[]:--to} {subject?:--subject} {attachments[]:--attach}"},
  "capabilities": {"configSchema": [{"key": "POST_TOKEN", "secret": true, "required": true}]}
}`

// kitManifest binds nothing, so its tools answer only to their own rules.
const kitManifest = `{
  "slug": "kit", "binaryName": "post",
  "auth": {"type": "env"},
  "dependencies": ["helper"],
  "permissions": {"envAllow": ["POST_*", "OUTSIDE"], "envDeny": ["POST_DEBUG"]},
  "events": [{"name": "came", "command": "follow"}],
  "capabilities": {"tools": [
    {"name": "count.up", "command": "stdin", "inputSchema": {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}},
    {"name": "careful", "command": "stdin", "approval": true},
    {"name": "hang", "command": "hang", "timeoutSeconds": 1},
    {"name": "flood", "command": "flood"}, {"name": "crash", "command": "crash"}, {"name": "env", "command": "env"},
    {"name": "helper", "command": "helper"}, {"name": "tell", "command": "tell"}, {"name": "shout", "command": "shout"},
    {"name": "linger", "command": "linger"}
  ]}
}`

const plantedToken = "pl4nted-t0ken-9f27c1"

func (p *person) addPostPlugins() {
	p.env = append(p.env, "TEST_POST_TOKEN="+plantedToken, "OUTSIDE=of the controller")
	p.write("plugins/post/plugin.json", postManifest)
	p.write("plugins/post/post", postProgram)
	p.write("plugins/kit/plugin.json", kitManifest)
	p.write("plugins/kit/post", postProgram)
	p.write("plugins/helper/plugin.json", `{"slug": "helper"}`)
	p.write("plugins/helper/helper", "#!/bin/sh\necho helped\n")
}

// oneStepEach returns workflows that each perform one operation, from name, operation and input in threes.
func oneStepEach(steps ...string) string {
	var workflows []string
	for step := range slices.Chunk(steps, 3) {
		workflows = append(workflows, fmt.Sprintf(`%q: {"trigger": {"type": "manual"}, "activities": [{"id": "do", "type": "operation", "params": {"operation": %q, "input": %s}}]}`, step[0], step[1], step[2]))
	}
	return strings.Join(workflows, ",\n")
}

// settle runs one of the clerk's workflows, with inputs as names and values in twos, until it ends or waits.
func (p *person) settle(workflow string, inputs ...string) client.Run {
	p.t.Helper()
	request := client.RunRequest{Employee: "clerk", Workflow: workflow, Inputs: map[string]json.RawMessage{}}
	for pair := range slices.Chunk(inputs, 2) {
		request.Inputs[pair[0]], _ = json.Marshal(pair[1])
	}
	r, err := p.api().Start(p.t.Context(), request)
	if err == nil {
		r, err = p.api().Wait(p.t.Context(), r.ID)
	}
	if err != nil {
		p.t.Fatalf("%s: %v", workflow, err)
	}
	return r
}

func wantRun(t *testing.T, r client.Run, state string, says ...string) {
	t.Helper()
	if r.State != state {
		t.Fatalf("%s is %s, want %s: %s", r.Workflow, r.State, state, r.Reason)
	}
	contains(t, r.Output+r.Reason, says...)
}

// approveRun answers the one ask of a run, and returns it with the run once that has ended.
func (p *person) approveRun(r client.Run) (item client.Item, ended client.Run) {
	p.t.Helper()
	items, err := p.api().Inbox(p.t.Context())
	i := slices.IndexFunc(items, func(item client.Item) bool { return item.Run == r.ID })
	if err != nil || i < 0 {
		p.t.Fatalf("%s, which is %s (%s), has no ask: %v", r.Workflow, r.State, r.Reason, err)
	}
	if _, err := p.api().Answer(p.t.Context(), items[i].ID, client.Answer{Answer: "approved"}); err != nil {
		p.t.Fatal(err)
	}
	eventually(p.t, "the run ends", func() bool {
		ended, _ = p.api().Run(p.t.Context(), r.ID, "")
		return !ended.EndedAt.IsZero()
	})
	return items[i], ended
}

func (p *person) awaitConnection(name, what string, holds func(client.Connection) bool) (found client.Connection) {
	p.t.Helper()
	eventually(p.t, name+" "+what, func() bool {
		status, _ := p.api().Status(p.t.Context())
		return slices.ContainsFunc(status.Connections, func(c client.Connection) bool { found = c; return c.Name == name && holds(c) })
	})
	return found
}

func (p *person) awaitConnectionState(name, state string) client.Connection {
	p.t.Helper()
	return p.awaitConnection(name, "is "+state, func(c client.Connection) bool { return c.State == state })
}

func TestDeclaredToolsAndRawCalls(t *testing.T) {
	t.Parallel()
	dana := found(t)
	dana.addPostPlugins()
	dana.write("connections/kit.yaml", "plugin: kit\nfor: [clerk]\nenv: {POST_HOST: h, POST_DEBUG: x, STRAY: y}\n")
	steps := []string{
		"count", "plugin.kit.count.up", `{"n": 3, "display": "three"}`, "miscount", "plugin.kit.count.up", `{"n": "3"}`,
		"raw", "plugin.kit.exec", `{"args": ["words", "a b", "$HOME"]}`, "misraw", "plugin.kit.exec", `{"args": ["words"], "stdin": "x"}`,
	}
	for _, name := range []string{"careful", "hang", "flood", "crash", "env", "helper"} {
		steps = append(steps, name, "plugin.kit."+name, "{}")
	}
	dana.employ("clerk", `{"workflows": {`+oneStepEach(steps...)+`}}`, "mode: full_access\n")
	dana.commit("Add a clerk")
	s := dana.host()

	wantRun(t, dana.settle("hang"), "failed", "the plugin kit", "took too long", "1s")
	wantRun(t, dana.settle("flood"), "failed", "the plugin kit", "printed too much")
	wantRun(t, dana.settle("crash"), "failed", "the plugin kit", "exit status 139", "out of cheese")
	wantRun(t, dana.settle("count"), "succeeded", `{"n":3}`)
	wantRun(t, dana.settle("miscount"), "failed", "don't fit its input schema")
	wantRun(t, dana.settle("misraw"), "failed", "and nothing else")
	wantRun(t, dana.settle("helper"), "succeeded", "helped")
	wantRun(t, dana.settle("careful"), "waiting")
	_, raw := dana.approveRun(dana.settle("raw"))
	wantRun(t, raw, "succeeded", "[a b][$HOME]")

	env := dana.settle("env")
	wantRun(t, env, "succeeded", "POST_HOST=h", "CHARTER_WORKSPACE="+filepath.Join(s.state, "workspaces", "clerk"))
	for _, name := range []string{"POST_DEBUG", "STRAY", "OUTSIDE", "TEST_POST_TOKEN"} {
		if strings.Contains(env.Output, name) {
			t.Errorf("the plugin was given %s:\n%s", name, env.Output)
		}
	}
}

func TestWhatIsSentIsWhatWasApproved(t *testing.T) {
	t.Parallel()
	dana := found(t)
	dana.addPostPlugins()
	dana.employ("clerk", `{"requires": {"interfaces": ["mail"]}, "workflows": {`+oneStepEach(
		"send", "mail.message.send", `{"to": "{{inputs.to}}", "attachments": ["{{inputs.file}}"]}`,
		"forward", "mail.message.send", `{"to": "lee@alder.example", "forwardTo": "eve"}`,
	)+`}}`, "operations: {mail.message.send: {setting: always, recipients: ['@alder.example']}}\n")
	contains(t, dana.must("charter", "connect", "post", "--for", "clerk", "--secret", "POST_TOKEN=env:TEST_POST_TOKEN"), "--state DIR")
	dana.commit("Add a clerk")
	s := dana.host()

	contains(t, dana.awaitConnectionState("post", "unhealthy").Problem, "not logged in with [secret]")
	_, metrics := s.request("GET", "/metrics", "", "")
	contains(t, metrics, `charter_connections{state="unhealthy"} 1`)
	login := dana.command("charter", "connect", "post", "--state", s.state)
	login.Stdin = strings.NewReader("4711\n")
	said, err := login.CombinedOutput()
	if session, _ := os.ReadFile(filepath.Join(s.state, "accounts", "post", "session")); err != nil || string(session) != "4711\n" {
		t.Fatalf("the login left %q: %v\n%s", session, err, said)
	}
	contains(t, string(said), "open the page")
	dana.awaitConnectionState("post", "healthy")

	workspace := &person{t: t, dir: filepath.Join(s.state, "workspaces", "clerk")}
	workspace.write("out/offer.txt", "ten euros\n")
	workspace.write("token.txt", plantedToken)
	if err := os.Symlink(filepath.Join(s.state, "accounts", "post", "session"), filepath.Join(workspace.dir, "link")); err != nil {
		t.Fatal(err)
	}
	for file, cause := range map[string]string{"link": "escapes", "../bookkeeper/x": "outside", "token.txt": "holds a secret", "out": "plain file"} {
		wantRun(t, dana.settle("send", "to", "lee@alder.example", "file", file), "failed", cause)
	}
	wantRun(t, dana.settle("forward"), "waiting")

	waiting := dana.settle("send", "to", "kim@birch.example", "file", "out/offer.txt")
	workspace.write("out/offer.txt", "a million euros\n")
	s.kill()
	s.start()
	item, sent := dana.approveRun(waiting)
	contains(t, string(item.Args), fmt.Sprintf(`{"path":"out/offer.txt","size":10,"sha256":"%x"}`, sha256.Sum256([]byte("ten euros\n"))))
	if sent.Output != "ten euros\nsent\n" {
		t.Fatalf("the plugin printed %q (%s)", sent.Output, sent.Reason)
	}
	s.stop()
	s.start()
	eventually(t, "the snapshot is removed", func() bool {
		left, err := os.ReadDir(filepath.Join(s.state, "attachments"))
		return err == nil && len(left) == 0
	})
}

func TestAPlantedSecretAppearsNowhere(t *testing.T) {
	t.Parallel()
	dana := found(t)
	dana.addPostPlugins()
	dana.commit("Add plugins")
	s := dana.host("--log-level", "debug")
	set := dana.command("charter", "secret", "set", "kit")
	const planted = "pl4nted/in+the-repository"
	set.Stdin = strings.NewReader(planted + "\n")
	if said, err := set.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	dana.write("connections/kit.yaml", "plugin: kit\nfor: [clerk]\nsecrets: {POST_TOKEN: 'age:kit'}\n")
	dana.employ("clerk", `{"workflows": {`+oneStepEach("tell", "plugin.kit.tell", "{}", "shout", "plugin.kit.shout", "{}", "linger", "plugin.kit.linger", "{}")+`,
		"follow": {"trigger": {"type": "watch", "plugin": "kit", "event": "came"}, "activities": [{"id": "show", "type": "command", "params": {"command": "cat", "stdin": "inputs._watch_payload"}}]},
		"pass": {"trigger": {"type": "manual"}, "activities": [{"id": "do", "type": "operation", "params": {"operation": "plugin.kit.tell", "input": {"note": "{{inputs.a}}{{inputs.b}}"}}}]}
	}}`, "mode: full_access\n")
	seen := dana.deploy("Add a clerk")

	wantRun(t, dana.settle("tell"), "succeeded", "it is [secret], or bWU6[secret]")
	wantRun(t, dana.settle("shout"), "failed", "it is [secret]")
	wantRun(t, dana.awaitRuns("follow", 1)[0], "succeeded", "[secret]")
	// The controller joins the halves itself, so that no request holds the value.
	for _, mode := range []string{"plan", "ask", "automatic", "full_access"} {
		_, all, _ := dana.try("charter", "run", "clerk", "pass", "--mode", mode, "--wait", "--input", "a="+planted[:9], "--input", "b="+planted[9:])
		contains(t, all, "denied", "a secret's value")
		seen += all
	}

	dana.must("charter", "run", "clerk", "linger")
	eventually(t, "the plugin runs", func() bool { return exists(filepath.Join(s.state, "workspaces", "clerk", "lingering")) })
	processes, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range processes {
		if words, _ := os.ReadFile(path); strings.Contains(string(words), planted) {
			t.Errorf("the secret is in %s", path)
		}
	}

	runs, _ := dana.api().Runs(t.Context(), client.RunFilter{})
	paths := []string{"/metrics", "/api/v1/status", "/api/v1/inbox", "/api/v1/runs"}
	for _, r := range runs {
		paths = append(paths, "/api/v1/runs/"+r.ID, "/api/v1/runs/"+r.ID+"/output")
	}
	for _, path := range paths {
		_, reply := s.request("GET", path, dana.api().Token, "")
		seen += reply
	}
	s.kill()
	if strings.Contains(seen+s.output(), planted) {
		t.Errorf("the secret is in a reply or the log:\n%s", seen+s.output())
	}
	for _, folder := range []string{s.state, dana.dir} {
		err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if content, _ := os.ReadFile(path); strings.Contains(string(content), planted) {
				t.Errorf("the secret is in %s", path)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}
