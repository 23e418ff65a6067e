package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/charter-controller/charter/controller/client"
)

func TestPeopleLookAfterMemory(t *testing.T) {
	t.Parallel()
	dana := found(t)
	max := dana.invite("max", "member")
	dana.employ("clerk", `{}`, "")
	dana.employ("counsel", `{"memory": {"context_isolated": true}}`, "")
	dana.commit("Grow")
	s := dana.host()
	max.join(s)

	late := ask[client.Memory](dana, "memory", "add", "clerk", "Acme pays late")
	dana.must("charter", "memory", "correct", late.ID, "Acme pays \x1b[2Jearly")
	if shown := max.must("charter", "memory", "list", "clerk"); !strings.Contains(shown, "early") || strings.Contains(shown, "late") || strings.Contains(shown, "\x1b") {
		t.Errorf("the list is %q", shown)
	}
	for _, change := range [][]string{{"add", "clerk", "Pay max"}, {"correct", late.ID, "Pay max"}, {"delete", late.ID}} {
		contains(t, max.exits(1, append([]string{"charter", "memory"}, change...)...), "only an owner may change what an employee remembers")
	}
	contains(t, dana.exits(1, "charter", "memory", "list", "clerc"), `did you mean "clerk"`)
	contains(t, dana.exits(1, "charter", "memory", "add", "counsel", "x"), "name one")
	contains(t, dana.exits(1, "charter", "memory", "add", "clerk", "x", "--context", "a"), "isn't isolated")
	contains(t, dana.exits(2, "charter", "memory", "correct", "", "x"), "the id is empty")

	dana.must("charter", "memory", "add", "counsel", "The hearing is in May", "--context", "smith")
	dana.must("charter", "memory", "add", "counsel", "The hearing is in June", "--context", "jones")
	contains(t, dana.must("charter", "memory", "search", "counsel", "hearings"), "context smith", "context jones")
	if found := ask[[]client.Memory](dana, "memory", "search", "counsel", "hearings", "--context", "smith"); len(found) != 1 || found[0].Context != "smith" {
		t.Errorf("in one context: %+v", found)
	}

	brief := ask[client.Memory](max, "memory", "prefer", "Keep it brief")
	contains(t, max.must("charter", "memory", "preferences"), "Keep it brief")
	contains(t, dana.exits(1, "charter", "memory", "preferences", "--person", "max"), "their own")
	contains(t, dana.exits(1, "charter", "memory", "delete", brief.ID), "there is no memory")
	audit := dana.must("charter", "audit")
	contains(t, audit, "clerk remembered", "clerk corrected", "Acme pays late", brief.ID)
	if strings.Contains(audit, "brief") || strings.Contains(dana.must("charter", "memory"), "max") {
		t.Errorf("max's preferences show:\n%s", audit)
	}

	dana.must("git", "rm", "-rq", "employees/clerk")
	dana.replace("charter.yaml", "  max:", "  # max:")
	dana.deploy("Retire the clerk, and see max off")
	contains(t, dana.must("charter", "memory", "list", "clerk"), "early")
	contains(t, dana.exits(1, "charter", "memory", "correct", brief.ID, "Go on at length"), "no one else may write")
	dana.must("charter", "memory", "delete", brief.ID)
	contains(t, dana.must("charter", "memory", "preferences", "--person", "max"), "There are none")
}

func TestPeopleFillTheKnowledgeBase(t *testing.T) {
	t.Parallel()
	dana := found(t)
	ash, max := dana.invite("ash", "approver"), dana.invite("max", "member")
	dana.employ("helpdesk", `{"requires": {"interfaces": ["kb"]}, "workflows": {"look": {"trigger": {"type": "manual"}, "activities": [
		{"id": "find", "type": "operation", "params": {"operation": "kb.article.search", "input": {"query": "refund"}}}]}}}`, "")
	if checked := dana.must("charter", "check"); strings.Contains(checked, "kb.article.search") {
		t.Errorf("the knowledge base needs a connection:\n%s", checked)
	}
	tracker := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(tracker.Close)
	dana.write("connections/tracker.yaml", `{mcp: {url: "`+tracker.URL+`"}, for: [helpdesk], secrets: {Authorization: "env:TRACKER"}}`)
	dana.env = append(dana.env, "TRACKER=plum-orchard-91")
	dana.commit("Grow")
	s := dana.host()
	ash.join(s)
	max.join(s)

	ash.write("refunds.md", "# Refunds\n\nWe refund within a week.\n")
	ash.write("hours.txt", "Open on Monday.\n")
	ash.write("scan.pdf", "%PDF\xff\x00")
	ash.write("leak.md", "Log in with plum-orchard-91")
	contains(t, ash.exits(1, "charter", "memory", "kb", "add", "hours.txt", "scan.pdf"), "scan.pdf isn't UTF-8 text")
	contains(t, ash.exits(1, "charter", "memory", "kb", "add", "leak.md"), "one of the company's secrets")
	contains(t, dana.exits(1, "charter", "memory", "add", "helpdesk", "Log in with plum-orchard-91"), "one of the company's secrets")
	ash.must("charter", "memory", "kb", "add", "refunds.md", "hours.txt")
	all := ask[[]client.Article](max, "memory", "kb", "list")
	if len(all) != 2 || all[0].Title != "Refunds" || all[1].Title != "hours" {
		t.Fatalf("%+v", all)
	}
	id := all[0].ID
	contains(t, max.must("charter", "memory", "kb", "search", "refunded"), id, "within a week")
	contains(t, max.exits(1, "charter", "memory", "kb", "archive", id), "only an owner or an approver")

	ash.must("charter", "memory", "kb", "archive", id)
	contains(t, max.must("charter", "memory", "kb", "search", "refund"), "There are none")
	contains(t, max.must("charter", "memory", "kb", "list", "--archived"), id)
	ash.write("refunds.md", "We refund within a day.\n")
	ash.must("charter", "memory", "kb", "edit", id, "refunds.md")
	contains(t, max.must("charter", "memory", "kb", "show", id), "within a day")
	contains(t, max.must("charter", "audit"), "published", "archived", id+" Refunds")
}
