package grant

import (
	"maps"
	"slices"

	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/op"
)

// rules is what holds for every employee.
type rules struct {
	commons      *schema.Commons
	operations   map[string]*operation
	byCapability map[string][]*operation
	laws         []law
	lawsOn       map[string][]law // by the prefix of their pattern
	open         []op.Pattern     // raw calls to plugins that need no account
}

// operation is a catalog entry, with the laws that list it.
type operation struct {
	schema.Operation
	capability          string
	blockedBy, reserved *law
	bound               []*operation // for a raw call or a declared tool, all else that it could perform
	approval            *schema.Pos  // where a plugin says that this tool of its always asks
	templates           []*op.Template
}

// law is one operation or pattern that a law lists, and the line that does.
type law struct {
	*schema.Law
	pattern op.Pattern
	at      schema.Pos
	place   int // among all
}

func compileRules(commons *schema.Commons) *rules {
	rs := &rules{commons: commons, operations: map[string]*operation{}, byCapability: map[string][]*operation{}, lawsOn: map[string][]law{}}
	for _, l := range commons.Laws {
		for _, listed := range l.Ceiling {
			entry := law{l, op.Pattern(listed.Name), listed.At, len(rs.laws)}
			prefix := entry.pattern.Prefix()
			rs.laws, rs.lawsOn[prefix] = append(rs.laws, entry), append(rs.lawsOn[prefix], entry)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(commons.Catalog.Operations)) {
		o := new(rs.describe(name))
		rs.operations[name] = o
		rs.byCapability[o.capability] = append(rs.byCapability[o.capability], o)
	}
	for _, slug := range slices.Sorted(maps.Keys(commons.Plugins)) {
		plugin := commons.Plugins[slug]
		raw := rs.operations[plugin.RawOperation()]
		for _, name := range slices.Sorted(maps.Keys(plugin.Bindings)) {
			o := rs.operations[name]
			raw.bound, o.templates = append(raw.bound, o), append(o.templates, plugin.Bindings[name].Template)
		}
		bindings := slices.Clip(raw.bound)
		for _, name := range slices.Sorted(maps.Keys(plugin.Tools)) {
			tool := plugin.Tools[name]
			o := rs.operations[tool.Operation.Name]
			if raw.bound, o.bound = append(raw.bound, o), bindings; tool.Approval {
				o.approval = &tool.Operation.At
			}
		}
		if plugin.Auth == nil {
			rs.open = append(rs.open, ownCalls(plugin)...)
		}
	}
	return rs
}

// ownCalls are a plugin's raw call and its declared tools.
func ownCalls(plugin *schema.Plugin) []op.Pattern {
	calls := []op.Pattern{op.Pattern(plugin.RawOperation())}
	for _, tool := range plugin.Tools {
		calls = append(calls, op.Pattern(tool.Operation.Name))
	}
	return calls
}

func (rs *rules) describe(name string) operation {
	o := operation{Operation: rs.commons.Catalog.Lookup(name), capability: op.Capability(name)}
	for end := range len(name) + 1 {
		if end > 0 && end < len(name) && name[end-1] != '.' {
			continue // no pattern's prefix ends here
		}
		listing := rs.lawsOn[name[:end]]
		for i, l := range listing {
			first := &o.blockedBy
			if l.ReservedToOwner {
				first = &o.reserved
			}
			if *first == nil || l.place < (*first).place {
				*first = &listing[i]
			}
		}
	}
	return o
}

func (rs *rules) operation(name string) *operation {
	if o := rs.operations[name]; o != nil {
		return o
	}
	return new(rs.describe(name))
}
