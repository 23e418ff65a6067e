package market

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/charter-controller/charter/schema"
)

func TestFindCode(t *testing.T) {
	for text, want := range map[string]string{
		"AGNT-7K2M-9XQ4":                       "AGNT-7K2M-9XQ4",
		" agnt-7k2m-9xq4\r\n":                  "AGNT-7K2M-9XQ4",
		"hire `skil-oIl1-ABCD`, please":        "SKIL-0111-ABCD",
		"_COLL–7K2M‑9XQ4_":                     "COLL-7K2M-9XQ4",
		"work-from-home: try WORK-5TG2-XBJK.":  "WORK-5TG2-XBJK",
		"work-from-home WORK-5TG2-XBJK":        "WORK-5TG2-XBJK",
		"https://shop.example/PLUG-ABCD-EFGH?": "PLUG-ABCD-EFGH",
		"our work-from-home rules":             "",
		"network-5TG2-XBJK":                    "",
		"AGNT-7K2M-9XQ45":                      "",
		"AGNT-7K2M-9XQ4-AAAA":                  "",
		"AGNT-7K2M-9XQU":                       "",
		"AGNT-7\u212a2M-9XQ4":                  "",
		"NEBO-7K2M-9XQ4":                       "",
	} {
		if got, ok := FindCode(text); got != want || ok != (want != "") {
			t.Errorf("FindCode(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestEveryCodeIsFoundHoweverItIsTyped(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		code := codeFor("acme", rapid.SampledFrom(schema.Kinds()).Draw(t, "kind"), rapid.String().Draw(t, "name"))
		typed := strings.ToLower(code[:5] + strings.NewReplacer("0", "O", "1", "l").Replace(code[5:]))
		if got, _ := FindCode("Try " + typed + "."); got != code {
			t.Fatalf("%s, typed as %s, was read as %q", code, typed, got)
		}
	})
}
