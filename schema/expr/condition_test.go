package expr

import (
	"fmt"
	"strings"
	"testing"
)

func evaluate(expression, mode string) (bool, error) {
	condition, err := ParseCondition(expression, mode)
	if err != nil {
		return false, err
	}
	return condition.Eval(sampleScope())
}

func TestCondition(t *testing.T) {
	for mode, cases := range map[string]map[string]bool{
		"": {
			"inputs.on":                         true,
			"!{{inputs.on}}":                    false,
			"inputs.none || inputs.blank":       false,
			"inputs.none == null":               true,
			"inputs.on == true":                 true,
			"inputs.n == 1.5":                   true,
			"inputs.n>=1.5&&inputs.n<=15e-1":    true,
			"inputs.nine < nodes.count":         true,
			"inputs.nine == 009":                true,
			"inputs.n > -2":                     true,
			"inputs.list.1 == b":                true,
			"inputs.name != 5":                  true,
			`inputs.name == "Ann \"A\""`:        true,
			`'{{inputs.name}}' == inputs.name`:  true,
			"nodes.say == 'INV-12 is overdue'":  true,
			"inputs.day < 2027-02-01":           true,
			"true || false && false":            true,
			"(true || false) && false":          false,
			"!(inputs.n > 2) && !!inputs.list":  true,
			"inputs.none && inputs.none.deeper": false,

			"nodes.fetch.rows.0.id == 9007199254740992": false,
		},
		"exists":   {"inputs.name": true, "{{inputs.other}}": false, "inputs.blank": false, "nodes.skipped.a": false},
		"contains": {"nodes.say contains is overdue": true, `nodes.say contains "paid"`: false, "inputs.list contains {{inputs.list.1}}": true, "overdue": true, "paid": false},
		"regex":    {`nodes.say matches ^INV-\d+ .*due$`: true, `{{nodes.say}} matches "^\d"`: false, `^\d{2}$`: true},
	} {
		for expression, want := range cases {
			if got, err := evaluate(expression, mode); err != nil || got != want {
				t.Errorf("%s %s = %v, %v", mode, expression, got, err)
			}
		}
	}
}

func TestConditionRefuses(t *testing.T) {
	for _, c := range []struct{ mode, expression, part string }{
		{"", " ", "empty"},
		{"fuzzy", "inputs.on", "unknown mode"},
		{"", "inputs.n = 1", `has "="`},
		{"", "inputs.n >", "needs a value"},
		{"", "(inputs.on", `needs ")"`},
		{"", `inputs.name == "Ann`, "needs a value"},
		{"", "1 < inputs.n < 2", `has "<"`},
		{"", "total > 1", "not a data path"},
		{"", "inputs.n == input.n", "did you mean"},
		{"", strings.Repeat("(", 1000), "nested"},
		{"", "!inputs.other", `no "other"`},
		{"", "inputs.name > 500", "only one of them is a number"},
		{"exists", "nodes.broken", errStore.Error()},
		{"contains", "inputs.other contains a", `no "other"`},
		{"regex", "nodes.say matches (", "missing closing"},
		{"regex", "nodes.say matches {{inputs.name}}", "placeholder"},
	} {
		_, err := evaluate(c.expression, c.mode)
		wantError(t, c.expression, err, c.part)
	}
}

func TestConditionPaths(t *testing.T) {
	condition := must(ParseCondition(`inputs.a > {{item.b}} || nodes.c == "x{{nodes.d}}"`, "expression"))
	if got := fmt.Sprint(condition.Paths()); got != "[inputs.a item.b nodes.c nodes.d]" {
		t.Errorf("got %s", got)
	}
}
