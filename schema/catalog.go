package schema

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/charter-controller/charter/schema/op"
)

// Mark says how much care an operation takes. Marks are ordered from the least.
type Mark uint8

const (
	MarkRead   Mark = iota + 1 // ungated, and changes nothing
	MarkChange                 // ungated: harmless, or protective and reversible
	MarkGated
	MarkCritical
)

var markNames = []string{"", "read", "change", "gated", "critical"}

func (m Mark) String() string { return markNames[m] }

func (m Mark) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// Gated is true of critical operations too.
func (m Mark) Gated() bool { return m >= MarkGated }

// The operations that a workflow's own nodes perform.
const (
	OperationCommand  = "workflow.command.run"
	OperationHTTPGet  = "web.http.get"
	OperationHTTPSend = "web.http.send"
	OperationMessage  = "chat.coworker.message"
)

// Operation is one thing that an employee can do.
type Operation struct {
	Name  string
	Does  string // fits "may ... without asking"
	Mark  Mark
	Money bool // the company's spend bounds apply to it
	// Listed is false where no catalog marks it, so that it is gated only for want of knowing better.
	Listed bool
	At     Pos // where the company marks it, if it does
}

// Capability is a kind of system, or a group of built-in abilities.
type Capability struct {
	About   string // fits "needs ..."
	Ability bool
}

// Catalog holds the shipped operations, the company's own, and those that its
// plugins and connections add.
type Catalog struct {
	Operations   map[string]Operation
	Capabilities map[string]Capability
	servers      map[string]bool   // "mcp.<name>." and "app.<name>.", whose tools are known only when they run
	mapped       map[string]string // "mcp.<name>.<tool>" → the operation that it is instead
	partial      bool              // a file that adds operations has errors, so a name that isn't here may be in it
}

// Lookup marks an operation that it doesn't know as gated.
func (c *Catalog) Lookup(name string) Operation {
	if known, ok := c.Operations[name]; ok {
		return known
	}
	return Operation{Name: name, Mark: MarkGated}
}

// Grantable reports whether a package may ask for a capability. Abilities are
// the owner's to give, and the other reserved names come with what is installed.
func (c *Catalog) Grantable(capability string) bool {
	return !c.Capabilities[capability].Ability && !slices.Contains([]string{"workflow", "plugin", "mcp", "app"}, capability)
}

var shippedCatalog = sync.OnceValue(func() *Catalog {
	var file struct {
		Catalog map[string]struct {
			About      string
			Ability    bool
			Operations map[string]struct {
				Mark, Does string
				Money      bool
			}
		}
	}
	if err := evaluate("catalog.cue").Decode(&file); err != nil {
		panic(fmt.Sprintf("schema: catalog.cue: %v", err))
	}
	c := &Catalog{Operations: map[string]Operation{}, Capabilities: map[string]Capability{}}
	for capability, listed := range file.Catalog {
		c.Capabilities[capability] = Capability{listed.About, listed.Ability}
		for name, o := range listed.Operations {
			name = capability + "." + name
			c.Operations[name] = Operation{Name: name, Does: o.Does, Mark: Mark(slices.Index(markNames, o.Mark)), Money: o.Money, Listed: true}
		}
	}
	return c
})

func (r *reader) ownOperations(file entry) []Operation {
	var own []Operation
	for _, n := range r.atMost(maxEntries, r.values(file, catalogFormat).get("operations")) {
		o := Operation{
			Name: n.key, Does: n.get("does").text(), Money: n.get("money").flag(false), Listed: true, At: n.keyAt,
			Mark: Mark(slices.Index(markNames, cmp.Or(n.get("mark").text(), n.value))),
		}
		if o.Money && o.Mark != MarkCritical {
			r.Errorf(n.keyAt, "%s moves money, so its mark must be critical", n.key)
		} else if r.operationName(n.keyRef()) {
			own = append(own, o)
		}
	}
	return own
}

func (r *reader) operationName(name Ref) bool {
	if !op.Valid(name.Name) {
		r.Errorf(name.At, "%.100q isn't the name of an operation, which looks like ledger.bill.create", name.Name)
	}
	return op.Valid(name.Name) && r.short(name)
}

