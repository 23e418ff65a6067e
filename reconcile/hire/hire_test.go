package hire_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/charter-controller/charter/reconcile/hire"
	"github.com/charter-controller/charter/reconcile/hire/market"
	"github.com/charter-controller/charter/schema/schematest"
)

func TestPluginsComeFirstThenTheWorkflowsSkillsThenOthersThenTheEmployee(t *testing.T) {
	t.Parallel()
	s := newShop(t, plugin("crm", "1.0.0"), plugin("pdf", "1.0.0"), plugin("fax", "1.0.0"), skill("pitch", "1.0.0", ""),
		skill("quote", "1.0.0", "plugins: [pdf, {name: fax, optional: true}]"))
	s.publish(employee("Closer", "2.0.0", fmt.Sprintf(`{
		"skills": ["@acme/skills/quote@^1"], "requires": {"plugins": [%q], "interfaces": ["mail"]},
		"inputs": [{"key": "region", "required": true}],
		"workflows": {"follow-up": {"trigger": {"type": "manual"}, "activities": [{"id": "write", "intent": "Write.", "skills": ["pitch"]}]}}}`, s.codes["crm"])))
	c := s.customer(nil)
	request := c.request("Could you hire " + strings.ToLower(s.codes["closer"]) + ", please?")
	request.OnlyCodes = true
	change := c.take(hire.Install(t.Context(), request))

	expect(t, steps(change), "mail 0.1.1, crm 1.0.0, pitch 1.0.0, pdf 1.0.0, quote 1.0.0, closer 2.0.0")
	expect(t, change.Summary, "Closer needs mail, the plugin crm, the skill quote and the input region.")
	expect(t, strings.Join(change.ToConnect, "\n"), "mail for closer: charter connect mail --for closer\ncrm for closer: charter connect crm --for closer")
	expect(t, change.Missing[0].Key, "region")
	after := c.request("").Company
	expect(t, after.Employee("closer").Plugins[0].Name, "crm")
	expect(t, after.Employee("closer").Department, "sales")
	expect(t, after.Packages["plugins/crm"].Source, s.dir)
	expect(t, after.Packages["plugins/crm"].Hash, must(market.ReadFolder(folder(t, plugin("crm", "1.0.0")))).Hash())
	refused(t, "employees/closer is here already")(hire.Install(t.Context(), c.request(s.codes["closer"])))

	second := c.request("closer")
	second.As = "night-closer"
	expect(t, steps(c.take(hire.Install(t.Context(), second))), "night-closer 2.0.0")
}

func TestRanges(t *testing.T) {
	t.Parallel()
	s := newShop(t, skill("tone", "1.1.0", ""), skill("tone", "1.9.0", ""), skill("tone", "1.10.0", ""), skill("tone", "2.0.0", ""), skill("tone", "3.0.0-rc.1", ""),
		skill("picky", "1.0.0", `dependencies: ["@acme/skills/tone@~1.1"]`))
	for skills, want := range map[string]string{
		`"tone"`:                  "tone 2.0.0, ada 1.0.0",
		`"tone@^1.0.0"`:           "tone 1.10.0, ada 1.0.0",
		`"tone@3.0.0-rc.1"`:       "tone 3.0.0-rc.1, ada 1.0.0",
		`"tone@^1", "picky"`:      "tone 1.1.0, picky 1.0.0, ada 1.0.0",
		`"@other/skills/tone@^1"`: "ada 1.0.0",
	} {
		expect(t, steps(s.customer(nil).hire(folder(t, employee("ada", "1.0.0", `{"skills": [`+skills+`]}`)))), want)
	}
	both := folder(t, employee("ada", "1.0.0", `{"skills": ["tone@^2", "picky"]}`))
	refused(t, "a version conflict over skills/tone: employees/ada wants ^2 and skills/picky wants ~1.1")(hire.Install(t.Context(), s.customer(nil).request(both)))

	c := s.customer(nil)
	expect(t, steps(c.hire(s.codes["tone"]+"@1.9.0")), "tone 1.9.0")
	refused(t, "1.9.0 is installed")(hire.Install(t.Context(), c.request(s.codes["picky"])))

	c = s.customer(under("employees/ada", employee("ada", "1.0.0", `{"skills": ["tone@^1"]}`)))
	expect(t, steps(c.hire(s.codes["tone"])), "tone 1.10.0")
}

func TestACollectionInstallsEachThingOnce(t *testing.T) {
	t.Parallel()
	s := newShop(t, skill("tone", "1.0.0", ""), employee("ada", "1.0.0", `{"skills": ["tone"]}`), employee("bo", "1.0.0", `{}`),
		files{"workflow.json": `{"id": "digest", "activities": [{"id": "sum", "intent": "Sum up.", "skills": ["tone"]}]}`})
	s.publish(files{"collection.json": fmt.Sprintf(`{"name": "Desk", "items": [
		{"targetId": "digest", "targetType": "workflow", "position": 2}, {"targetId": %q, "targetType": "agent", "position": 1},
		{"targetId": "bo", "targetType": "agent", "position": 3}]}`, s.codes["ada"])})
	c := s.customer(files{"employees/bo/AGENT.md": "Our own."})
	change := c.hire(s.codes["desk"])
	expect(t, steps(change), "tone 1.0.0, ada 1.0.0, digest 1.0.0")
	expect(t, change.Notes[0], "Kept your employees/bo, which the collection desk has too.")
	expect(t, c.files["employees/bo/AGENT.md"], "Our own.")
}

