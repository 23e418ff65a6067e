package edit

import (
	"strings"
	"testing"
)

func TestSetControl(t *testing.T) {
	for _, c := range []struct{ name, before, after string }{
		{"no file", "", "operations:\n  a.b: always\n"},
		{"only comments", "# Ours", "# Ours\noperations:\n  a.b: always\n"},
		{"no operations", "mode: ask # for now\n", "mode: ask # for now\noperations:\n  a.b: always\n"},
		{"empty operations", "operations: # none yet\nmode: ask\n", "operations: # none yet\n  a.b: always\nmode: ask\n"},
		{"null operations", "operations: ~\n", "operations: \n  a.b: always\n"},
		{"a new line, indented as the others", "operations:\n    # Why\n    c.d: blocked\n", "operations:\n    a.b: always\n    # Why\n    c.d: blocked\n"},
		{"a setting, with its comment", "operations:\n  a.b:   Approval  # until März\n  a.b.c: blocked\n", "operations:\n  a.b:   always  # until März\n  a.b.c: blocked\n"},
		{"a quoted setting", `operations: {"ä.x": blocked, "a.b": "approval"}`, `operations: {"ä.x": blocked, "a.b": always}`},
		{"into a flow mapping", "operations: {c.d: blocked}\n", "operations: {a.b: always, c.d: blocked}\n"},
		{"into an empty file's braces", "{}\n", "{operations: {a.b: always}}\n"},
		{"limits with a brace in a name", "operations:\n  a.b: {setting: always, counterparties: [\"x}\"]} # {y}\n", "operations:\n  a.b: always # {y}\n"},
		{"limits in a block", "operations:\n  a.b:\n    # Why\n    setting: always\n    hosts:\n    - x\n  c.d: blocked\n", "operations:\n  a.b: always\n    # Why\n  c.d: blocked\n"},
		{"an alias", "operations:\n  c.d: &s approval\n  a.b: *s\n", "operations:\n  c.d: &s approval\n  a.b: always\n"},
		{"as Windows saves it", "\uFEFFoperations:\r\n  c.d: blocked\r\n", "\uFEFFoperations:\r\n  a.b: always\r\n  c.d: blocked\r\n"},
	} {
		if got, err := SetControl([]byte(c.before), "a.b", "always"); string(got) != c.after || err != nil {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.after)
		}
	}
}

func TestSetControlRefusesWhatItCannotEditAlone(t *testing.T) {
	for _, before := range []string{
		"operations:\n  a.b: &s approval\n  c.d: *s\n",
		"operations:\n  a.b: {setting: always,\n    max_cents: 5}\n",
		"\xff\xfem\x00",
		"mode: ask\roperations:\r  a.b: approval\r",
		"# Pasted\u2028\noperations:\n  a.b: approval\n  c.d: approval\n",
	} {
		if got, err := SetControl([]byte(before), "a.b", "always"); err == nil || !strings.Contains(err.Error(), "by hand") {
			t.Errorf("%q: got %q, %v", before, got, err)
		}
	}
}

func TestSetLimitLeavesTheOtherLimits(t *testing.T) {
	for _, c := range []struct{ before, after string }{
		{"operations:\n  a.b.c: {setting: always, max_cents: 5, until: 2027-03-31} # May\n", "operations:\n  a.b.c: {setting: always, max_cents: 70, until: 2027-03-31} # May\n"},
		{"operations: {a.b.c: {setting: always, max_per_day: 2}}", "operations: {a.b.c: {max_cents: 70, setting: always, max_per_day: 2}}"},
		{"operations:\r\n  a.b.c:\r\n    setting: always\r\n    hosts: [x]\r\n", "operations:\r\n  a.b.c:\r\n    max_cents: 70\r\n    setting: always\r\n    hosts: [x]\r\n"},
		{"operations:\n  a.b.c: &small {setting: always, max_cents: 5}\n  d.e.f: *small\n", ""},
		{"operations:\n  d.e.f: &small {setting: always, max_cents: 5}\n  a.b.c: *small\n", ""},
	} {
		if got, err := SetLimit([]byte(c.before), "a.b.c", "max_cents", 70); string(got) != c.after || (err != nil) != (c.after == "") {
			t.Errorf("%q became %q (%v), want %q", c.before, got, err, c.after)
		}
	}
}
