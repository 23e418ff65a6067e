package schema

import (
	"encoding/json"
	"slices"
	"strings"
)

// Test is one entry of tests/*.yaml: a verdict that must hold.
type Test struct {
	Name      string
	Employee  Ref // a slug, or "*"
	Operation Ref // a name or a pattern
	Args      json.RawMessage
	Mode      Mode
	Expect    []string
	At        Pos
}

// Digest stands for what the test demands. Its name and place are no part of that.
func (t Test) Digest() Digest {
	return DigestOf(t.Employee.Name, t.Operation.Name, string(t.Args), t.Mode.String(), strings.Join(slices.Sorted(slices.Values(t.Expect)), " "))
}

func (r *reader) tests(file entry) []Test {
	var tests []Test
	listed := r.values(file, testsFormat)
	if len(listed.all()) == 0 && !r.HasErrors() {
		r.Warnf(file.at(), "there are no tests in this file")
	}
	for _, n := range listed.all() {
		mode, _ := ParseMode(n.get("mode").text())
		t := Test{n.get("name").text(), n.get("employee").ref(), n.get("operation").ref(), n.get("args").json(), mode, n.get("expect").texts(), n.at}
		if len(t.Expect) == 0 && !n.pruned {
			r.Errorf(n.get("expect").at, "expect needs at least one of allow, ask and deny")
		} else if r.pattern(t.Operation) {
			tests = append(tests, t)
		}
	}
	return tests
}
