package gate

import (
	"cmp"
	"fmt"

	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/schema"
)

// summarize heads an ask: pay a bill: 420.50, with "acme", through books.
// It is only a heading. What a person approves is the arguments, shown whole.
func summarize(company *schema.Company, call tool.Call, args grant.Args) string {
	summary := cmp.Or(company.Catalog.Lookup(call.Operation).Does, "perform "+call.Operation)
	if args.Cents > 0 {
		summary += ": " + grant.FormatCents(args.Cents)
	}
	if args.Counterparty != "" {
		summary += fmt.Sprintf(", with %.80q", args.Counterparty)
	}
	if call.Via != "" {
		summary += ", through " + call.Via
	}
	return summary
}
