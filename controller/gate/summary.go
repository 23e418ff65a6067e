package gate

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/schema"
)

// summarize heads an ask with what the gate measured: pay a bill for 420.50 with
// "acme", through books. What a person approves is the arguments, shown under it.
func summarize(company *schema.Company, call tool.Call, args grant.Args) string {
	summary := cmp.Or(company.Catalog.Lookup(call.Operation).Does, "perform "+call.Operation)
	if args.Cents > 0 {
		summary += " for " + grant.FormatCents(args.Cents)
	}
	if args.Counterparty != "" {
		summary += fmt.Sprintf(" with %.80q", args.Counterparty)
	}
	for _, part := range []struct {
		lead  string
		names []string
	}{{" to ", args.Recipients()}, {" at ", args.Hosts()}} {
		if len(part.names) > 3 {
			summary += fmt.Sprintf("%s%s and %d more", part.lead, strings.Join(part.names[:3], ", "), len(part.names)-3)
		} else if len(part.names) > 0 {
			summary += part.lead + schema.ListOf(part.names, "and")
		}
	}
	if call.Via != "" {
		summary += ", through " + call.Via
	}
	return summary
}
