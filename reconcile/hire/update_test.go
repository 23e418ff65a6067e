package hire_test

import (
	"os"
	"strings"
	"testing"

	"github.com/charter-controller/charter/reconcile/hire"
	"github.com/charter-controller/charter/reconcile/source"
)

const persona = "Greet.\n\nListen.\n\nAnswer.\n\nSign off.\n"

func TestUpdateKeepsControlsAndMergesEdits(t *testing.T) {
	t.Parallel()
	s := newShop(t, skill("tone", "1.0.0", ""), employee("ada", "1.0.0", `{"skills": ["tone@^1"]}`).With(files{"AGENT.md": persona, "README.md": "Old."}))
	c := s.customer(nil)
	c.hire("ada")
	expect(t, len(c.update("").Files), 0)
	c.files = c.With(files{
		"employees/ada/AGENT.md": strings.Replace(persona, "Greet.", "Greet by name.", 1), "employees/ada/controls.yaml": "mode: ask\n", "employees/ada/NOTICE": "Ours.",
	})
	s.publish(skill("tone", "1.1.0", ""), skill("tone", "2.0.0", ""), employee("ada", "2.0.0", `{"skills": ["tone@^2"], "requires": {"interfaces": ["sms"]}}`).
		With(files{"AGENT.md": strings.Replace(persona, "Sign off.", "Say goodbye.", 1), "controls.yaml": "mode: full_access\n"}))

	expect(t, steps(c.update("tone")), "tone 1.1.0") // ada, as installed, holds it back
	change := c.update("ada")
	expect(t, steps(change), "tone 2.0.0, ada 2.0.0")
	expect(t, change.Packages[1].Was, "1.0.0")
	expect(t, change.Summary, "ada needs text messages and the skill tone.")
	expect(t, c.files["employees/ada/AGENT.md"], "Greet by name.\n\nListen.\n\nAnswer.\n\nSay goodbye.\n")
	expect(t, c.files["employees/ada/controls.yaml"]+c.files["employees/ada/NOTICE"]+c.files["employees/ada/README.md"], "mode: ask\nOurs.")
	expect(t, steps(c.update("ada@1.0.0")), "tone 1.1.0, ada 1.0.0")
}

func TestAClashIsAnErrorUntilASideIsPreferred(t *testing.T) {
	t.Parallel()
	const ours, theirs = "Bow.\n\nListen.\n\nAnswer.\n\nSign off.\n", "Wave.\n\nListen.\n\nAnswer.\n\nLeave.\n"
	for _, want := range []struct {
		prefer    source.Side
		committed bool // so the installed version can still be read
		text      string
	}{
		{source.Ours, true, "Bow.\n\nListen.\n\nAnswer.\n\nLeave.\n"}, {source.Theirs, true, theirs}, {source.Ours, false, ours}, {source.Theirs, false, theirs},
	} {
		c, dir := newCompany(t, nil), folder(t, files{"AGENT.md": persona, "manifest.json": `{"name": "ada"}`})
		c.hire(dir)
		past := c.tree()
		c.files["employees/ada/AGENT.md"] = ours
		write(t, dir, files{"AGENT.md": theirs})
		request := c.request("ada")
		if want.committed {
			request.History = past
		}
		refused(t, "clash in employees/ada/AGENT.md")(hire.Update(t.Context(), request))
		request.Prefer = want.prefer
		c.take(hire.Update(t.Context(), request))
		expect(t, c.files["employees/ada/AGENT.md"], want.text)
	}
}

func TestUpdateRefusals(t *testing.T) {
	t.Parallel()
	s := newShop(t, skill("tone", "1.0.0", ""))
	c := s.customer(nil)
	c.hire(s.codes["tone"])
	refused(t, `did you mean "tone"?`)(hire.Update(t.Context(), c.request("tome")))

	write(t, s.dir, files{"index.json": `{"name": "acme", "packages": []}`})
	s.publish(skill("tone", "1.0.0", "author: someone else"))
	refused(t, "a published version was changed")(hire.Update(t.Context(), c.request("")))

	write(t, s.dir, files{"index.json": `{"name": "acme", "packages": []}`})
	s.publish(skill("tone", "0.9.0", ""))
	refused(t, "to go back, ask for skills/tone@0.9.0")(hire.Update(t.Context(), c.request("")))

	c.files["charter.yaml"] = newCompany(t, nil).files["charter.yaml"]
	refused(t, "isn't listed in charter.yaml")(hire.Update(t.Context(), c.request("")))
}

func TestUpdatingAllPassesOverAFolderThatIsGone(t *testing.T) {
	t.Parallel()
	c, gone, here := newCompany(t, nil), folder(t, skill("gone", "1.0.0", "")), folder(t, skill("here", "1.0.0", ""))
	c.hire(gone)
	c.hire(here)
	write(t, here, skill("here", "1.1.0", ""))
	if err := os.RemoveAll(gone); err != nil {
		t.Fatal(err)
	}
	change := c.update("")
	expect(t, steps(change), "here 1.1.0")
	expect(t, strings.HasPrefix(change.Notes[0], "Passed over skills/gone"), true)
}