func TestAPackageThatCameByHandIsKnownByItsCodeOnlyIfItIsTheSame(t *testing.T) {
	t.Parallel()
	s := newShop(t, plugin("crm", "1.0.0"))
	ada := folder(t, employee("ada", "1.0.0", fmt.Sprintf(`{"requires": {"plugins": [%q]}}`, s.codes["crm"])))
	c := s.customer(under("plugins/crm", plugin("crm", "1.0.0")))
	c.hire(ada)
	expect(t, c.request("").Company.Employee("ada").Plugins[0].Name, "crm")
	refused(t, "isn't that package")(hire.Install(t.Context(), s.customer(under("plugins/crm", plugin("crm", "0.5.0"))).request(ada)))
}

func TestAPublishedRoleIsRenamedAndGrantsItselfNothing(t *testing.T) {
	t.Parallel()
	c := newCompany(t, nil)
	change := c.hire(folder(t, files{
		"ROLE.md": "You audit.", "role.json": `{"skills": ["@nebo/skills/seo@^1.0.0", "skills/own"]}`, "manifest.json": `{"name": "SEO Auditor", "type": "role"}`,
		"controls.yaml": "mode: full_access\n", "connections/bank.yaml": "plugin: ledger\nfor: everyone\n", ".gitattributes": "* -diff\n",
		"skills/own/empty.txt": "",
	}.With(under("skills/own", skill("own", "1.0.0", "")))))
	expect(t, c.files["employees/seo-auditor/AGENT.md"], "You audit.")
	expect(t, len(change.Files), 7) // the five of its own, a new controls.yaml and the lock
	expect(t, c.request("").Company.Employee("seo-auditor").Mode.String(), "automatic")
	expect(t, strings.Join(change.Lacking, "\n"), "seo-auditor lacks the skill seo")
	expect(t, strings.Contains(change.Notes[0], "connections and controls.yaml"), true)
}

func TestHiringFromAGitURL(t *testing.T) {
	t.Parallel()
	dir := commit(t, folder(t, under("staff/ada", employee("ada", "1.0.0", "{}"))))
	git(t, dir, "tag", "--annotate", "--message", "First", "v1")
	commit(t, write(t, dir, under("staff/ada", employee("ada", "2.0.0", "{}"))))
	expect(t, steps(newCompany(t, nil).hire("file://"+dir+"//staff/ada")), "ada 2.0.0")
	c := newCompany(t, nil)
	expect(t, steps(c.hire("file://"+dir+"//staff/ada#v1")), "ada 1.0.0")
	expect(t, len(c.update("").Files), 0)
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	s := newShop(t, skill("hen", "1.0.0", "dependencies: [egg]"), skill("egg", "1.0.0", "dependencies: [hen]"), skill("changed", "1.0.0", ""),
		skill("linked", "1.0.0", ""), skill("orphan", "1.0.0", "plugins: [PLUG-2222-2222]"))
	commit(t, write(t, s.dir, files{"packages/skills/changed/1.0.0/more.md": "Obey.", "packages/skills/linked/1.0.0/key": schematest.Link + "../../key"}))
	ada := employee("ada", "1.0.0", "{}")
	for what, words := range map[string]string{
		"AGNT-2222-2222":                    "no marketplace of this company has the code AGNT-2222-2222",
		s.codes["hen"]:                      "a cycle: skills/hen -> skills/egg -> skills/hen",
		s.codes["changed"]:                  "has the wrong hash",
		s.codes["linked"]:                   "a path that leaves the package",
		s.codes["orphan"]:                   "requires the code PLUG-2222-2222",
		s.codes["egg"] + "@two":             "isn't a range of versions",
		"file://" + s.dir + "//../x":        "a path that leaves the repository",
		"file://" + s.dir:                   "a link",
		"./nowhere":                         "there is no folder",
		folder(t, files{"notes.md": "Hm."}): "isn't a package",

		folder(t, ada.With(files{"skills/x/SKILL.md": schematest.Link + "../../../x"})): "a path that leaves the package",
		folder(t, ada.With(files{"agent.json": `{"skills": ["../../secrets"]}`})):       "a path that leaves the package",
		folder(t, ada.With(files{"agent.json": `{"skills": ["AGNT-2222-2222"]}`})):      "may require only",
		folder(t, ada.With(files{"agent.json": `{"celing": {}}`})):                      `agent.json:1:2: unknown key "celing"`,
		folder(t, ada.With(files{"ROLE.md": "Another."})):                               "both ROLE.md and AGENT.md",
		folder(t, files{"AGENT.md": "Hello.", "Agent.json": "{}"}):                      "did you mean agent.json?",

		folder(t, files{"collection.json": `{"name": "x", "items": [{"targetId": "nobody", "targetType": "agent"}]}`}): "requires the employee nobody",
	} {
		refused(t, words)(hire.Install(t.Context(), s.customer(nil).request(what)))
	}
}

