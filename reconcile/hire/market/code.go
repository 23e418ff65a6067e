package market

import (
	"crypto/sha256"
	"regexp"
	"strings"

	"github.com/charter-controller/charter/schema"
)

const crockford = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"

var (
	// Word processors and chat programs turn a hyphen into another dash.
	pasted     = regexp.MustCompile(`(?i)(?:^|[^\pL\pN\p{Pd}])(AGNT|SKIL|PLUG|WORK|COLL|CONN)\p{Pd}([0-9A-TV-Z]{4})\p{Pd}([0-9A-TV-Z]{4})(?:$|[^\pL\pN\p{Pd}]|\p{Pd}(?:$|[^\pL\pN]))`)
	lookAlikes = strings.NewReplacer("O", "0", "I", "1", "L", "1")
)

// FindCode returns the first install code in a text, in its proper spelling.
// It takes any case, and reads O as 0, and I and L as 1.
func FindCode(text string) (code string, ok bool) {
	for _, match := range pasted.FindAllStringSubmatch(text, -1) {
		prefix, written := strings.ToUpper(match[1]), strings.ToUpper(match[2]+"-"+match[3])
		proper := lookAlikes.Replace(written)
		// "work-from-home" has the shape of one.
		if words := (prefix == "WORK" || prefix == "PLUG") && proper != written && !strings.ContainsAny(written, "0123456789"); !words {
			return prefix + "-" + proper, true
		}
	}
	return "", false
}

// codeFor derives a package's code, so that no one has to hand codes out. It
// begins with a digit that no letter looks like, so it never reads as a word.
func codeFor(marketplace string, kind schema.Kind, name string) string {
	sum := sha256.Sum256([]byte(marketplace + "/" + kind.Folder + "/" + name))
	code := []byte{crockford[2+sum[0]%8]}
	for _, b := range sum[1:8] {
		code = append(code, crockford[b%32])
	}
	return kind.Prefix + "-" + string(code[:4]) + "-" + string(code[4:])
}

func kindOf(code string) schema.Kind {
	prefix, _, _ := strings.Cut(code, "-")
	kind, _ := schema.KindNamed(prefix)
	return kind
}
