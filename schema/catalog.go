package schema

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"cuelang.org/go/cue/ast"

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
	OperationPost     = "chat.team.post"
)

// BuiltIn lists the operations, abilities aside, that Charter itself provides where no connection does.
func BuiltIn() []string {
	return []string{"kb.article.archive", "kb.article.create", "kb.article.get", "kb.article.list", "kb.article.search", "kb.article.update"}
}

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

var shippedCatalog = sync.OnceValue(readCatalog)

// readCatalog takes catalog.cue from its syntax. The file holds only plain
// values, and evaluating them would double the time that a command takes to start.
func readCatalog() *Catalog {
	c := &Catalog{Operations: map[string]Operation{}, Capabilities: map[string]Capability{}}
	for capability, value := range fieldsIn(fieldsIn(&ast.StructLit{Elts: parseSource("catalog.cue").Decls})["catalog"]) {
		listed := fieldsIn(value)
		c.Capabilities[capability] = Capability{scalarIn(listed["about"]), scalarIn(listed["ability"]) == "true"}
		for name, value := range fieldsIn(listed["operations"]) {
			o := fieldsIn(value)
			name = capability + "." + name
			c.Operations[name] = Operation{
				Name: name, Does: scalarIn(o["does"]), Money: scalarIn(o["money"]) == "true", Listed: true,
				Mark: Mark(slices.Index(markNames, scalarIn(o["mark"]))),
			}
		}
	}
	return c
}

func fieldsIn(value ast.Expr) map[string]ast.Expr {
	fields := map[string]ast.Expr{}
	for _, decl := range value.(*ast.StructLit).Elts {
		if field, ok := decl.(*ast.Field); ok {
			name, _, _ := ast.LabelName(field.Label)
			fields[name] = field.Value
		}
	}
	return fields
}

func scalarIn(value ast.Expr) string {
	if value == nil {
		return ""
	}
	text, _, _ := ast.LabelName(value.(*ast.BasicLit))
	return text
}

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
			if meant, near := shipped.Misspelled(name.Name); near {
				found.Warnf(name.At, "%s isn't in the catalog, so it is gated and no rule about %s covers it", name.Name, meant)
			}
			add(c.Lookup(name.Name))
		}
	}
	for _, plugin := range sortedValues(commons.Plugins) {
		add(Operation{Name: plugin.RawOperation(), Does: "run any command of the " + plugin.Slug + " plugin", Mark: MarkGated, Listed: true})
		for name, tool := range plugin.Tools {
			add(Operation{Name: tool.Operation.Name, Does: "use the tool " + name + " of the " + plugin.Slug + " plugin", Mark: MarkGated})
		}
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
		if before.Name == "" && o.Does == "" {
			if meant, near := shipped.Misspelled(o.Name); near {
				found.Errorf(o.At, "unknown operation %q; did you mean %q? If it is your own, say what it `does`", o.Name, meant)
			}
		}
		o.Does, o.Money = cmp.Or(before.Does, o.Does), o.Money || before.Money
		add(o)
	}
	return c
}
