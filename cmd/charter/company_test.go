package main

import (
	"net/http"
	"strings"
	"testing"

	"github.com/charter-controller/charter/controller/client"
)

func TestEachKindOfCodeCanBePastedIntoAChat(t *testing.T) {
	t.Parallel()
	dana := found(t)
	dana.host()
	for name, want := range map[string]string{
		"chief-of-staff": "employees/chief-of-staff/AGENT.md", "date-math": "skills/date-math/SKILL.md",
		"credit-check": "workflows/credit-check/workflow.json", "quote-to-cash": "employees/sales-rep/AGENT.md",
	} {
		var code string
		for _, offer := range ask[[]struct{ Name, Code string }](dana, "market", name) {
			if offer.Name == name {
				code = offer.Code
			}
		}
		pasted := ask[struct{ Proposal client.Item }](dana, "chat", "receptionist", code)
		contains(t, string(pasted.Proposal.Args), want)
	}
}

func TestTheInboxIsFilteredByDepartment(t *testing.T) {
	t.Parallel()
	dana, c := hostCrowd(t, 20) // the first two clerks wait for an approval
	v := dana.visit(c.URL())
	for department, want := range map[string][2]bool{"": {true, true}, "accounting": {true, false}, "sales": {false, true}, "legal": {}} {
		page := v.get("/inbox?department=" + department)
		if got := [2]bool{strings.Contains(page, "ask-0"), strings.Contains(page, "ask-1")}; got != want {
			t.Errorf("the department %q shows %v, want %v", department, got, want)
		}
	}
}

func TestTwoCompaniesShareNoKnowledgeAndNoToken(t *testing.T) {
	t.Parallel()
	alder, birch := found(t), found(t)
	ours, theirs := alder.host(), birch.host()
	alder.write("prices.md", "# Prices\n\nA mug costs 7.35.\n")
	alder.must("charter", "memory", "kb", "add", "prices.md")
	contains(t, birch.must("charter", "memory", "kb", "search", "mug"), "There are none")
	token := strings.TrimSpace(birch.must("charter", "token"))
	for s, want := range map[*server]int{ours: http.StatusUnauthorized, theirs: http.StatusOK} {
		if status, reply := s.request(http.MethodGet, "/api/v1/articles", token, ""); status != want || strings.Contains(reply, "Prices") {
			t.Errorf("got %d, want %d: %s", status, want, reply)
		}
	}
}
