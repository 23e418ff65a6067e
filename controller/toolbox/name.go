package toolbox

import (
	"regexp"
	"strings"

	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/op"
)

// Both providers take these names, and refuse a whole request for one that isn't.
var (
	fittingName = regexp.MustCompile(`^[\w-]{1,64}$`)
	unfitting   = regexp.MustCompile(`[^\w-]`)
)

func fitName(name string) string {
	if fittingName.MatchString(name) {
		return name
	}
	plain := unfitting.ReplaceAllString(name, "_")
	return plain[:min(len(plain), 55)] + "_" + schema.DigestOf(name).String()[:8]
}

// operationNamed reads the name of a tool that isn't offered, so that the gate can say why, on record.
func operationNamed(company *schema.Company, name string) (operation string) {
	switch parts := strings.SplitN(name, "__", 3); {
	case len(parts) == 2 && parts[0] == "plugin":
		operation = "plugin." + parts[1] + ".exec"
	case len(parts) == 3:
		operation = strings.Join(parts, ".")
		for _, c := range company.Connections {
			if string(c.Kind) == parts[0] && c.Name == parts[1] {
				operation = c.OperationOf(parts[2])
			}
		}
	default:
		for known := range company.Catalog.Operations {
			if len(known) == len(name) && (known == name || op.ToolName(known) == name) && (operation == "" || known < operation) {
				operation = known
			}
		}
	}
	if !op.Valid(operation) {
		return ""
	}
	return operation
}

// Means reports whether an entry of a list of tools covers one. An entry is a
// tool's name, an operation, a pattern of operations, a whole capability, or a whole server as mcp__NAME__*.
func Means(entry string, t tool.Tool) bool {
	if strings.HasSuffix(entry, "__*") {
		return strings.HasPrefix(t.Name, strings.TrimSuffix(entry, "*"))
	}
	return entry == t.Name || entry == op.Capability(t.Operation) || entry == op.ToolName(t.Operation) || op.Pattern(entry).Match(t.Operation)
}

// EntriesFor returns the entries that cover the tools of a step's `mcps` and `cmds`.
func EntriesFor(m *schema.ModelStep) (entries []string) {
	for _, server := range m.Servers {
		entries = append(entries, "mcp__"+server.Name+"__*")
	}
	for _, plugin := range m.Plugins {
		entries = append(entries, "plugin."+plugin.Name+".exec")
	}
	return entries
}

// Among reports whether any entry covers a tool.
func Among(entries []string, t tool.Tool) bool {
	for _, entry := range entries {
		if Means(entry, t) {
			return true
		}
	}
	return false
}
