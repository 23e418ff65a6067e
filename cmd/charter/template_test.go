package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/charter-controller/charter/controller/client"
)

// foundTemplate makes the company that a new user gets.
func foundTemplate(t testing.TB) *person {
	dana := newPerson(t, "dana")
	dana.must("charter", "init", dana.dir, "--owner", "dana")
	return dana
}

func (s *server) postForm(email any, message string) {
	s.owner.t.Helper()
	body, _ := json.Marshal(map[string]any{"email": email, "message": message})
	if status, reply := s.request(http.MethodPost, "/hooks/receptionist/take-form", "", string(body)); status != http.StatusAccepted {
		s.owner.t.Fatalf("the form got %d: %s", status, reply)
	}
}

func (s *server) dropInvoice(name, text string) {
	inState := *s.owner
	inState.dir = s.state
	inState.write("workspaces/bookkeeper/invoices/"+name, text)
}

func (s *server) deliverMail(message string) {
	s.owner.t.Helper()
	cmd := exec.Command(filepath.Join(binDir, "charter-mail"), "deliver")
	cmd.Env, cmd.Stdin = []string{"MAIL_DIR=" + filepath.Join(s.state, "accounts", "front-desk")}, strings.NewReader(message)
	if output, err := cmd.CombinedOutput(); err != nil {
		s.owner.t.Fatalf("%v: %s", err, output)
	}
}

func (s *server) sentMail() (all string) {
	paths, _ := filepath.Glob(filepath.Join(s.state, "accounts", "front-desk", "sent", "*", "*"))
	for _, path := range paths {
		content, _ := os.ReadFile(path)
		all += string(content)
	}
	return all
}

// awaitItem returns the first item in the inbox that says all the words. It gives up once a run fails for another cause than a rejection.
func (p *person) awaitItem(words ...string) (found client.Item) {
	p.t.Helper()
	eventually(p.t, fmt.Sprintf("the inbox has %q", words), func() bool {
		failed, _ := p.api().Runs(p.t.Context(), client.RunFilter{State: "failed"})
		items, err := p.api().Inbox(p.t.Context())
		if err != nil {
			p.t.Fatal(err)
		}
		for _, found = range items {
			if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(found.Text(1<<20), word) }) {
				return true
			}
		}
		for _, r := range failed {
			if !strings.Contains(r.Reason, "rejected") {
				p.t.Fatalf("%s/%s failed: %s", r.Employee, r.Workflow, r.Reason)
			}
		}
		return false
	})
	return found
}

