package plan

import (
	"fmt"
)

// Summary is the plan in one sentence. It counts the lines that a reader sees.
func (p *Plan) Summary() string { return summary(p.lines(), p.Quorum) }

func summary(lines []*line, quorum int) string {
	var waiting, signed int
	for _, l := range lines {
		if l.waits() {
			waiting++
		} else if l.NeedsSignoff {
			signed++
		}
	}
	whose := "an owner's sign-off"
	if quorum > 1 {
		whose = fmt.Sprintf("the sign-off of %d owners", quorum)
	}
	switch {
	case waiting > 0:
		return counted(waiting, "change needs ", "changes need ") + whose + "."
	case signed > 0:
		return counted(len(lines), "change", "changes") + "; all that need a sign-off have one."
	case len(lines) > 0:
		return counted(len(lines), "change", "changes") + "; no sign-off is needed."
	}
	return "No changes."
}
