package plan

import (
	"fmt"
	"strings"
)

// Text is the plan's changes and notes for a terminal, without its Summary.
func (p *Plan) Text() string {
	var text strings.Builder
	for _, l := range p.lines() {
		var tags []string
		if l.Critical {
			tags = append(tags, "critical")
		}
		if status := l.status(p.Quorum); status != "" {
			tags = append(tags, status)
		}
		fmt.Fprintf(&text, "  %-8s %s", l.Effect, l.sentence())
		if len(tags) > 0 {
			fmt.Fprintf(&text, " [%s]", strings.Join(tags, ", "))
		}
		text.WriteByte('\n')
		if len(l.Path) > 0 {
			fmt.Fprintf(&text, "%11sset off by: %s\n", "", strings.Join(l.Path, " -> "))
		}
		if detail := l.detail(); detail != "" {
			fmt.Fprintf(&text, "%11s%s\n", "", detail)
		}
	}
	for _, note := range p.Notes {
		fmt.Fprintf(&text, "  %-8s %s\n", "note", Plain(note))
	}
	return text.String()
}
