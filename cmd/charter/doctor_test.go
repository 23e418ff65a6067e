package main

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/charter-controller/charter/controller/model/modeltest"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/reconcile/source"
)

// diagnosis is what doctor said, by the name of each check: its state, its detail and its fix.
type diagnosis map[string]string

func (p *person) diagnose() diagnosis {
	p.t.Helper()
	d := diagnosis{}
	for _, c := range ask[struct{ Checks []checkup }](p, "doctor").Checks {
		d[c.Name] += fmt.Sprintf("%s: %s -> %s\n", c.State, c.Detail, c.Fix)
	}
	return d
}

func (d diagnosis) passes(t *testing.T, names ...string) {
	t.Helper()
	for _, name := range names {
		if !strings.HasPrefix(d[name], "ok: ") {
			t.Errorf("%s should pass, and is %q", name, d[name])
		}
	}
}

var fileAdvice = []string{"controls", "accounts", "proof of work", "timing", "handoffs"}

func TestDoctorAdvisesFromTheFilesAndDoesNotFail(t *testing.T) {
	t.Parallel()
	dana := foundTemplate(t)
	d := dana.diagnose()
	d.passes(t, fileAdvice...)
	contains(t, d["model default"], "warning: ", "set ANTHROPIC_API_KEY")

	dana.replace("employees/closer/controls.yaml", "  mail.message.send: approval\n", "")
	dana.replace("connections/front-desk.yaml", "MAIL_FROM: hello@", "MAIL_FROM: Dana@")
	dana.employ("clerk", `{"workflows": {
		"chase": {"trigger": {"type": "folder", "path": "in", "debounce_secs": 0.1}, "description": "Chase the debtors."},
		"off": {"trigger": {"type": "manual"}, "description": "Count.", "emit": "counted"},
		"hear": {"trigger": {"type": "event", "sources": ["Lead.qualified", "counted"]}, "activities": [{"id": "note", "requires_tools": ["write_file"], "intent": "Note it."}]}}}`,
		"workflows: {off: {enabled: false}}")
	d = dana.diagnose()
	contains(t, d["controls"], "warning: closer has no setting for mail.message.send ->")
	contains(t, d["accounts"], "warning: front-desk seems to be dana's own account ->")
	contains(t, d["proof of work"], "warning: clerk/chase can succeed with nothing done")
	contains(t, d["timing"], "warning: clerk/chase can fire while a file is being written")
	contains(t, d["handoffs"], `nothing emits "Lead.qualified"`, `waits for "counted"`)
	if strings.Count(d["proof of work"], "clerk/") != 1 {
		t.Errorf("a step that is switched off, or must call a tool, was named: %s", d["proof of work"])
	}
	dana.must("charter", "doctor")

	dana.env = append(dana.env, "TZ=Asia/Tokyo")
	contains(t, dana.diagnose()["timing"], "bookkeeper/balances goes by UTC, and this machine by JST")
	dana.replace("charter.yaml", "timezone: UTC", "timezone: Europe/Berlin")
	if timing := dana.diagnose()["timing"]; strings.Contains(timing, "UTC") {
		t.Errorf("a zone that was chosen is doubted: %s", timing)
	}
}

