package plan

import (
	"fmt"
	"strings"
)

// Line is one thing that a reader judges: a change, or several that are alike.
type Line struct {
	Effect   Effect   `json:"effect"`
	Critical bool     `json:"critical"`
	Sentence string   `json:"sentence"`
	Detail   string   `json:"detail"`
	Status   string   `json:"status,omitempty"` // of its sign-off
	Path     []string `json:"path,omitempty"`
}

// Lines returns the plan as people are shown it.
func (p *Plan) Lines() (lines []Line) {
	for _, l := range p.lines() {
		lines = append(lines, Line{l.Effect, l.Critical, l.sentence(), l.detail(), l.status(p.Quorum), l.Path})
	}
	return lines
}

// Account is what is kept of a plan that has gone live, so that reading the history builds nothing.
type Account struct {
	Summary string   `json:"summary"`
	Lines   []Line   `json:"lines"`
	Notes   []string `json:"notes,omitempty"`
}

const maxAccounted = 500

// Account keeps the gravest lines.
func (p *Plan) Account() Account {
	a := Account{Summary: p.Summary(), Lines: p.Lines()}
	if more := len(a.Lines) - maxAccounted; more > 0 {
		a.Lines, a.Notes = a.Lines[:maxAccounted], []string{fmt.Sprintf("There are %d more, which `charter plan BASE HEAD` shows.", more)}
	}
	return a
}

// Text is the plan's changes and notes for a terminal, without its Summary.
func (p *Plan) Text() string { return Account{Lines: p.Lines(), Notes: p.Notes}.Text() }

// Text is as a Plan's.
func (a Account) Text() string {
	var text strings.Builder
	for _, l := range a.Lines {
		var tags []string
		if l.Critical {
			tags = append(tags, "critical")
		}
		if l.Status != "" {
			tags = append(tags, l.Status)
		}
		fmt.Fprintf(&text, "  %-8s %s", l.Effect, l.Sentence)
		if len(tags) > 0 {
			fmt.Fprintf(&text, " [%s]", strings.Join(tags, ", "))
		}
		text.WriteByte('\n')
		if len(l.Path) > 0 {
			fmt.Fprintf(&text, "%11sset off by: %s\n", "", strings.Join(l.Path, " -> "))
		}
		if l.Detail != "" {
			fmt.Fprintf(&text, "%11s%s\n", "", l.Detail)
		}
	}
	for _, note := range a.Notes {
		fmt.Fprintf(&text, "  %-8s %s\n", "note", Plain(note))
	}
	return text.String()
}
