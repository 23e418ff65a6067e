package signoff_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/charter-controller/charter/reconcile/plan"
	"github.com/charter-controller/charter/reconcile/signoff"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/fuzztest"
)

// A file that counted under another id could be used again after it was spent.
func FuzzOnlyWhatWasSignedCounts(f *testing.F) {
	base, head := sample()
	live, original := build(base), stored()
	unsigned := new(plan.Planner).Compare(live, build(head))
	signed, _, _ := strings.Cut(original, "-----BEGIN")
	judge := signoff.Judge{Live: live.Company, Now: signedAt, Spent: func(string) bool { return false }}
	fuzztest.Run(f, 200, []string{original}, func(t *testing.T, file string) {
		p := *unsigned
		p.Changes = slices.Clone(p.Changes)
		judge.Mark(&p, []schema.File{{Path: "signoffs/a.signoff", Text: file}})
		switch counts := p.Unsigned() < unsigned.Unsigned(); {
		case !counts && file == original:
			t.Error("the original doesn't count")
		case counts && (!strings.HasPrefix(file, signed) || must(signoff.Parse(file)).ID != must(signoff.Parse(original)).ID):
			t.Error("it counts")
		}
	})
}
