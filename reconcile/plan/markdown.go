package plan

import (
	"fmt"
	"strings"
	"unicode"
)

// Markdown is the plan as a forge's comment, in at most limit bytes. To fit, it
// gives up the picture, then the details, and then lines from the least grave.
// If that reaches a widening, the comment says so above all else.
func (p *Plan) Markdown(limit int) string {
	lines := p.lines()
	head := "### Charter plan\n\n**" + summary(lines, p.Quorum) + "**"
	if p.Unsigned() > 0 {
		head += " An owner can check out this branch and run `charter sign`."
	}
	head += "\n\n"
	var notes string
	for _, note := range p.Notes[:min(len(p.Notes), 5)] {
		notes += "\n> " + Escape(fmt.Sprintf("%.300s", note)) + "\n"
	}
	items := func(detailed bool) (items []string) {
		for _, l := range lines {
			items = append(items, l.markdown(p.Quorum, detailed))
		}
		return items
	}
	full := head + strings.Join(items(true), "") + notes
	if pictured := full + p.picture(); len(pictured) <= limit {
		return pictured
	} else if len(full) <= limit {
		return full
	}

	const reserve = 400 // for saying what was left out
	room := limit - len(head) - reserve
	var body strings.Builder
	var hiddenGrave, hiddenOthers int
	for i, item := range items(false) {
		switch {
		case len(item) <= room-body.Len() && (hiddenGrave == 0 || lines[i].NeedsSignoff):
			body.WriteString(item)
		case lines[i].NeedsSignoff:
			hiddenGrave++
		default:
			hiddenOthers++
		}
	}
	if hiddenGrave > 0 {
		head += fmt.Sprintf("> **This comment is not the whole plan: %s a sign-off and didn't fit.** Don't approve from it. `charter plan` and `charter sign` show everything.\n\n",
			counted(hiddenGrave, "more change widens authority or needs", "more changes widen authority or need"))
	}
	if hiddenOthers > 0 {
		fmt.Fprintf(&body, "\nAnd %s no sign-off. `charter plan` shows everything.\n", counted(hiddenOthers, "change that needs", "changes that need"))
	}
	return head + body.String()
}

func (l *line) markdown(quorum int, detailed bool) string {
	item := "- **" + string(l.Effect)
	if l.Critical {
		item += ", critical"
	}
	item += "**: " + Escape(l.sentence())
	if status := l.status(quorum); status != "" {
		item += " _(" + Escape(status) + ")_"
	}
	if len(l.Path) > 0 && detailed {
		item += "\n  - Set off by: " + Escape(strings.Join(l.Path, " → "))
	}
	if detail := l.detail(); detail != "" && detailed {
		item += "\n  - " + Escape(detail)
	}
	return item + "\n"
}

// Escape makes text stay text in a forge's Markdown. Forges find mentions,
// references, emoji and links after parsing, so a backslash doesn't stop those;
// an invisible word joiner does.
func Escape(text string) string {
	const joiner = "&#8288;"
	text = Plain(text)
	var escaped strings.Builder
	for i, r := range text {
		followed := i+1 < len(text) && text[i+1] != ' '
		if strings.ContainsRune("\\`*_[]<>&|~$!#{}", r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
		if followed && (strings.ContainsRune("@#!:%&~$", r) || r == '.' && strings.HasSuffix(strings.ToLower(text[:i][max(i-3, 0):]), "www")) {
			escaped.WriteString(joiner)
		}
	}
	return escaped.String()
}

const maxHandoffs = 40

// picture draws the handoffs that changed, in Mermaid.
func (p *Plan) picture() string {
	if len(p.Handoffs) == 0 {
		return ""
	}
	var chart strings.Builder
	chart.WriteString("\n```mermaid\nflowchart LR\n")
	ids := map[string]int{}
	node := func(name string) string {
		if ids[name] == 0 {
			ids[name] = len(ids) + 1
		}
		return fmt.Sprintf(`n%d["%s"]`, ids[name], mermaidText(name))
	}
	for _, h := range p.Handoffs[:min(len(p.Handoffs), maxHandoffs)] {
		arrow, label := "==>", "new: "
		if !h.Added {
			arrow, label = "-.->", "gone: "
		}
		fmt.Fprintf(&chart, "  %s %s|\"%s\"| %s\n", node(h.From), arrow, label+mermaidText(h.Via), node(h.To))
	}
	chart.WriteString("```\n")
	if more := len(p.Handoffs) - maxHandoffs; more > 0 {
		fmt.Fprintf(&chart, "\nThe picture leaves out %s.\n", counted(more, "handoff", "handoffs"))
	}
	return chart.String()
}

// mermaidText writes all but letters and plain punctuation as Mermaid's entity codes.
func mermaidText(text string) string {
	var safe strings.Builder
	for _, r := range fmt.Sprintf("%.80s", text) {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" .,-", r) {
			safe.WriteRune(r)
		} else {
			fmt.Fprintf(&safe, "#%d;", r)
		}
	}
	return safe.String()
}
