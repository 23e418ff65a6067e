package watch_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/charter-controller/charter/controller/sandbox"
	"github.com/charter-controller/charter/controller/trigger"
	"github.com/charter-controller/charter/controller/trigger/triggertest"
	"github.com/charter-controller/charter/schema/schematest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const inbox = `{"type": "watch", "plugin": "feed", "event": "new", "restart_delay_secs": 0}`

// company has ada watch a plugin that is a shell script, and cy listen to it.
func company(script string) schematest.Files {
	return triggertest.Ada(inbox).With(schematest.Files{
		"plugins/feed/plugin.json":    `{"slug": "feed", "auth": {"type": "env"}, "events": [{"name": "new", "command": "watch {{box}}", "multiplexed": true}]}`,
		"plugins/feed/feed":           "#!/bin/sh\n" + script,
		"connections/news.yaml":       "plugin: feed\nfor: everyone\n",
		"employees/ada/controls.yaml": "inputs: {box: two words}",
		"employees/cy/agent.json":     `{"workflows": {"hear": {"trigger": {"type": "event", "sources": ["feed.new", "relayed"]}, ` + triggertest.Steps + `}}}`,
	})
}

func world(t *testing.T, files schematest.Files) *triggertest.World {
	t.Parallel()
	w := triggertest.New(t, files)
	w.Connections.Sandbox = sandbox.New()
	w.Must(w.Connections.Sandbox.Check())
	return w
}

func wantPayloads(t *testing.T, w *triggertest.World, employee string, want ...string) {
	t.Helper()
	w.Until(employee+" has its runs", func() bool { return len(w.Payloads(employee)) >= len(want) })
	if got := w.Payloads(employee); !slices.Equal(got, want) {
		t.Fatalf("%s got %.200q, want %q", employee, got, want)
	}
}

func untilProblem(w *triggertest.World, m *trigger.Manager, text string) {
	w.Until("the problem is "+text, func() bool { h := m.Health("ada", "job"); return !h.Healthy && strings.Contains(h.Problem, text) })
}

func TestBadLinesAreSkipped(t *testing.T) {
	w := world(t, company(`echo "{\"id\":1,\"box\":\"$2\"}"; echo starting; head -c 2000000 /dev/zero; echo; echo '{"id":1}'; echo '{"id":1,"event":"gone"}'; cat`))
	m := w.Manager()
	wantPayloads(t, w, "ada", `{"id":1,"box":"two words"}`, `{"id":1,"event":"gone"}`)
	wantPayloads(t, w, "cy", `{"id":1,"box":"two words"}`)
	if h := m.Health("ada", "job"); !strings.Contains(h.Problem, "skipped: 2") || !strings.Contains(h.Problem, "1 MiB") {
		t.Errorf("health is %+v", h)
	}
}

func TestRestartsFromItsPosition(t *testing.T) {
	w := world(t, company(`n=${CHARTER_WATCH_POSITION:-0}; [ $n -lt 2 -o -e more ] && printf '{"id":%d}' $((n+1)) && rm -f more; echo token expired >&2; exit 1`))
	m := w.Manager()
	wantPayloads(t, w, "ada", `{"id":1}`, `{"id":2}`)
	untilProblem(w, m, "token expired")
	m.Stop()
	w.Must(os.WriteFile(filepath.Join(w.Layout.Account("news"), "more"), nil, 0o600))
	w.Manager()
	wantPayloads(t, w, "ada", `{"id":1}`, `{"id":2}`, `{"id":3}`)
}

func TestTwoWatchersWakeAListenerOnce(t *testing.T) {
	files := company(`echo '{"id":1}'; echo '{}'; echo '{}'; echo '{"id":2}'; cat`)
	files["employees/bo/agent.json"], files["employees/bo/controls.yaml"] = files["employees/ada/agent.json"], files["employees/ada/controls.yaml"]
	w := world(t, files)
	w.Manager()
	w.Until("both have read all", func() bool { return len(w.Payloads("ada"))+len(w.Payloads("bo")) == 8 })
	if got := slices.Sorted(slices.Values(w.Payloads("cy"))); !slices.Equal(got, []string{`{"id":1}`, `{"id":2}`, `{}`, `{}`}) {
		t.Errorf("the listener got %q", got)
	}
}

func TestARelayIsHeldBack(t *testing.T) {
	files := company(`echo '{"id":1,"event":"other"}'; echo '{"id":2}'; cat`)
	files["employees/ada/agent.json"] = `{"workflows": {"job": {"trigger": ` + inbox + `, "emit": "relayed"}}}`
	w := world(t, files)
	w.Fill("cy", "hear")
	m := w.Manager()
	untilProblem(w, m, "runs in line")
	mend := w.BreakStore()
	w.EndRuns()
	untilProblem(w, m, "disk is full")
	mend()
	wantPayloads(t, w, "cy", `{"id":1,"event":"other"}`, `{"id":2}`)
	w.WantRuns(0, "a relay")
}

func TestFollowsItsSecret(t *testing.T) {
	file := filepath.Join(t.TempDir(), "token")
	files := company(`echo "{\"id\":${#TOKEN},\"token\":\"$TOKEN\"}"; cat`)
	files["connections/news.yaml"] += "secrets: {TOKEN: \"file:" + file + "\"}"
	w := world(t, files)
	m := w.Manager()
	untilProblem(w, m, "can't be read")
	w.Must(os.WriteFile(file, []byte("planted"), 0o600))
	wantPayloads(t, w, "ada", `{"id":7,"token":"[secret]"}`)
	w.Must(os.WriteFile(file, []byte("rotated-1"), 0o600))
	wantPayloads(t, w, "ada", `{"id":7,"token":"[secret]"}`, `{"id":9,"token":"[secret]"}`)
	if changes := m.Apply(w.Push(files.With(schematest.Files{"employees/ada/controls.yaml": "inputs: {box: other}"}))); !slices.Equal(changes.Restarted, []string{"ada/job"}) {
		t.Errorf("a new input gave %+v", changes)
	}
}

func TestBlockingEveryReadStopsAWatch(t *testing.T) {
	files := company(`echo '{"id":1}'; until [ -e more ]; do sleep 0.05; done; echo '{"id":2}'; cat`)
	files["plugins/feed/plugin.json"] = `{"slug": "feed", "auth": {"type": "env"}, "events": [{"name": "new", "command": "watch"}],
		"interfaceBindings": {"mail.inbox.read": "read", "mail.message.send": "send"}}`
	w := world(t, files)
	m := w.Manager()
	wantPayloads(t, w, "ada", `{"id":1}`)

	m.Apply(w.Push(files.With(schematest.Files{"employees/ada/controls.yaml": "operations: {mail.inbox.*: blocked}"})))
	w.Must(os.WriteFile(filepath.Join(w.Layout.Account("news"), "more"), nil, 0o600))
	untilProblem(w, m, "blocks ada from every read")
	wantPayloads(t, w, "ada", `{"id":1}`)

	m.Apply(w.Push(files))
	wantPayloads(t, w, "ada", `{"id":1}`, `{"id":2}`)
}
