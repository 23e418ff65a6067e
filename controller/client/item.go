package client

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/charter-controller/charter/reconcile/plan"
)

// Headline says in one line what an item is about.
func (i Item) Headline() string {
	switch i.Kind {
	case "ask":
		return plan.Plain(i.Employee + " asks to " + i.Summary)
	case "proposal":
		return plan.Plain(cmp.Or(i.Employee, "A person") + " proposes: " + i.Summary)
	case "unknown":
		return plan.Plain(fmt.Sprintf("Outcome unknown: %s was cut off trying to %s", i.Employee, i.Summary))
	}
	return plan.Plain(strings.TrimPrefix(i.Employee+": ", ": ") + i.Summary)
}

// Text shows an item to a person, with each argument cut at most bytes. Every
// line of a value is marked as such, so that none can pass for Charter's own.
func (i Item) Text(most int) string {
	text := i.Headline() + "\n"
	line := func(name, value string) {
		if value != "" {
			text += fmt.Sprintf("  %-14s %s\n", name, plan.Plain(value))
		}
	}
	line("operation", i.Operation)
	var args strings.Builder
	for key, value := range gjson.ParseBytes(i.Args).ForEach {
		shown := Readable(value)
		if len(shown) > most {
			shown = strings.ToValidUTF8(shown[:most], "") + "… (cut; `charter inbox` shows all)"
		}
		name := plan.Plain(key.String())
		for part := range strings.SplitSeq(shown, "\n") {
			fmt.Fprintf(&args, "    %-12s | %s\n", name, plan.Plain(part))
			name = ""
		}
	}
	text += args.String()
	if i.At != "" {
		i.Reason += " (" + i.At + ")"
	}
	if i.OwnerOnly {
		i.Reason += "; only an owner may answer"
	}
	line("why", i.Reason)
	line("run", i.Run)
	line("answer", strings.ReplaceAll(i.answers(), "ID", i.ID))
	return text
}

// Readable is an argument's value as a person is shown it.
func Readable(value gjson.Result) string {
	if value.Type == gjson.String {
		return strings.ReplaceAll(value.Str, "\r\n", "\n")
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, []byte(value.Raw)) // it was stored as valid JSON
	return compact.String()
}

func (i Item) answers() string {
	switch {
	case i.AlwaysOffered:
		return "charter approve ID [--always], or charter reject ID"
	case i.Kind == "ask", i.Kind == "proposal":
		return "charter approve ID, or charter reject ID"
	case i.Kind == "unknown":
		return "charter resolve ID --done if it happened, or --retry if it didn't"
	case i.Kind == "notice":
		return "charter resolve ID --done"
	}
	return ""
}
