package policy

import (
	"iter"
	"maps"
	"regexp"
	"slices"

	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/op"
)

// maxMentionFaults ends the search for nearest names, each of which reads every name.
const maxMentionFaults = 50

// checkMentions holds the words in a policy to those that a view can have.
func checkMentions(company *schema.Company, mentions []mention) (found schema.Diagnostics) {
	known := map[string]map[string]bool{}
	for _, m := range mentions {
		if len(found) >= maxMentionFaults {
			found.Errorf(m.At, "the policy names more than %d things that don't exist", maxMentionFaults)
			break
		}
		if m.Field == "operations" || m.Field == partUnknown && nearlyAnOperation(company.Catalog, m.Word) {
			checkOperation(company.Catalog, m, &found)
			continue
		}
		words, fixed := wordsFor(company, m.Field)
		if words == nil || m.Regexp {
			continue
		}
		if known[m.Field] == nil {
			known[m.Field] = map[string]bool{}
			for word := range words {
				known[m.Field][word] = true
			}
		}
		if known[m.Field][m.Word] {
			continue
		}
		if hint := schema.DidYouMean(m.Word, maps.Keys(known[m.Field])); fixed {
			found.Errorf(m.At, "%s is never %q%s", m.Field, m.Word, hint)
		} else if hint != "" {
			found.Errorf(m.At, "no employee has %q in %s%s", m.Word, m.Field, hint)
		} else { // it may be yet to come, or have been retired
			found.Warnf(m.At, "no employee has %q in %s", m.Word, m.Field)
		}
	}
	return found
}

// nearlyAnOperation is for text that may as well be a host, or the start of a name.
func nearlyAnOperation(catalog *schema.Catalog, text string) bool {
	if catalog.Knows(op.Pattern(text)) {
		return false
	}
	meant, near := catalog.Misspelled(text)
	return near && op.Pattern(meant).Exact()
}

func checkOperation(catalog *schema.Catalog, m mention, found *schema.Diagnostics) {
	switch pattern := op.Pattern(m.Word); {
	case m.Regexp:
		// One that doesn't compile is CUE's to report. A server's tools are in no catalog.
		expression, err := regexp.Compile(m.Word)
		if err != nil || regexp.MustCompile(`\b(mcp|app)\b`).MatchString(m.Word) {
			return
		}
		for name := range catalog.Operations {
			if expression.MatchString(name) {
				return
			}
		}
		found.Errorf(m.At, "this pattern matches no operation")
	case !pattern.Exact():
		found.Errorf(m.At, "a * means nothing in a CUE label; for each of these operations write [=~%q]", "^"+regexp.QuoteMeta(pattern.Prefix()))
	case !catalog.Knows(pattern):
		found.Errorf(m.At, "unknown operation %q%s", m.Word, catalog.DidYouMean(m.Word))
	}
}

// wordsFor returns what a field can hold, or nil for any text. Fixed words
// don't depend on who is employed.
func wordsFor(company *schema.Company, field string) (words iter.Seq[string], fixed bool) {
	switch field {
	case "mode":
		return slices.Values(schema.Choices("#Mode")), true
	case "verdict", "otherwise":
		return slices.Values(schema.Choices("#Verdict")), true
	case "mark":
		return slices.Values(schema.Choices("#Mark")), true
	case "abilities":
		return slices.Values(schema.Choices("#Ability")), true
	case "trigger":
		return slices.Values([]string{"schedule", "heartbeat", "event", "watch", "folder", "webhook", "manual"}), true
	case "scheme":
		return slices.Values(schema.Choices("#Scheme")), true
	case "slug":
		return company.Slugs, false
	case "interfaces":
		return maps.Keys(company.Catalog.Capabilities), false
	case "department":
		return ofEach(company, append(slices.Clone(schema.Choices("#Department")), ""), func(e *schema.Employee) []string { return []string{e.Department} }), false
	case "plugins":
		return ofEach(company, slices.Collect(maps.Keys(company.Plugins)), func(e *schema.Employee) []string { return schema.Names(e.Plugins) }), false
	case "connections":
		return ofEach(company, nil, func(e *schema.Employee) []string { return schema.Names(connectionsOf(company, e)) }), false
	case "workflows":
		return ofEach(company, nil, func(e *schema.Employee) []string { return slices.Collect(e.WorkflowNames) }), false
	}
	return nil, false
}

// ofEach yields the given words and each employee's, once it is asked to.
func ofEach(company *schema.Company, given []string, words func(*schema.Employee) []string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, e := range company.Employees {
			given = append(given, words(e)...)
		}
		slices.Values(given)(yield)
	}
}