func TestTheTemplateWorksWithNoModel(t *testing.T) {
	t.Parallel()
	dana := foundTemplate(t)
	s := dana.host()
	dana.awaitItem("answer-lead can't run", "ANTHROPIC_API_KEY")
	dana.awaitItem("record-scan can't run", "ANTHROPIC_API_KEY")
	if items := ask[[]client.Item](dana, "inbox"); len(items) != 2 {
		t.Fatalf("a new user's inbox should hold only the notes about the key: %+v", items)
	}

	s.postForm([]string{"a@example.com", "b@example.com"}, "To two people")
	s.postForm("ann@example.com", `Is "$(this)" safe?`)
	s.deliverMail("From: robot@example.com\nAuto-Submitted: auto-replied\nSubject: Away\n\nI am away.\n")
	s.deliverMail("From: bo@example.com\nSubject: Mugs\n\nDo you ship?\n")
	dana.must("charter", "approve", dana.awaitItem("closer asks", "ann@example.com", `Is "$(this)" safe?`).ID)
	dana.must("charter", "approve", dana.awaitItem("closer asks", "bo@example.com", "Re: Mugs").ID)
	if runs := dana.awaitRuns("acknowledge", 2); len(runs) != 2 {
		t.Fatalf("a machine's mail or a list of addresses was answered: %+v", runs)
	}
	contains(t, s.sentMail(), "ann@example.com", "Do you ship?")

	s.dropInvoice("a.txt", "Vendor: Acme\nNumber: 1\nTotal: 42.05\n")
	s.dropInvoice("b.txt", "Vendor: Birch\nNumber: 2\nTotal: 1,018.50 USD\n")
	s.dropInvoice("scan.pdf", "%PDF-1.4\n\x00\xff")
	dana.must("charter", "run", "receptionist", "take-bill", "--input", "vendor=Cedar", "--input", "amountCents=700")
	dana.must("charter", "reject", dana.awaitItem("bookkeeper asks", "Acme").ID)
	dana.must("charter", "approve", dana.awaitItem("bookkeeper asks", "Birch").ID)
	dana.must("charter", "approve", dana.awaitItem("bookkeeper asks", "Cedar").ID)
	dana.awaitItem("isn't in the books", "scan.pdf")
	dana.awaitRuns("record-bill", 3)
	if contains(t, s.books(), "Birch", "1018.50", "Cedar"); strings.Contains(s.books(), "Acme") {
		t.Fatal("a rejected bill is in the books")
	}

	dana.write("employees/closer/AGENT.md", dana.read("employees/closer/AGENT.md")+"\nBe brief.\n")
	if reply := dana.deploy("Shorten the replies"); strings.Contains(reply, "degraded") {
		t.Fatalf("a push repeats what is lacking:\n%s", reply)
	}
}

func TestTheTemplatesPolicyAndTestsRefuseWhatTheyShould(t *testing.T) {
	t.Parallel()
	dana := foundTemplate(t)
	for _, c := range []struct{ employee, old, replacement, want string }{
		{"closer", "department: sales", "mode: full_access", "policy/limits.cue"},
		{"bookkeeper", "billpayment.create: approval", "billpayment.create: {setting: always, max_cents: 50001}", "policy/limits.cue"},
		{"receptionist", "send: blocked", "send: approval", "The receptionist never writes"},
		{"coordinator", "department: executive", "interfaces: [ledger]", "The coordinator can't reach the books"},
	} {
		dana.replace("employees/"+c.employee+"/controls.yaml", c.old, c.replacement)
		contains(t, dana.exits(1, "charter", "check"), c.want)
		dana.must("git", "checkout", ".")
	}
}

func TestTheInvoiceScriptGuessesNothing(t *testing.T) {
	t.Parallel()
	type bill struct {
		Vendor, Number, Path string
		AmountCents          int64
	}
	const head = "Vendor: Acme\nNumber: 7\n"
	for text, want := range map[string]bill{
		head + "Total: 0.05":                {"Acme", "7", "", 5},
		head + "Total: 1,234,567.80 USD \n": {"Acme", "7", "", 123456780},
		"Invoice\r\nVendor:  \"Müller\" \\ $(Co) %s\r\nNumber: 007\r\nTotal: 08.00\r\n": {`"Müller" \ $(Co) %s`, "007", "", 800},
		head + "Total: 42.05 EUR":               {},
		head + "Total: 42,05":                   {},
		head + "Total: 42":                      {},
		head + "Total: -42.05":                  {},
		head + "Total: 0.00":                    {},
		head + "Total: 1.00\nTotal: 2.00":       {},
		head + "Total: 1.00\nTotal:":            {},
		head + "Total: 99999999999999999999.00": {},
		"Vendor: Acme\nTotal: 42.05":            {},
		"":                                      {},
	} {
		path := filepath.Join(t.TempDir(), `an "invoice".txt`)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		} else if want == (bill{}) {
			want.Path = path
		}
		var got bill
		output, err := exec.Command("sh", "../../company-template/employees/bookkeeper/skills/read-invoice/parse.sh", path, "USD").Output()
		if err != nil || json.Unmarshal(output, &got) != nil || got != want {
			t.Errorf("%q gave %s (%v), want %+v", text, output, err, want)
		}
	}
}
