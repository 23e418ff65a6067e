package plan

import (
	"fmt"
	"strings"
)

// Line is one thing that a reader judges: a change, or several that are alike.
type Line struct {
	Effect           Effect
	Critical         bool
	Sentence, Detail string
	Status           string // of its sign-off
	Path             []string
}

// Lines returns the plan as people are shown it.
func (p *Plan) Lines() (lines []Line) {
	for _, l := range p.lines() {
		lines = append(lines, Line{l.Effect, l.Critical, l.sentence(), l.detail(), l.status(p.Quorum), l.Path})
	}
	return lines
}

// Text is the plan's changes and notes for a terminal, without its Summary.
func (p *Plan) Text() string {
	var text strings.Builder
	for _, l := range p.Lines() {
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
	for _, note := range p.Notes {
		fmt.Fprintf(&text, "  %-8s %s\n", "note", Plain(note))
	}
	return text.String()
}
