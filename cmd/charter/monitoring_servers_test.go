//go:build servers

package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/charter-controller/charter/controller/model"
	"github.com/charter-controller/charter/controller/model/modeltest"
)

func promtool(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	cmd := exec.Command("promtool", args...)
	cmd.Dir, cmd.Stdin = monitoring, strings.NewReader(stdin)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("promtool %q: %v\n%s", args, err, output)
	}
	return string(output)
}

func TestPromtoolPassesTheExamples(t *testing.T) {
	t.Parallel()
	promtool(t, "", "check", "config", "prometheus.yml")
	promtool(t, "", "test", "rules", "alerts_test.yml")
}

// prometheus is a real one, on loopback.
type prometheus struct {
	t   *testing.T
	url string
}

var prometheusListens = regexp.MustCompile(`msg="Listening on" .*address=(127\.0\.0\.1:\d+)`)

// startPrometheus uses the examples as they are, but for the target and the pace.
func startPrometheus(dana *person, t *testing.T, target string) prometheus {
	dana.keep("alerts.yml", []byte(readExample(t, "alerts.yml")))
	config := strings.NewReplacer("127.0.0.1:7420", target, "15s", "250ms").Replace(readExample(t, "prometheus.yml"))
	log, err := os.Create(filepath.Join(dana.home, "prometheus.log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	cmd := exec.CommandContext(t.Context(), "prometheus", "--config.file", dana.keep("prometheus.yml", []byte(config)),
		"--storage.tsdb.path", t.TempDir(), "--web.listen-address", "127.0.0.1:0")
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's end kills it
	var address [][]byte
	eventually(t, "Prometheus listens", func() bool {
		written, _ := os.ReadFile(log.Name()) // one that can't be read has no address
		address = prometheusListens.FindSubmatch(written)
		return address != nil
	})
	return prometheus{t, "http://" + string(address[1])}
}

// finds reports whether a query gives at least one number.
func (p prometheus) finds(query string) bool {
	p.t.Helper()
	response, err := http.PostForm(p.url+"/api/v1/query", url.Values{"query": {query}})
	if err != nil {
		p.t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusServiceUnavailable {
		return false // it is still starting
	}
	type sample struct{ Value [2]any }
	var reply struct {
		Error string
		Data  struct{ Result []sample }
	}
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil || reply.Error != "" {
		p.t.Fatalf("%s: %v %s", query, err, reply.Error)
	}
	return slices.ContainsFunc(reply.Data.Result, func(s sample) bool { return s.Value[1] != "NaN" })
}

func (p prometheus) await(queries ...string) {
	p.t.Helper()
	for _, query := range queries {
		eventually(p.t, "Prometheus finds "+query, func() bool { return p.finds(query) })
	}
}

// foundBusy adds a clerk who thinks, pays small bills unasked, and has few tokens.
func foundBusy(t *testing.T) *person {
	dana := found(t)
	dana.think("anthropic", func(r modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Text: "Done.", Usage: &model.Usage{Input: 45_000, Output: 4_500}}
	})
	workflow := func(name, operation, input string) string {
		return fmt.Sprintf(`%q: {"trigger": {"type": "manual"}, "activities": [{"id": "do", "type": "operation", "params": {"operation": %q, "input": %s}}]}`, name, operation, input)
	}
	dana.employ("clerk", `{"requires": {"interfaces": ["ledger"]}, "workflows": {`+
		workflow("pay", "ledger.billpayment.create", `{"vendor": "Acme", "amountCents": 85000}`)+", "+
		workflow("bill", "ledger.bill.create", `{"vendor": "Acme", "amountCents": 85000}`)+`}}`,
		"budget: {tokens_per_day: 50000}\noperations:\n  ledger.billpayment.create: {setting: always, max_cents: 90000}\n  ledger.bill.create: blocked\n")
	dana.replace("connections/books.yaml", "for: [", "for: [clerk, ")
	dana.write("company/standards/irreversible.md", "---\nid: company.unattended.irreversible_per_day\nvalue: 20\n---\n\nTwenty a day.\n")
	dana.commit("Hire a clerk")
	return dana
}

var selectors = regexp.MustCompile(`\b(up|(charter|process|promhttp)_\w+)\b(\{[^}]*\})?`)

func TestARealPrometheusAnswersEveryDashboardAndAlert(t *testing.T) {
	t.Parallel()
	dana := foundBusy(t)
	remote, ca := dana.overHTTPS(dana.pushToBare())
	s := dana.follow(remote, "--git-ca-file", ca, "--poll", "300ms")
	instance := strings.TrimPrefix(s.url, "http://")
	p := startPrometheus(dana, t, instance)
	p.await("charter_revision_info") // so that it sees each counter rise

	dana.write("README.md", "Ours.\n")
	live := dana.commit("Reword")
	dana.must("git", "push")
	dana.awaitTip(live, "synced")
	idle := s.scrape()

	dana.takeBill(4205)
	dana.try("charter", "run", "clerk", "pay", "--wait") // it counts as spent, whatever the ledger makes of it
	dana.try("charter", "run", "clerk", "bill", "--wait")
	dana.must("charter", "chat", "clerk", "Hello.")
	dana.try("charter", "chat", "clerk", "Again.")
	dana.replace(bookkeeperControls, "create: approval", "create: always")
	held := dana.commit("Let bills through")
	dana.must("git", "push")
	dana.awaitTip(held, "held")

	busy := s.scrape()
	contains(t, busy, `charter_revision_info{commit="`+live+`"} 1`, `charter_sync_state{state="held"} 1`, `charter_sync_state{state="synced"} 0`,
		`charter_inbox_waiting{kind="ask"} 1`, `charter_decisions_total{mark="gated",verdict="deny"} 1`, `charter_unattended_grants{mark="critical"} 1`,
		"charter_unattended_spend_today_cents 85000", "charter_unattended_spend_bound_cents 100000", "charter_unattended_calls_bound 20",
		"charter_budget_used_tokens 49500", "charter_budget_largest_used_ratio 0.99", `charter_budget_employees{state="spent"} 1`, "charter_budget_refusals_total 1",
		`charter_run_duration_seconds_count{kind="chat"} 2`, `charter_connections{state="healthy"} 1`)
	if !slices.Equal(seriesIn(idle), seriesIn(busy)) {
		t.Errorf("work made series that didn't start at 0. Before:\n%s\nAfter:\n%s", idle, busy)
	}
	if complaints := promtool(t, busy, "check", "metrics"); complaints != "" {
		t.Error(complaints)
	}

	p.await(`ALERTS{alertname="CharterCommitHeld",alertstate="pending"}`, `ALERTS{alertname="CharterSpendNearBound",alertstate="firing"}`,
		`ALERTS{alertname="CharterBudgetStoppedWork",alertstate="firing"}`)
	for _, rule := range alertRules(t) {
		p.await(selectors.FindAllString(rule.Expr, -1)...)
	}
	type dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	variables := strings.NewReplacer("$instance", instance, "$__rate_interval", "5m", "$__range", "1h")
	for _, name := range []string{"operator.json", "owner.json"} {
		queries := 0
		for _, panel := range parseExample[dashboard](t, name).Panels {
			for _, target := range panel.Targets {
				p.await(variables.Replace(target.Expr))
				queries++
			}
		}
		if t.Logf("%s: %d queries", name, queries); queries == 0 {
			t.Errorf("%s has no queries", name)
		}
	}
}
