package market

import (
	"regexp"
	"strings"
	"testing"

	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/fuzztest"
)

func FuzzACodeIsFoundInItsProperSpelling(f *testing.F) {
	proper := regexp.MustCompile(`^[A-Z]{4}(-[` + crockford + `]{4}){2}$`)
	fuzztest.Run(f, 300, []string{"Please hire agnt‑7k2m‑9xq4, today.", "SKIL-O1IL-AAAA", "work-from-home"}, func(t *testing.T, text string) {
		if code, ok := FindCode(text); ok {
			if again, _ := FindCode(code); again != code || !proper.MatchString(code) {
				t.Errorf("found %q, and in that, %q", code, again)
			}
		}
	})
}

func FuzzAReferenceIsNeverAPath(f *testing.F) {
	fuzztest.Run(f, 300, []string{"@acme/skills/crm@^1.2.0", "plugins/mail@latest", "SKIL-7K2M-9XQ4", "skills/./a"}, func(t *testing.T, text string) {
		if r, err := ParseReference(text, schema.KindSkill); err == nil && (strings.Contains(r.Name, "/") || r.Name == ".." || (r.Name == "") == (r.Code == "")) {
			t.Errorf("got %#v", r)
		}
	})
}
