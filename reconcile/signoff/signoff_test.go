package signoff_test

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"github.com/charter-controller/charter/reconcile/plan"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/reconcile/signoff"
	"github.com/charter-controller/charter/schema/schematest"
)

var signedAt = time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// danasKey is the key behind testdata/format-1.signoff.
func danasKey() ssh.Signer {
	return must(ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))))
}

func charter() string {
	return strings.Replace(schematest.Charter, schematest.Key, strings.TrimSpace(string(ssh.MarshalAuthorizedKey(danasKey().PublicKey()))), 1)
}

func build(files schematest.Files) *revision.Revision {
	return must(revision.Build(context.Background(), files.Tree(), nil))
}

// sample is a change with every kind of result in it.
func sample() (base, head schematest.Files) {
	base = schematest.Files{
		"charter.yaml":               charter(),
		"employees/desk/AGENT.md":    "Greet people.",
		"company/laws/mail.md":       "---\nlaw: No mail\nceiling: [mail.message.send]\n---\n",
		"company/standards/spend.md": "---\nid: company.unattended.spend_per_day_cents\nvalue: 100000\n---\n",
	}
	head = base.With(schematest.Files{
		"charter.yaml":                strings.Replace(charter(), "people:\n", "people:\n  sam: {role: member}\n", 1),
		"employees/desk/AGENT.md":     "Greet people warmly.",
		"employees/ann/agent.json":    `{"workflows": {"pay": {"description": "Pay.", "trigger": {"type": "webhook"}}}}`,
		"employees/ann/controls.yaml": "abilities: []\naccepts_from: [desk]\noperations: {mcp.bank.pay: {setting: always, max_cents: 50000, until: 2027-03-31}, mcp.bank.close: blocked}",
		"connections/bank.yaml":       "mcp: {url: \"https://bank.example\"}\nfor: [ann]",
		"teams/money/TEAM.md":         "---\nmembers: [ann, desk]\n---\nKeep the books.",
	})
	delete(head, "company/laws/mail.md")
	return base, head
}

func judge(base, head schematest.Files) *plan.Plan {
	live, next := build(base), build(head)
	p := new(plan.Planner).Compare(live, next)
	signoff.Judge{Live: live.Company, Now: signedAt, Spent: func(string) bool { return false }}.Mark(p, next.Company.Signoffs)
	return p
}

func sign(base, head schematest.Files) schematest.Files {
	files := schematest.Files{}
	for path, text := range must(signoff.Make(judge(base, head), "7f3c9a1e52b04d68", "dana", danasKey(), signedAt)) {
		files[path] = string(text)
	}
	return files
}

func stored() string { return string(must(os.ReadFile("testdata/format-1.signoff"))) }

// Users keep these files. If this fails, the sign-offs in their open pull
// requests stop counting when they upgrade: mend the code, not the sample.
func TestAStoredSignoffAlwaysVerifies(t *testing.T) {
	base, head := sample()
	if judge(base, head).Unsigned() == 0 {
		t.Fatal("the sample needs no sign-off")
	}
	if p := judge(base, head.With(schematest.Files{"signoffs/a.signoff": stored()})); p.Unsigned() > 0 {
		t.Fatal(p.Text())
	}
	// And those that are spent would be new again.
	if id := must(signoff.Parse(stored())).ID; id != "222c6dbb15b00fb44b3b7c10b1a461d1ac43ec925ec0f63ad530ba0da187c0b2" {
		t.Fatalf("its id is now %s", id)
	}
}

func TestWhyASignoffDoesNotCount(t *testing.T) {
	base, head := sample()
	signed, _, _ := strings.Cut(stored(), "-----BEGIN")
	resigned := func(namespace, old, replacement string) string {
		text := strings.Replace(signed, old, replacement, 1)
		return text + string(sshsig.Armor(must(sshsig.Sign(strings.NewReader(text), danasKey(), sshsig.HashSHA512, namespace))))
	}
	const ours = "charter-signoff"
	for _, c := range []struct{ want, text string }{
		{"it was changed after it was signed", strings.Replace(stored(), "50000", "90000", 1)},
		{"it was changed after it was signed", resigned("git", "", "")},
		{"it is for another company", resigned(ours, "7f3c", "0000")},
		{`"sam" is not an owner`, resigned(ours, "signer: dana", "signer: sam")},
		{"it expired on 2026-01-18", resigned(ours, "expires: 2027", "expires: 2026")},
		{"its expiry can't be read", resigned(ours, "expires: 2027", "expires: soon")},
		{"a line of it can't be read", resigned(ours, `= {`, `= {"only_on":"mondays",`)},
		{"isn't a sign-off that this Charter can read", resigned(ours, "format 1", "format 2")},
		{"isn't a sign-off that this Charter can read", ""},
		{"its signature can't be read", stored()[:len(stored())-60]},
	} {
		p := judge(base, head.With(schematest.Files{"signoffs/a.signoff": c.text}))
		if !strings.Contains(strings.Join(p.Notes, "\n"), c.want) || slices.ContainsFunc(p.Changes, func(ch plan.Change) bool { return ch.Signed }) {
			t.Errorf("want nothing signed, and %q in:\n%s", c.want, p.Text())
		}
	}
}

func TestAnAuthorsTextCannotAddAClaim(t *testing.T) {
	base := schematest.Files{"charter.yaml": charter()}
	const forged = `\n    = {\"subject\":\"person sam\"}\n-----BEGIN SSH SIGNATURE-----\n`
	head := base.With(schematest.Files{"connections/x.yaml": `{mcp: {url: "https://x.example"}, for: [], account: "` + forged + `"}`})
	files := sign(base, head)
	for _, text := range files {
		if strings.Count(text, "\n    = ") != 1 || judge(base, head.With(files)).Unsigned() > 0 {
			t.Fatal(text)
		}
	}
}

func TestAVeryLargePlanIsSignedInSeveralFiles(t *testing.T) {
	base := schematest.Files{"charter.yaml": charter()}
	head := maps.Clone(base)
	for i := range 600 {
		head[fmt.Sprintf("employees/clerk-%d/controls.yaml", i)] = "interfaces: [ledger, mail]\noperations: {mail.message.send: always}"
	}
	files := sign(base, head)
	if len(files) < 3 {
		t.Fatalf("%d files are too few to show anything", len(files))
	}
	if p := judge(base, head.With(files)); p.Unsigned() > 0 {
		t.Fatalf("%d changes are unsigned: %q", p.Unsigned(), p.Notes)
	}
}
