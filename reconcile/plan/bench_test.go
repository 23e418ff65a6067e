package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/charter-controller/charter/reconcile/plan"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema/schematest"
)

// crowd is a company in which everyone may message everyone, all are in one
// team, each hears the one before, and one in ten sends mail unattended.
func crowd(size int) schematest.Files {
	files, members := schematest.Files{}, make([]string, size)
	for i := range size {
		members[i] = fmt.Sprintf("clerk-%05d", i)
		files["employees/"+members[i]+"/agent.json"] = fmt.Sprintf(`{"requires": {"interfaces": ["mail", "ledger"]}, "workflows": {
			"work": {"description": "Work.", "trigger": {"type": "event", "sources": ["step-%d"]}, "emit": "step-%d"}}}`, i, (i+1)%size)
		if i%10 == 0 {
			files["employees/"+members[i]+"/controls.yaml"] = "operations: {mail.message.send: always}"
		}
	}
	files["teams/all/TEAM.md"] = "---\nmembers: [" + strings.Join(members, ", ") + "]\n---\nHelp.\n"
	return files
}

var noPayments = schematest.Files{"company/laws/payments.md": "---\nlaw: No payments\nceiling: [ledger.billpayment.create]\n---\n"}

// BenchmarkCompare plans with a warm Planner, and words the plan, as a push does.
func BenchmarkCompare(b *testing.B) {
	for _, size := range []int{1_000, 10_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			files := crowd(size)
			staffed := build(b, files, nil)
			with := func(edit schematest.Files) *revision.Revision { return build(b, files.With(edit), staffed) }
			for _, c := range []struct {
				name       string
				base, head *revision.Revision
			}{
				{"narrow one", staffed, with(schematest.Files{"employees/clerk-00007/controls.yaml": "operations: {mail.message.send: blocked}"})},
				{"widen one", staffed, with(schematest.Files{"employees/clerk-00007/controls.yaml": "operations: {mail.message.send: always}"})},
				{"law", staffed, with(noPayments)},
				{"hire all", build(b, schematest.Files{}, nil), staffed},
			} {
				b.Run(c.name, func(b *testing.B) {
					var planner plan.Planner
					planner.Compare(c.base, c.head)
					b.ReportAllocs()
					for b.Loop() {
						planner.Compare(c.base, c.head).Text()
					}
				})
			}
		})
	}
}