func newCatalog(commons *Commons, own []Operation, found *Diagnostics) *Catalog {
	shipped := shippedCatalog()
	c := &Catalog{
		Operations: maps.Clone(shipped.Operations), Capabilities: maps.Clone(shipped.Capabilities),
		servers: map[string]bool{}, mapped: map[string]string{},
	}
	add := func(o Operation) {
		c.Operations[o.Name] = o
		if capability := op.Capability(o.Name); c.Capabilities[capability].About == "" {
			c.Capabilities[capability] = Capability{About: capability}
		}
	}
	provided := func(name Ref) {
		if !shipped.Grantable(op.Capability(name.Name)) {
			found.Errorf(name.At, "%s is one of Charter's own, and nothing else may provide it", name.Name)
		} else if _, known := c.Operations[name.Name]; !known {
			if meant, near := shipped.misspelled(name.Name); near {
				found.Warnf(name.At, "%s isn't in the catalog, so it is gated and no rule about %s covers it", name.Name, meant)
			}
			add(c.Lookup(name.Name))
		}
	}
	for _, plugin := range sortedValues(commons.Plugins) {
		add(Operation{Name: plugin.RawOperation(), Does: "run any command of the " + plugin.Slug + " plugin", Mark: MarkGated, Listed: true})
		for _, binding := range sortedValues(plugin.Bindings) {
			provided(binding.Operation)
		}
	}
	for _, connection := range commons.Connections {
		if connection.Kind != ConnectionPlugin {
			c.servers[connection.ToolPrefix()] = true
		}
		for _, tool := range slices.Sorted(maps.Keys(connection.Tools)) {
			provided(connection.Tools[tool])
			c.mapped[connection.ToolPrefix()+tool] = connection.Tools[tool].Name
		}
	}
	for _, o := range own {
		before := c.Operations[o.Name]
		if before.Listed && o.Mark < before.Mark {
			found.Errorf(o.At, "%s ships as %s, and a company may only make that stricter", o.Name, before.Mark)
			continue
		}
		if meant, near := shipped.misspelled(o.Name); near && before.Name == "" && o.Does == "" {
			found.Errorf(o.At, "unknown operation %q; did you mean %q? If it is your own, say what it `does`", o.Name, meant)
		}
		o.Does, o.Money = cmp.Or(before.Does, o.Does), o.Money || before.Money
		add(o)
	}
	return c
}

// Knows reports whether a name or pattern matches any operation.
func (c *Catalog) Knows(pattern op.Pattern) bool {
	if _, ok := c.Operations[string(pattern)]; ok {
		return true
	}
	if _, ok := c.Capabilities[strings.TrimSuffix(string(pattern), ".*")]; ok && !pattern.Exact() {
		return true
	}
	for server := range c.servers {
		if strings.HasPrefix(string(pattern), server) || pattern.Match(server+"tool") {
			return true
		}
	}
	if !pattern.Exact() {
		for name := range c.Operations {
			if pattern.Match(name) {
				return true
			}
		}
	}
	return false
}

// spellings yields what a name like this one could have meant: the operations,
// or for a pattern, the patterns that match any.
func (c *Catalog) spellings(like string) func(func(string) bool) {
	return func(yield func(string) bool) {
		for name := range c.Operations {
			if !strings.HasSuffix(like, "*") {
				if !yield(name) {
					return
				}
				continue
			}
			for i := range len(name) {
				if name[i] == '.' && !yield(name[:i+1]+"*") {
					return
				}
			}
		}
	}
}

// DidYouMean suggests an operation or pattern for one that isn't known.
func (c *Catalog) DidYouMean(name string) string {
	if c.Knows(op.Pattern(name + ".*")) {
		return fmt.Sprintf("; did you mean %q?", name+".*")
	}
	return DidYouMean(name, c.spellings(name))
}

// misspelled tells a slip from a new term. It allows two slips only within one
// long word, since mail.message.read is no misspelling of mail.message.send.
func (c *Catalog) misspelled(name string) (string, bool) {
	if c.Knows(op.Pattern(name + ".*")) {
		return name + ".*", true
	}
	if meant, ok := nearest(name, c.spellings(name), 1); ok {
		return meant, true
	}
	meant, ok := nearest(name, c.spellings(name), 2)
	words, meantWords := strings.Split(name, "."), strings.Split(meant, ".")
	if !ok || len(words) != len(meantWords) {
		return "", false
	}
	for i, word := range words {
		if _, near := nearMiss(word, slices.Values(meantWords[i:i+1])); !near {
			return "", false
		}
	}
	return meant, true
}

// checkName checks an operation or pattern in one of Charter's own files.
func (c *Catalog) checkName(name Ref, found *Diagnostics) {
	if c.accounts(name, found) {
		return
	}
	if _, near := c.misspelled(name.Name); near || !c.partial {
		found.Errorf(name.At, "unknown operation %q%s", name.Name, cmp.Or(c.DidYouMean(name.Name), "; if it is the company's own, add it to catalog.yaml"))
	}
}

// checkTerm checks an operation that a Nebo file names. The catalog is no
// fence there, so only a near miss is an error.
func (c *Catalog) checkTerm(name Ref, found *Diagnostics) {
	if c.accounts(name, found) {
		return
	}
	if meant, near := c.misspelled(name.Name); near {
		found.Errorf(name.At, "unknown operation %q; did you mean %q?", name.Name, meant)
	} else if !c.partial {
		found.Warnf(name.At, "%s isn't in the catalog and nothing provides it%s", name.Name, c.DidYouMean(name.Name))
	}
}

// accounts settles the names for which no nearest one need be looked for.
func (c *Catalog) accounts(name Ref, found *Diagnostics) bool {
	switch operation, mapped := c.mapped[name.Name]; {
	case mapped:
		found.Errorf(name.At, "its connection makes this tool the operation %s, so only that name applies to it", operation)
	case c.Knows(op.Pattern(name.Name)):
	case found.hopeless():
		found.Errorf(name.At, "unknown operation %q", name.Name)
	default:
		return false
	}
	return true
}
