package market

import (
	"crypto/sha256"
	"regexp"
	"strings"

	"github.com/charter-controller/charter/schema"
)

const crockford = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"

var (
	// A word, with any kind of dash inside it: word processors turn a hyphen into another.
	word       = regexp.MustCompile(`[\pL\pN]+(\p{Pd}[\pL\pN]+)*`)
	codeShape  = regexp.MustCompile(`^([A-Za-z]{4})\p{Pd}([0-9A-TV-Za-tv-z]{4})\p{Pd}([0-9A-TV-Za-tv-z]{4})$`)
	lookAlikes = strings.NewReplacer("O", "0", "I", "1", "L", "1")
)

// FindCode returns the first install code in a text, in its proper spelling.
// It takes any case, and reads O as 0, and I and L as 1.
func FindCode(text string) (code string, ok bool) {
	for _, candidate := range word.FindAllString(text, -1) {
		if code, ok := parseCode(candidate); ok {
			return code, true
		}
	}
	return "", false
}

func parseCode(text string) (code string, ok bool) {
	match := codeShape.FindStringSubmatch(text)
	if match == nil {
		return "", false
	}
	prefix, written := strings.ToUpper(match[1]), strings.ToUpper(match[2]+"-"+match[3])
	proper := lookAlikes.Replace(written)
	// "work-from-home" has the shape of one.
	words := (prefix == "WORK" || prefix == "PLUG") && proper != written && !strings.ContainsAny(written, "0123456789")
	return prefix + "-" + proper, kindOf(prefix).Prefix != "" && !words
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