func TestDoctorReadsEverySecretAndAsksTheModel(t *testing.T) {
	t.Parallel()
	const key = "the-right-key"
	dana := found(t)
	contains(t, dana.diagnose()["model default"], "warning: there is none")
	model := dana.think("openai", func(r modeltest.Request) modeltest.Reply {
		if r.Key != key {
			return modeltest.Reply{Status: http.StatusUnauthorized, Problem: "no such key: " + r.Key}
		}
		return modeltest.Say("OK")
	})
	dana.replace("charter.yaml", "model: scripted", `model: scripted, key: "env:MODEL_KEY"`)
	dana.employ("shop", `{"workflows": {"paid": {"trigger": {"type": "webhook", "scheme": "stripe", "secret": "env:HOOK_SECRET"},
		"activities": [{"id": "note", "type": "command", "params": {"command": "echo paid"}}]}}}`, "")
	dana.write("connections/trial.yaml", "plugin: mail\nfor: [shop]\nstages: [dev]\nsecrets: {MAIL_PASSWORD: \"env:TRIAL\"}\n")
	contains(t, dana.exits(1, "charter", "doctor"), "secret in employees/shop/agent.json", "set HOOK_SECRET")

	dana.env = append(dana.env, "HOOK_SECRET=long-enough", "MODEL_KEY=the-wrong-key")
	if dana.must("charter", "doctor"); len(model.Requests()) > 0 {
		t.Fatal("the model was asked without --ask-models")
	}
	contains(t, dana.exits(1, "charter", "doctor", "--stage", "dev"), "set TRIAL")
	refused := dana.exits(1, "charter", "doctor", "--ask-models")
	if contains(t, refused, "no such key"); strings.Contains(refused, "the-wrong-key") {
		t.Fatalf("the key was printed:\n%s", refused)
	}
	dana.env = append(dana.env, "MODEL_KEY="+key)
	contains(t, dana.must("charter", "doctor", "--ask-models"), "scripted answered")
}

func TestDoctorAdvisesFromWhatHasRun(t *testing.T) {
	t.Parallel()
	dana := found(t)
	dana.employ("clerk", `{"workflows": {
		"blank": {"trigger": {"type": "webhook"}, "activities": [{"id": "quiet", "type": "command", "params": {"command": "true"}}], "emit": "done"},
		"hook": {"trigger": {"type": "webhook"}, "activities": [{"id": "fail", "type": "command", "params": {"command": "false"}}]},
		"hear": {"trigger": {"type": "event", "sources": ["done"]}, "description": "Think."}}}`, "")
	dana.commit("Hire a clerk")
	s := dana.host()
	d := dana.diagnose()
	d.passes(t, "login", "persona", "approvals", "emitters")
	contains(t, d["live"], "warning: clerk/hear: add a model")
	contains(t, d["first run"], "bookkeeper has no run", "clerk has no run")
	contains(t, d["first week"], "warning: clerk has 2 triggers, and hasn't worked for a week yet ->")

	for range 3 {
		dana.must("charter", "run", "receptionist", "take-bill")
		dana.must("charter", "approve", dana.awaitItem("bookkeeper asks").ID)
	}
	dana.awaitRuns("record-bill", 3)
	dana.must("charter", "run", "clerk", "blank", "--wait")
	dana.exits(1, "charter", "run", "clerk", "hook", "--wait")
	dana.must("charter", "memory", "add", "bookkeeper", "Never record a bill that has no number")
	dana.must("charter", "memory", "add", "bookkeeper", "Acme always pays late")
	d = dana.diagnose()
	contains(t, d["first run"], "warning: clerk has no run that succeeded ->")
	contains(t, d["first week"], "failed this week")
	contains(t, d["approvals"], "warning: bookkeeper's ledger.bill.create was approved every time")
	contains(t, d["emitters"], "warning: clerk/blank woke no one", "quiet")
	if contains(t, d["persona"], "Never record"); strings.Contains(d["persona"], "Acme") {
		t.Errorf("a fact was taken for a rule: %s", d["persona"])
	}

	tree, err := source.Snapshot(os.DirFS(dana.dir))
	if err != nil {
		t.Fatal(err)
	}
	built, err := revision.Build(t.Context(), tree, nil)
	if err != nil {
		t.Fatal(err)
	}
	later := pastRuns{controller: dana.api(), company: built.Company, now: time.Now().AddDate(0, 0, 8)}
	if findings := later.hurried(t.Context()); len(findings) > 0 || later.failure != nil {
		t.Errorf("after a clean week: %q, %v", findings, later.failure)
	}

	other := *dana
	other.dir = dana.home + "/other"
	dana.must("charter", "init", other.dir, "--minimal")
	contains(t, other.diagnose()["login"], "warning: ", "serves another company")
	s.stop()
	contains(t, dana.must("charter", "doctor"), "past runs weren't checked")
}
