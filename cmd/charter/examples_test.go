package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/model/modeltest"
)

func TestEachExampleChecksWithNoWarning(t *testing.T) {
	t.Parallel()
	settings, _ := filepath.Glob("../../examples/*/charter.yaml")
	if len(settings) == 0 {
		t.Fatal("there are no examples")
	}
	for _, file := range settings {
		reader := newPerson(t, "dana")
		reader.dir = filepath.Dir(file)
		if warnings := reader.warnings(); len(warnings) > 0 || !exists(filepath.Join(reader.dir, "tests")) {
			t.Errorf("%s must have tests, and no warning: %q", reader.dir, warnings)
		}
		contains(t, reader.read("../README.md"), "("+filepath.Base(reader.dir)+")")
	}
}

// foundExample does as examples/README.md says.
func foundExample(t *testing.T, name string) *person {
	dana := newPerson(t, "dana")
	example, _ := filepath.Abs("../../examples/" + name)
	dana.must("charter", "init", dana.dir, "--owner", "dana", "--minimal")
	dana.must("cp", "-R", example+"/.", dana.dir)
	dana.must("git", "checkout", "charter.yaml")
	return dana
}

func TestTheExpenseDeskPaysOnlySmallClaimsUnasked(t *testing.T) {
	t.Parallel()
	dana := foundExample(t, "expense-desk")
	if shipped, _ := os.ReadFile("../../company-template/plugins/ledger/plugin.json"); dana.read("plugins/ledger/plugin.json") != string(shipped) {
		t.Error("the example's plugins/ledger/plugin.json is out of date; copy the template's")
	}
	dana.commit("Open")
	dana.host("--stage", "dev") // as `charter dev` has it
	for i, cents := range []string{"2350", "9000"} {
		dana.must("charter", "run", "claims", "file", "--input", "who=Ana", "--input", "receipt=R-"+cents, "--input", "amountCents="+cents)
		dana.awaitRuns("repay", i+1)
	}
	runs := dana.awaitRuns("repay", 2)
	wantRun(t, runs[1], "succeeded", `"amountCents":2350`)
	if item := dana.onlyAsk(); item.Run != runs[0].ID || !item.OwnerOnly {
		t.Fatalf("the large claim should wait for an owner: %+v", item)
	}

	dana.replace("employees/payer/controls.yaml", "max_cents: 5000", "max_cents: 6000")
	dana.replace("employees/payer/controls.yaml", "ledger.bill.create: blocked", "ledger.bill.create: approval")
	contains(t, dana.exits(1, "charter", "check"), "policy/money.cue", "max_cents", "verdict")
}

func TestTheLawOfficeKeepsMattersApart(t *testing.T) {
	t.Parallel()
	dana := foundExample(t, "law-office")
	dana.think("anthropic", func(r modeltest.Request) modeltest.Reply {
		switch task := r.Messages[0].Text; {
		case r.Turn() > 0:
			return modeltest.Say(task)
		case strings.Contains(task, "Remember"):
			return modeltest.Use("remember", `{"text": "The hearing is on 4 June."}`)
		case strings.Contains(task, "chronology"):
			return modeltest.Use("write_file", `{"path": "chronology.md", "content": "Hearing"}`)
		}
		return modeltest.Say(fmt.Sprint("known: ", strings.Contains(r.System, "4 June")))
	})
	dana.commit("Open")
	dana.host()
	dana.must("charter", "chat", "paralegal", "--context", "ames-lease", "Remember the hearing.")
	contains(t, dana.must("charter", "chat", "paralegal", "--context", "ames-lease", "When?"), "known: true")
	contains(t, dana.must("charter", "chat", "paralegal", "--context", "boyd-estate", "When?"), "known: false")
	contains(t, dana.must("charter", "chat", "library", "When?"), "known: false")
	wantRun(t, ask[client.Run](dana, "run", "paralegal", "chronology", "--context", "ames-lease", "--wait"), "succeeded", "next 21 days")
}

func TestTheBakeryReachesTheServiceOfItsStage(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var requests strings.Builder
	bakehouse := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		body, _ := io.ReadAll(r.Body) // a short one fails the check below
		fmt.Fprintf(&requests, "%s %s %s\n", r.Method, r.URL.Path, body)
		fmt.Fprint(w, `{"shortKg": 50, "priceCents": 6000}`)
	}))
	defer bakehouse.Close()
	dana := foundExample(t, "bakery")
	dana.env = append(dana.env, "SHOP_HOOK_SECRET=whsec_c2hvcC1ob29rLXNlY3JldC1mb3ItdGVzdHM=")
	dana.replace("connections/bakehouse-dev.yaml", "http://127.0.0.1:8080", bakehouse.URL)
	dana.write("connections/bakehouse.yaml", strings.Replace(dana.read("connections/bakehouse.yaml"), "https://bakehouse.ryestreet.example", bakehouse.URL+"/production", 1))
	dana.commit("Open")
	s := dana.host("--stage", "dev")

	const order = `{"day": "2027-03-01", "lines": [{"loaf": "rye", "count": 12}, {"loaf": "spelt", "count": 3}]}`
	if status, reply := s.request(http.MethodPost, "/hooks/planner/take-order", "", order); status != http.StatusUnauthorized {
		t.Fatalf("an unsigned order got %d: %s", status, reply)
	}
	wantRun(t, ask[client.Run](dana, "run", "planner", "take-order", "--input", "_webhook_payload="+order, "--wait"), "succeeded")
	wantRun(t, ask[client.Run](dana, "run", "planner", "restock", "--wait"), "succeeded")
	wantRun(t, ask[client.Run](dana, "run", "planner", "restock", "--wait"), "waiting")
	mu.Lock()
	defer mu.Unlock()
	if all := requests.String(); strings.Count(all, "POST /plan/2027-03-01 ") != 2 || strings.Count(all, "POST /flour/orders ") != 1 || !strings.Contains(all, `"amountCents":6000`) {
		t.Fatalf("the service got:\n%s", all)
	}
}
