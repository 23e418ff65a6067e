package main

import (
	"net/http"
	"strings"
	"testing"

	"github.com/charter-controller/charter/controller/client"
)

func TestOnlyProbesAndLoggingInNeedNoToken(t *testing.T) {
	t.Parallel()
	dana := found(t)
	dana.employ("forms", `{"workflows": {"contact": {"trigger": {"type": "webhook"}, "activities": [{"id": "a", "type": "wait", "params": {"duration": 1}}]}}}`, "")
	dana.commit("Add a hook")
	s := dana.host()
	hookToken := strings.TrimSpace(dana.must("charter", "token", "--hook", "forms/contact"))

	for _, route := range []string{
		"POST /api/v1/logout", "POST /api/v1/tokens", "GET /api/v1/head", "GET /api/v1/status", "POST /api/v1/sync", "POST /api/v1/pause",
		"POST /api/v1/resume", "POST /api/v1/runs", "GET /api/v1/runs", "GET /api/v1/runs/x", "GET /api/v1/runs/x/output", "POST /api/v1/runs/x/cancel",
		"GET /api/v1/inbox", "POST /api/v1/inbox/x", "GET /company.git/info/refs?service=git-upload-pack", "POST /company.git/git-receive-pack",
		"GET /api/v1/revisions", "GET /api/v1/revisions/1", "GET /api/v1/changes", "GET /api/v1/changes/review", "POST /api/v1/changes/sign",
		"POST /api/v1/controls/plan", "POST /api/v1/controls", "POST /api/v1/installs", "POST /api/v1/links", "GET /api/v1/tokens", "POST /api/v1/tokens/x/revoke",
	} {
		method, path, _ := strings.Cut(route, " ")
		for _, token := range []string{"", "charter_guess", hookToken} {
			if status, reply := s.request(method, path, token, "{}"); status != http.StatusUnauthorized {
				t.Errorf("%s with the token %q: %d %s", route, token, status, reply)
			}
		}
	}
	for _, path := range []string{"/healthz", "/readyz", "/metrics"} {
		if status, _ := s.request("GET", path, "", ""); status != http.StatusOK {
			t.Errorf("%s: %d", path, status)
		}
	}
	if status, _ := s.request("POST", "/hooks/forms/contact", hookToken, "{}"); status != http.StatusAccepted {
		t.Errorf("a hook with its token: %d", status)
	}
	if status, _ := s.request("POST", "/hooks/forms/contact", dana.api().Token, "{}"); status != http.StatusUnauthorized {
		t.Errorf("a hook with a person's token: %d", status)
	}

	stranger := newPerson(t, "eve")
	stranger.must("charter", "init", stranger.home+"/own")
	contains(t, stranger.exits(1, "charter", "login", s.url), "is no one's in charter.yaml")
	stranger.exits(128, "git", "clone", s.url+"/company.git")
}

func TestEachRoleMayDoItsPartAndNoMore(t *testing.T) {
	t.Parallel()
	dana := found(t)
	ash, max := dana.invite("ash", "approver"), dana.invite("max", "member")
	dana.employ("payer", `{"requires": {"interfaces": ["ledger"]}, "workflows": {"pay": {"trigger": {"type": "manual"}, "activities": [
		{"id": "pay", "type": "operation", "params": {"operation": "ledger.billpayment.create", "input": {"vendor": "Acme Paper", "amountCents": 100}}}]}}}`, "")
	dana.replace("connections/books.yaml", "[bookkeeper]", "[bookkeeper, payer]")
	dana.commit("Grow")
	s := dana.host()
	ash.join(s)
	max.join(s)

	max.takeBill(100)
	bill := ask[[]client.Item](max, "inbox")[0].ID
	contains(t, max.exits(1, "charter", "approve", bill), "only an owner or an approver")
	ash.must("charter", "approve", bill)

	contains(t, max.exits(1, "charter", "run", "payer", "pay", "--mode", "full_access"), "only an owner may loosen")
	contains(t, max.exits(1, "charter", "run", "payer", "pay", "--mode", "plan", "--wait"), "in plan mode only reads run")
	if r := ask[client.Run](dana, "run", "payer", "pay", "--mode", "full_access", "--wait"); r.State != "waiting" {
		t.Fatalf("no mode loosens a critical operation, but the run is %s", r.State)
	}
	payment := ask[[]client.Item](ash, "inbox")[0].ID
	contains(t, ash.exits(1, "charter", "approve", payment), "only an owner")
	dana.must("charter", "approve", payment)
	if r := dana.awaitRuns("pay", 2)[0]; r.State != "succeeded" {
		t.Fatalf("the approved payment: %+v", r)
	}

	max.must("charter", "pause")
	contains(t, ash.exits(1, "charter", "resume"), "only an owner")
	dana.must("charter", "resume")

	// A token ends when its key leaves the repository, or its holder logs out.
	dana.replace("charter.yaml", "  max:", "  # max:")
	dana.commit("Remove max")
	dana.must("git", "push")
	contains(t, max.exits(1, "charter", "login", s.url), "no one's in charter.yaml")
	contains(t, max.exits(1, "charter", "status"), "not logged in")
	max.exits(128, "git", "fetch")
	ash.must("charter", "logout")
	contains(t, ash.exits(1, "charter", "status"), "charter login")
}