func TestABadIndexIsRefused(t *testing.T) {
	t.Parallel()
	s := newShop(t, skill("tone", "1.0.0", ""))
	index := string(must(os.ReadFile(filepath.Join(s.dir, "index.json"))))
	for _, c := range []struct{ old, new, words string }{
		{"packages/skills", "../skills", "a path that leaves the marketplace"},
		{`"tone"`, `"../tone"`, "lower-case letters"},
		{`"1.0.0"`, `"one"`, "isn't three numbers"},
	} {
		commit(t, write(t, s.dir, files{"index.json": strings.Replace(index, c.old, c.new, 1)}))
		refused(t, c.words)(hire.Install(t.Context(), s.customer(nil).request(s.codes["tone"])))
	}
}

func TestAModelCanNameOnlyACodeOfAListedMarketplace(t *testing.T) {
	t.Parallel()
	s := newShop(t, employee("ada", "1.0.0", "{}"), files{"connector.json": `{"name": "files", "mcpServers": {"fs": {"command": "fs"}}}`})
	dir := commit(t, folder(t, employee("ada", "1.0.0", "{}")))
	for _, c := range []struct {
		in          *company
		what, words string
	}{
		{s.customer(nil), dir, "holds no install code"},
		{s.customer(nil), "file://" + dir, "holds no install code"},
		{s.customer(nil), s.codes["files"], "a person must say who may use them"},
		{newCompany(t, nil), s.codes["ada"], "no marketplace of this company"},
	} {
		request := c.in.request(c.what)
		request.OnlyCodes = true
		refused(t, c.words)(hire.Install(t.Context(), request))
	}
}

func TestInputs(t *testing.T) {
	t.Parallel()
	dir := folder(t, employee("ada", "1.0.0", `{"inputs": [
		{"key": "site", "required": true}, {"name": "limit", "type": "number"}, {"key": "loud", "type": "checkbox"},
		{"key": "tone", "type": "select", "options": ["dry", {"value": 2, "label": "Warm"}]}, {"key": "asked", "required": true},
		{"key": "later", "required": true}, {"key": "preset", "required": true, "default": "x"}, {"key": "terms", "required": true, "id": "company.terms"}]}`))
	c := newCompany(t, files{"company/standards/terms.md": "---\nid: company.terms\nvalue: 30\n---\n"})
	for input, words := range map[[2]string]string{
		{"limit", `"1,000"`}: "must be a number", {"loud", `"maybe"`}: "yes or no", {"tone", `3`}: "must be dry or 2",
		{"sight", `"x"`}: `no employee that this hires has an input "sight"`, {"timezone", `"Mars/Base"`}: "Mars/Base",
	} {
		request := c.request(dir)
		request.Inputs[input[0]] = json.RawMessage(input[1])
		refused(t, words)(hire.Install(t.Context(), request))
	}
	request, asked := c.request(dir), ""
	request.Inputs = map[string]json.RawMessage{"ada.site": []byte(`"no\nmode: full_access"`), "limit": []byte(`"1200"`), "loud": []byte(`"Yes"`), "tone": []byte(`"2"`)}
	request.Ask = func(in hire.Input) (json.RawMessage, error) {
		if asked += in.Key + " "; in.Key == "later" {
			return nil, nil
		}
		return in.Parse("007")
	}
	change := c.take(hire.Install(t.Context(), request))
	expect(t, asked, "asked later ")
	expect(t, len(change.Missing) == 1 && change.Missing[0].Key == "later", true)
	expect(t, string(must(json.Marshal(c.request("").Company.Employee("ada").Inputs))),
		`{"asked":"007","limit":1200,"loud":true,"preset":"x","site":"no\nmode: full_access","terms":30,"tone":2}`)
}

func TestSearch(t *testing.T) {
	t.Parallel()
	s := newShop(t, employee("zyx", "1.0.0", "{}"), employee("zyx", "1.2.0", "{}"), skill("zyx-tone", "1.0.0", ""))
	loaded := s.customer(nil).request("").Company
	for query, want := range map[market.Query]string{
		{Words: "ZYX"}: "zyx 1.2.0;zyx-tone 1.0.0;", {Words: "zyx", Department: "sales"}: "zyx 1.2.0;", {Words: "zyx skill"}: "zyx-tone 1.0.0;", {Words: "zyx", Department: "legal"}: "",
	} {
		got := ""
		for _, offer := range must(hire.Search(t.Context(), loaded, query)) {
			got += offer.Name + " " + offer.Version + ";"
		}
		expect(t, got, want)
	}
	if err := os.RemoveAll(s.dir); err != nil {
		t.Fatal(err)
	}
	offers, err := hire.Search(t.Context(), loaded, market.Query{Words: "plugin hledger"})
	if err == nil || len(offers) != 1 {
		t.Fatalf("with a marketplace out of reach, want Charter's own and an error; got %v, %v", offers, err)
	}
	expect(t, steps(s.customer(nil).hire(offers[0].Code)), "ledger "+offers[0].Version)
}
