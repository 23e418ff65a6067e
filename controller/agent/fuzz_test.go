package agent_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/schema/fuzztest"
	"github.com/charter-controller/charter/schema/schematest"
)

func FuzzAPostReachesOnlyMembers(f *testing.F) {
	company := schematest.Load(f, schematest.Files{
		"employees/ann/AGENT.md": "Sell.", "employees/ann-marie/AGENT.md": "Buy.", "employees/bob/AGENT.md": "Count.",
		"teams/shop/TEAM.md": "---\nname: Shop\nlead: ann\nmembers: [ann, ann-marie]\n---\nTrade.",
	})
	fuzztest.Run(f, 300, []string{"@ann-marie, ask @Ann. Or ann@alder.example", "(@everyone) @bob", "Ask @bob!"}, func(t *testing.T, post string) {
		slugs, err := dispatch.Addressed(company, company.Teams[0], post)
		slices.Sort(slugs)
		switch got := strings.Join(slugs, " "); {
		case errors.Is(err, dispatch.ErrAddress) && strings.Contains(post, "@"):
		case got == "ann":
		case (got == "ann-marie" || got == "ann ann-marie") && strings.Contains(post, "@"):
		default:
			t.Errorf("it reaches %q (%v)", slugs, err)
		}
	})
}
