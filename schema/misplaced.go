package schema

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// What gives away a file that was meant to restrict. Each asks for more than a
// word, since ordinary notes and settings say "ceiling" and "blocked" too.
var (
	lawTitle     = regexp.MustCompile(`(?mi)^(law|ceiling|reserved_to)\s*:`)
	lawRule      = regexp.MustCompile(`(?mi)^\W*(ceiling"?\s*:[\s\["'-]*[a-z][\w-]+\.[a-z*]|reserved_to"?\s*:\W*owner)`)
	boundLine    = regexp.MustCompile(`(?mi)^id\s*:\W*company\.unattended\.`)
	controlLine  = regexp.MustCompile(`(?i)([\w-]+)(\.[\w*-]+)+["']?\s*:[\s{"']*(setting\W*)?(approval|blocked)\b`)
	controlsOnly = regexp.MustCompile(`(?mi)^(mode\s*:\W*(plan|ask)\W*$|accepts_from\s*:)`)
	controlsKey  = regexp.MustCompile(`(?mi)(^|")(mode|enabled|abilities|budget|operations|workflows)"?\s*[:=]`)
	testLine     = regexp.MustCompile(`(?i)\bexpect\s*:[\s\["'-]*(allow|ask|deny)\b`)
	policyLine   = regexp.MustCompile(`(?m)^#Employee\s*:`)
)

// misplaced looks through something that is otherwise ignored for a file that
// was meant to restrict. Passing over one would leave an owner believing in a
// rule that doesn't hold.
func (r *reader) misplaced(e entry) (found bool) {
	r.eachFile(e, func(file entry) {
		if what, where := r.restriction(file); what != "" {
			r.Errorf(file.at(), "this looks like %s, but it has no effect here; Charter reads %s", what, where)
			found = true
		}
	})
	return found
}

// restriction says what a file looks like, if anything, and where that belongs.
func (r *reader) restriction(file entry) (what, where string) {
	name, _, _ := strings.Cut(strings.TrimLeft(file.Name, "._"), ".")
	_, namedControls := nearMiss(name, slices.Values([]string{"controls"}))
	extension := strings.ToLower(path.Ext(file.Name))
	prose := extension == ".md" || extension == ".markdown" || extension == ".mdx"
	data := slices.Contains([]string{"", ".yaml", ".yml", ".json", ".txt", ".toml", ".cue"}, extension)
	readable := prose || data || namedControls
	if file.Kind != EntryFile || !readable && !slices.Contains([]string{".pem", ".key", ".env", ".sh", ".py", ".js"}, extension) {
		return "", ""
	}
	text, _ := r.decoded(file) // what can't be read as text restricts nothing
	if r.leaks(file, text); !readable {
		return "", ""
	}
	front, _, unclosed := splitFrontMatter(file.path, text)
	if unclosed != nil {
		front = text
	}
	if prose {
		text = front // its body may well quote a rule
	}
	// A search for a word is a hundred times as fast as the expression.
	lower := strings.ToLower(text)
	says := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(lower, word) })
	}
	switch {
	case says("law", "ceiling", "reserved_to") && (prose && lawTitle.MatchString(front) || lawRule.MatchString(text)):
		return "a law", "laws from .md files in company/laws/, other than a README"
	case says("company.unattended.") && boundLine.MatchString(text):
		return "a bound", "bounds from .md files in company/standards/, other than a README"
	case namedControls && controlsKey.MatchString(text),
		says("mode", "accepts_from") && !prose && controlsOnly.MatchString(text),
		says("approval", "blocked") && controlsAnOperation(text):
		return "an employee's controls", "them from employees/<name>/controls.yaml"
	case says("expect") && says("employee") && testLine.MatchString(text):
		return "a test of verdicts", "tests from tests/*.yaml"
	case says("#employee") && policyLine.MatchString(text):
		return "a policy", "policies from policy/*.cue"
	case strings.EqualFold(name, "catalog") && says("operations") && says("gated", "critical"):
		return "the company's catalog", "it from catalog.yaml, at the top"
	}
	return "", ""
}

// controlsAnOperation tells `mail.message.send: blocked` from `label.name: blocked`.
func controlsAnOperation(text string) bool {
	underOperations := strings.Contains(text, "operations")
	return slices.ContainsFunc(controlLine.FindAllStringSubmatch(text, -1), func(match []string) bool {
		_, shipped := shippedCatalog().Capabilities[match[1]]
		return shipped || underOperations
	})
}

// passesFor decides on a near miss at the top of the repository, where people
// keep folders of their own: `test` is a slip for `tests` only if it holds what
// `tests` would.
func (r *reader) passesFor(e entry, meant string) (found bool) {
	if e.Kind != EntryFolder {
		return path.Ext(meant) != "" && (fold(e.Name) == meant || path.Ext(properName(e.Name)) == path.Ext(meant))
	}
	telling := map[string]string{
		"employees": "AGENT.md", "teams": "TEAM.md", "plugins": "plugin.json", "skills": "SKILL.md", "workflows": "workflow.json",
		"connections": ".yaml", "signoffs": ".signoff", "secrets": ".age", "company": ".md", "industry": ".md", "franchise": ".md",
	}[meant] // stray tests and policies are known by their content, wherever they are
	if telling != "" {
		r.eachFile(e, func(file entry) {
			if !found && file.Kind == EntryFile && strings.HasSuffix(properName(file.Name), telling) {
				text, _ := r.decoded(file)
				found = meant != "connections" || strings.Contains(text, "for:")
			}
		})
	}
	return found
}
