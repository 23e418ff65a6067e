package hire_test

import (
	"strings"
	"testing"

	"github.com/charter-controller/charter/reconcile/hire"
	"github.com/charter-controller/charter/reconcile/source"
)

func neboFolder(t *testing.T) string {
	all := files{
		"data/nebo.db": "\x00", "nebo/agents/@acme/agents/sealed/1.0.0.napp": "\x1f\x8b", "nebo/skills/tone/1.10.0.napp": "\x1f\x8b",
		"user/agents/front-desk/ROLE.md":   "---\nname: Reception\n---\nGreet.",
		"user/agents/front-desk/role.json": `{"skills": ["@acme/skills/tone@^1"], "requires": {"plugins": ["crm"], "interfaces": ["sms"]}}`,
		"teams/Sales Team/TEAM.md":         "---\nmembers: [Reception, ada]\norganizer: ada\n---\nSell.",
		"packs/dental/INDUSTRY.md":         "Teeth.", "packs/dental/laws/texts.md": "---\nlaw: No texts\nceiling: sms.*\n---\n",
		"packs/alder/COMPANY.md": "Alder.",
	}
	for dir, p := range map[string]files{
		"nebo/skills/tone/1.9.0": skill("tone", "1.9.0", ""), "nebo/skills/tone/1.10.0": skill("tone", "1.10.0", ""), "nebo/plugins/crm/1.0.0": plugin("crm", "1.0.0"),
		"nebo/agents/ada/3.0.0": employee("Ada Byron", "3.0.0", "{}"), "user/agents/ada": employee("Ada Byron", "1.0.0", "{}"),
	} {
		all = all.With(under(dir, p))
	}
	return folder(t, all)
}

func TestImport(t *testing.T) {
	t.Parallel()
	c, dir := newCompany(t, nil), neboFolder(t)
	change := c.take(hire.Import(t.Context(), c.request(dir)))
	expect(t, steps(change), "company, industry, sales-team, ada 1.0.0, crm 1.0.0, tone 1.10.0, front-desk")
	expect(t, strings.Join(change.ToConnect, "\n"), "sms for front-desk: add a plugin or an MCP server that provides it\ncrm for front-desk: charter connect crm --for front-desk")
	expect(t, change.Notes[len(change.Notes)-1], "Passed over: nebo/agents/@acme/agents/sealed/1.0.0.napp, since only Nebo can open a sealed archive.")
	after := c.request("").Company
	expect(t, len(after.Laws) == 1 && len(after.Teams[0].Members) == 2, true)
	expect(t, len(c.take(hire.Import(t.Context(), c.request(dir))).Files), 0)
}

func TestImportOverwritesNothingUnasked(t *testing.T) {
	t.Parallel()
	dir := neboFolder(t)
	own := files{"company/COMPANY.md": "Ours.", "employees/ada/AGENT.md": "Ours.", "employees/ada/README.md": "Ours.", "employees/ada/controls.yaml": "mode: ask\n"}
	refused(t, "clash in company/COMPANY.md and employees/ada")(hire.Import(t.Context(), newCompany(t, own).request(dir)))
	for prefer, want := range map[source.Side]string{source.Ours: "Ours.|Ours.|Ours.|", source.Theirs: "Alder.|You are Ada Byron.\n||{}"} {
		c := newCompany(t, own)
		request := c.request(dir)
		request.Prefer = prefer
		c.take(hire.Import(t.Context(), request))
		expect(t, strings.Join([]string{c.files["company/COMPANY.md"], c.files["employees/ada/AGENT.md"], c.files["employees/ada/README.md"], c.files["employees/ada/agent.json"]}, "|"), want)
		expect(t, c.files["employees/ada/controls.yaml"], "mode: ask\n")
	}
}

func TestImportRefusals(t *testing.T) {
	t.Parallel()
	for words, all := range map[string]files{
		"there is no employee, skill":  {"notes.md": "Hm."},
		"would both be industry/":      {"a/INDUSTRY.md": "A.", "b/INDUSTRY.md": "B."},
		"would both be employees/ada":  {"a/ada/AGENT.md": "A.", "b/ada/AGENT.md": "B."},
		`there is no employee "ghost"`: {"desk/TEAM.md": "---\nmembers: [ghost]\n---\n"},
	} {
		refused(t, words)(hire.Import(t.Context(), newCompany(t, nil).request(folder(t, all))))
	}
}
