package toolbox

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/schema/op"
)

// FindTools is the tool that loads others.
const FindTools = "find_tools"

const maxFound = 8

// Found is the output of find_tools.
type Found struct {
	Loaded       []Listing `json:"loaded"`
	NotConnected []string  `json:"not_connected,omitempty"`
}

// Listing is one tool that was found.
type Listing struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

type findArgs struct {
	Query string `json:"query" jsonschema:"Tools' names, or a few words on what you need to do"`
}

// finderShape is worked out once. What the tool finds depends on the kit, which finder adds.
var finderShape = sync.OnceValue(func() tool.Tool {
	return tool.New(FindTools, "chat.tool.find", "Find tools that aren't loaded yet, and load them for your next turn.",
		func(tool.Caller, findArgs) tool.Call { return tool.Call{} })
})

func (k Kit) finder() tool.Tool {
	t := finderShape()
	t.Bind = func(c tool.Caller, raw json.RawMessage) tool.Call {
		call := finderShape().Bind(c, raw)
		call.Run = func(context.Context) ([]byte, error) {
			var args findArgs
			if err := json.Unmarshal(call.Args, &args); err != nil {
				return nil, err
			}
			return tool.Encode(Found{search(k.Offered(c.Live), args.Query), k.Unconnected(c.Live)})
		}
		return call
	}
	return t
}

// search ranks a tool's own name above the words in it, and those above its description.
func search(tools []tool.Tool, query string) []Listing {
	words := strings.FieldsFunc(strings.ToLower(query), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	names := strings.FieldsFunc(query, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	scores := map[string]int{}
	for _, t := range tools {
		if slices.Contains(names, t.Name) {
			scores[t.Name] += 1000
		}
		name, description := strings.ToLower(t.Name+" "+t.Operation), strings.ToLower(t.Description)
		for _, word := range words[:min(len(words), 50)] {
			if word = strings.TrimSuffix(word, "s"); len(word) < 3 {
				continue
			} else if strings.Contains(name, word) || strings.Contains(word, op.Capability(t.Operation)) {
				scores[t.Name] += 3
			} else if strings.Contains(description, word) {
				scores[t.Name]++
			}
		}
	}
	slices.SortStableFunc(tools, func(a, b tool.Tool) int { return cmp.Compare(scores[b.Name], scores[a.Name]) })
	found := []Listing{}
	for i, t := range tools {
		if t.Name != FindTools && scores[t.Name] > 0 && (i < maxFound || scores[t.Name] >= 1000) {
			found = append(found, Listing{t.Name, fmt.Sprintf("%.200s", t.Description)})
		}
	}
	return found
}

// Unconnected says which parts of an employee's job nothing provides, and what a person can do about each.
func (k Kit) Unconnected(live reconcile.Version) (lacking []string) {
	e := live.Company.Employee(k.Run.Employee)
	if e == nil {
		return nil
	}
	provided := map[string]bool{}
	for _, operation := range live.Grants.Job(e.Slug) {
		if capability := op.Capability(operation); !provided[capability] {
			t, builtin := k.BuiltinFor(operation)
			if provided[capability] = builtin || k.connected(live, operation); builtin && t.Lacks != nil && t.Lacks(live.Company) != nil {
				provided[capability], lacking = false, append(lacking, fmt.Sprintf("%s: %v", t.Name, t.Lacks(live.Company)))
			}
		}
	}
	connect := func(what, plugin string) {
		lacking = append(lacking, fmt.Sprintf("%s isn't connected; an owner can run `charter connect %s --for %s`", what, plugin, e.Slug))
	}
	for _, capability := range e.Interfaces {
		if provided[capability.Name] {
			continue
		}
		provided[capability.Name] = true
		slugs := slices.Sorted(maps.Keys(live.Company.Plugins))
		if i := slices.IndexFunc(slugs, func(slug string) bool { return live.Company.Plugins[slug].Provides(capability.Name) }); i >= 0 {
			connect(capability.Name, slugs[i])
		} else {
			lacking = append(lacking, capability.Name+" isn't connected, and no plugin provides it; `charter market` lists those that can be added")
		}
	}
	for _, required := range e.Plugins {
		if plugin := live.Company.Plugins[required.Name]; plugin == nil {
			lacking = append(lacking, fmt.Sprintf("the plugin %s isn't in plugins/", required.Name))
		} else if !k.connected(live, plugin.RawOperation()) {
			connect("the plugin "+plugin.Slug, plugin.Slug)
		}
	}
	return lacking
}

// Lacks says why nothing could perform a tool that a step requires, or an operation that a node names.
func (b *Box) Lacks(in reconcile.Version, employee, entry string) error {
	k := Kit{Box: b, Run: &run.Run{Employee: employee}, Began: in}
	if operation := operationNamed(in.Company, entry); operation != "" {
		if t, builtin := b.BuiltinFor(operation); k.connected(in, operation) || builtin && t.Lacks == nil {
			return nil
		} else if builtin {
			return t.Lacks(in.Company)
		}
		return fmt.Errorf("connect something that provides %s for %s, with a file in connections/", operation, employee)
	}
	for _, t := range k.tools(in, anyName) {
		if Means(entry, t) && t.Lacks != nil {
			return t.Lacks(in.Company)
		} else if Means(entry, t) {
			return nil
		}
	}
	_, err := k.Find(in, entry)
	return err
}
