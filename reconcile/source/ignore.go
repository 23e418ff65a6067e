package source

import (
	"path"
	"slices"
	"strings"
)

// ignoreRules are the lines of the .gitignore files from the root down to one
// folder. go-git's matcher is not used because it disagrees with git about
// "dir/**" and "!*/", and a file that check skips must be one that git skips.
type ignoreRules []ignoreRule

type ignoreRule struct {
	depth       int // of the folder that holds the .gitignore
	segments    []string
	negated     bool
	foldersOnly bool
}

func parseIgnoreRules(text string, depth int) ignoreRules {
	var rules ignoreRules
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		line = strings.TrimRight(line, "\r\n")
		pattern := strings.TrimRight(line, " ")
		if pattern != line && strings.HasSuffix(pattern, `\`) {
			pattern += " "
		}
		if pattern == "" || pattern[0] == '#' {
			continue
		}
		rule := ignoreRule{depth: depth}
		pattern, rule.negated = strings.CutPrefix(pattern, "!")
		pattern, rule.foldersOnly = strings.CutSuffix(pattern, "/")
		if !strings.Contains(pattern, "/") {
			pattern = "**/" + pattern
		}
		if strings.HasSuffix(pattern, "/**") {
			pattern += "/*" // what is inside the folder, and not the folder
		}
		pattern = strings.ReplaceAll(pattern, "[!", "[^")
		rule.segments = strings.Split(strings.TrimPrefix(pattern, "/"), "/")
		rules = append(rules, rule)
	}
	return rules
}

// match reports whether the last rule that names a path ignores it.
func (rules ignoreRules) match(names []string, isFolder bool) bool {
	for _, rule := range slices.Backward(rules) {
		if (isFolder || !rule.foldersOnly) && matchSegments(rule.segments, names[rule.depth:]) {
			return !rule.negated
		}
	}
	return false
}

// matchSegments only ever retries the latest "**", so no pattern is exponential.
func matchSegments(segments, names []string) bool {
	segment, name := 0, 0
	retrySegment, retryName := -1, 0
	for name < len(names) {
		switch {
		case segment < len(segments) && segments[segment] == "**":
			segment++
			retrySegment, retryName = segment, name
		case segment < len(segments) && matchName(segments[segment], names[name]):
			segment, name = segment+1, name+1
		case retrySegment < 0:
			return false
		default:
			retryName++
			segment, name = retrySegment, retryName
		}
	}
	return segment == len(segments)
}

func matchName(pattern, name string) bool {
	matched, _ := path.Match(pattern, name) // as in git, a malformed pattern matches nothing
	return matched
}
