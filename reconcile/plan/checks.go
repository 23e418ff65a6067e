package plan

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"cuelang.org/go/cue/scanner"
	"cuelang.org/go/cue/token"

	"github.com/charter-controller/charter/schema"
)

// checks compares tests and policies. They are what an owner relies on instead
// of reading every change, so no one else may touch them.
func (c *comparison) checks() {
	base, head := c.base.Company, c.head.Company
	if slices.Equal(base.Policies, head.Policies) && reflect.DeepEqual(base.Tests, head.Tests) {
		return
	}
	first := len(c.Changes)
	c.facts(checksOf(base), checksOf(head), always(Widens))
	for i := first; i < len(c.Changes); i++ {
		// A test has no name but its digest, which means nothing to a reader.
		if ch := &c.Changes[i]; strings.HasPrefix(ch.Subject, "test ") {
			ch.Sentence = strings.Replace(ch.Sentence, "The "+ch.Subject, "A test", 1)
		}
	}
}

func checksOf(company *schema.Company) map[string]fact {
	facts := map[string]fact{}
	for _, test := range company.Tests {
		about := fmt.Sprintf("the verdict must be %s when %s tries %s", strings.Join(slices.Sorted(slices.Values(test.Expect)), " or "), describeAudience([]string{test.Employee.Name}), test.Operation.Name)
		if test.Args != nil {
			about += " with " + string(test.Args)
		}
		facts["test "+test.Digest().String()[:16]] = fact{about, test.Digest().String(), test.At}
	}
	for _, policy := range company.Policies {
		facts[strings.Replace(policy.Path, "/", " ", 1)] = fact{"rules that every employee's setup must meet", tokensOf(policy.Text).String(), schema.Pos{File: policy.Path}}
	}
	return facts
}

// tokensOf leaves out comments and layout. It only scans: a plan evaluates no CUE.
func tokensOf(source string) schema.Digest {
	if strings.Contains(source, `\(`) || strings.Contains(source, `#(`) { // an interpolation, which only a parser can follow
		return schema.DigestOf(source)
	}
	var s scanner.Scanner
	s.Init(token.NewFile("", -1, len(source)), []byte(source), nil, 0)
	var tokens []string
	for _, kind, text := s.Scan(); kind != token.EOF; _, kind, text = s.Scan() {
		if kind == token.COMMA {
			text = ""
		}
		tokens = append(tokens, kind.String(), text)
	}
	return schema.DigestOf(tokens...)
}
