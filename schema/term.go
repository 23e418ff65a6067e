package schema

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/charter-controller/charter/schema/op"
)

// Knows reports whether a name or pattern matches any operation.
func (c *Catalog) Knows(pattern op.Pattern) bool {
	if _, ok := c.Operations[string(pattern)]; ok {
		return true
	}
	if _, ok := c.Capabilities[strings.TrimSuffix(string(pattern), ".*")]; ok && !pattern.Exact() {
		return true
	}
	for server := range c.servers {
		if strings.HasPrefix(string(pattern), server) || pattern.Match(server+"tool") {
			return true
		}
	}
	if !pattern.Exact() {
		for name := range c.Operations {
			if pattern.Match(name) {
				return true
			}
		}
	}
	return false
}

// spellings yields what a name like this one could have meant: the operations,
// or for a pattern, the patterns that match any.
func (c *Catalog) spellings(like string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for name := range c.Operations {
			if !strings.HasSuffix(like, "*") {
				if !yield(name) {
					return
				}
				continue
			}
			for i := range len(name) {
				if name[i] == '.' && !yield(name[:i+1]+"*") {
					return
				}
			}
		}
	}
}

// DidYouMean suggests an operation or pattern for one that isn't known.
func (c *Catalog) DidYouMean(name string) string {
	if c.Knows(op.Pattern(name + ".*")) {
		return fmt.Sprintf("; did you mean %q?", name+".*")
	}
	return DidYouMean(name, c.spellings(name))
}

// Misspelled tells a slip from a new term. It allows two slips only within one
// long word, since mail.message.read is no misspelling of mail.message.send.
func (c *Catalog) Misspelled(name string) (string, bool) {
	if c.Knows(op.Pattern(name + ".*")) {
		return name + ".*", true
	}
	if meant, ok := nearest(name, c.spellings(name), 1); ok {
		return meant, true
	}
	meant, ok := nearest(name, c.spellings(name), 2)
	words, meantWords := strings.Split(name, "."), strings.Split(meant, ".")
	if !ok || len(words) != len(meantWords) {
		return "", false
	}
	for i, word := range words {
		if _, near := nearMiss(word, slices.Values(meantWords[i:i+1])); !near {
			return "", false
		}
	}
	return meant, true
}

// checkName checks an operation or pattern in one of Charter's own files.
func (c *Catalog) checkName(name Ref, found *Diagnostics) {
	if c.accounts(name, found) {
		return
	}
	if _, near := c.Misspelled(name.Name); near || !c.partial {
		found.Errorf(name.At, "unknown operation %q%s", name.Name, cmp.Or(c.DidYouMean(name.Name), "; if it is the company's own, add it to catalog.yaml"))
	}
}

// checkTerm checks an operation that a Nebo file names. The catalog is no
// fence there, so only a near miss is an error.
func (c *Catalog) checkTerm(name Ref, found *Diagnostics) {
	if c.accounts(name, found) {
		return
	}
	if meant, near := c.Misspelled(name.Name); near {
		found.Errorf(name.At, "unknown operation %q; did you mean %q?", name.Name, meant)
	} else if !c.partial {
		found.Warnf(name.At, "%s isn't in the catalog and nothing provides it%s", name.Name, c.DidYouMean(name.Name))
	}
}

// accounts settles the names for which no nearest one need be looked for.
func (c *Catalog) accounts(name Ref, found *Diagnostics) bool {
	switch operation, mapped := c.mapped[name.Name]; {
	case mapped:
		found.Errorf(name.At, "its connection makes this tool the operation %s, so only that name applies to it", operation)
	case c.Knows(op.Pattern(name.Name)):
	case found.hopeless():
		found.Errorf(name.At, "unknown operation %q", name.Name)
	default:
		return false
	}
	return true
}
