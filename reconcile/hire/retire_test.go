package hire_test

import (
	"maps"
	"testing"

	"github.com/charter-controller/charter/reconcile/hire"
)

func retire(c *company, slug string) (hire.Change, error) {
	request := c.request("")
	return hire.Retire(request.Tree, request.Company, slug)
}

func TestRetireMendsWhatNamesTheEmployee(t *testing.T) {
	t.Parallel()
	staying := files{"employees/bo/AGENT.md": "Bo."}.With(under("plugins/crm", plugin("crm", "1.0.0")))
	c := newCompany(t, staying)
	c.hire(folder(t, employee("Ada Byron", "1.0.0", "{}")))
	c.files = c.With(files{
		"employees/bo/controls.yaml": "accepts_from: # careful\n  - ada-byron\nmode: ask\n",
		"connections/one.yaml":       "plugin: crm\nfor: [ada-byron]\n",
		"connections/two.yaml":       "plugin: crm\nfor: [bo, ada-byron] # both\n",
		"teams/desk/TEAM.md":         "---\nmembers: [bo, Ada Byron]\n---\nSell.\n",
		"teams/solo/TEAM.md":         "---\nmembers: [ada-byron]\n---\n",
		"tests/own.yaml":             "- {employee: ada-byron, operation: mail.message.send, expect: deny}\n",
		"tests/all.yaml":             "- employee: ada-byron\n  operation: mail.message.send\n  expect: deny\n- {employee: '*', operation: mail.message.send, expect: deny}\n",
	})
	c.take(retire(c, "ada-byron"))
	expect(t, len(c.request("").Company.Packages), 0)
	delete(c.files, "charter.lock")
	want := newCompany(t, staying.With(files{
		"employees/bo/controls.yaml": "accepts_from: [] # careful\nmode: ask\n",
		"connections/one.yaml":       "plugin: crm\nfor: []\n",
		"connections/two.yaml":       "plugin: crm\nfor: [bo] # both\n",
		"teams/desk/TEAM.md":         "---\nmembers: [bo]\n---\nSell.\n",
		"tests/all.yaml":             "- {employee: '*', operation: mail.message.send, expect: deny}\n",
	}))
	if !maps.Equal(c.files, want.files) {
		t.Errorf("got  %q\nwant %q", c.files, want.files)
	}
}

func TestRetireSaysWhatToMend(t *testing.T) {
	t.Parallel()
	staff := files{"employees/ada/AGENT.md": "Ada.", "employees/bo/AGENT.md": "Bo."}
	refused(t, `did you mean "ada"?`)(retire(newCompany(t, staff), "adda"))
	for words, own := range map[string]files{
		"teams/desk/TEAM.md:2: it leads the team desk":   {"teams/desk/TEAM.md": "---\nmembers: [ada, bo]\n---\n"},
		"tests/a.yaml:1: take the tests of ada out: the": {"tests/a.yaml": "[{employee: ada, operation: sms.*, expect: deny}, {employee: bo, operation: sms.*, expect: deny}]"},
	} {
		refused(t, words)(retire(newCompany(t, staff.With(own)), "ada"))
	}
}
