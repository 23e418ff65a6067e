package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

const monitoring = "../../examples/monitoring"

func readExample(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(monitoring, path))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// parseExample reads YAML, and so JSON too.
func parseExample[T any](t *testing.T, name string) (parsed T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(readExample(t, name)), &parsed); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return parsed
}

type alertRule struct {
	Alert, Expr string
	Annotations struct{ Summary, Action string }
}

func alertRules(t *testing.T) (rules []alertRule) {
	for _, group := range parseExample[struct{ Groups []struct{ Rules []alertRule } }](t, "alerts.yml").Groups {
		rules = append(rules, group.Rules...)
	}
	if len(rules) == 0 {
		t.Fatal("alerts.yml has no rules")
	}
	return rules
}

func TestEveryAlertSaysWhatToDoAndHasATestThatFiresIt(t *testing.T) {
	t.Parallel()
	type check struct {
		Alertname string
		Expected  []struct{} `json:"exp_alerts"`
	}
	type test struct {
		Checks []check `json:"alert_rule_test"`
	}
	fired, silent := map[string]bool{}, map[string]bool{}
	for _, test := range parseExample[struct{ Tests []test }](t, "alerts_test.yml").Tests {
		for _, c := range test.Checks {
			if len(c.Expected) > 0 {
				fired[c.Alertname] = true
			} else {
				silent[c.Alertname] = true
			}
		}
	}
	for _, rule := range alertRules(t) {
		if !fired[rule.Alert] || !silent[rule.Alert] {
			t.Errorf("%s needs a test in which it fires, and one in which it doesn't", rule.Alert)
		}
		if rule.Annotations.Summary == "" || rule.Annotations.Action == "" {
			t.Errorf("%s needs a summary and an action", rule.Alert)
		}
	}
}

func (s *server) scrape() string {
	_, text := s.request("GET", "/metrics", "", "")
	return text
}

var (
	seriesLine  = regexp.MustCompile(`(?m)^charter_\w+(\{.*\})?`)
	commitLabel = regexp.MustCompile(`commit="\w+"`)
	familyLine  = regexp.MustCompile(`(?m)^# TYPE (charter_\w+)`)
)

// seriesIn returns Charter's own series, with no values and no commit.
func seriesIn(scrape string) []string {
	return seriesLine.FindAllString(commitLabel.ReplaceAllString(scrape, "commit"), -1)
}

func TestTheSeriesAreTheSameForOneEmployeeAndAThousand(t *testing.T) {
	t.Parallel()
	dana := found(t)
	dana.must("git", "rm", "-q", "-r", "employees", "connections", "tests")
	const agent = `{"workflows": {"greet": {"trigger": {"type": "heartbeat", "interval": "1d"}, "activities": [{"id": "say", "type": "command", "params": {"command": "true"}}]}}}`
	dana.employ("clerk-0", agent, "")
	dana.commit("Begin with one")
	s := dana.host()
	dana.write("README.md", "Ours.\n")
	dana.deploy("Reword")
	idle := s.scrape()
	contains(t, idle, "\ncharter_employees 1\n", "\ncharter_push_to_live_seconds ", `charter_triggers{type="heartbeat"} 1`+"\n")

	for i := range 1000 {
		dana.employ(fmt.Sprint("clerk-", i), agent, "")
	}
	dana.deploy("Hire")
	dana.must("charter", "run", "clerk-7", "greet")
	dana.awaitRuns("greet", 1)
	busy := s.scrape()
	contains(t, busy, "\ncharter_employees 1000\n", `charter_triggers{type="heartbeat"} 1000`)
	if !slices.Equal(seriesIn(idle), seriesIn(busy)) || strings.Contains(busy, "clerk") || strings.Contains(busy, "greet") {
		t.Errorf("with one employee:\n%s\nwith a thousand:\n%s", idle, busy)
	}
	t.Logf("%d series", len(seriesIn(busy)))

	manual := readExample(t, "../../docs/metrics.md")
	for _, family := range familyLine.FindAllStringSubmatch(busy, -1) {
		if !strings.Contains(manual, "`"+family[1]+"`") {
			t.Errorf("docs/metrics.md lacks %s", family[1])
		}
	}
}
