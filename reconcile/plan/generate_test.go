package plan_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/charter-controller/charter/schema/schematest"
)

// dice are even. Rapid's own choices favour the first few, and seldom line up several edits.
func dice(t *rapid.T) *rand.Rand {
	return rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), rapid.Uint64().Draw(t, "stream")))
}

func pick[T any](r *rand.Rand, among ...T) T { return among[r.IntN(len(among))] }

func toggle(set map[string]bool, name string) {
	if set[name] {
		delete(set, name)
	} else {
		set[name] = true
	}
}

// dropOne deletes an entry that is there, which a random name seldom is.
func dropOne[T any](r *rand.Rand, from map[string]T) {
	if len(from) > 0 {
		delete(from, pick(r, slices.Sorted(maps.Keys(from))...))
	}
}

func newCompany(r *rand.Rand) *company {
	c := &company{Staff: map[string]*worker{}, DefaultMode: automatic, Laws: map[string]bool{}, Marks: map[string]int{}, NotesFor: map[string]bool{}, Team: map[string]bool{}}
	return c.edited(r, 10, 40)
}

func (c *company) edited(r *rand.Rand, least, most int) *company {
	encoded, _ := json.Marshal(c)
	next := &company{}
	if err := json.Unmarshal(encoded, next); err != nil {
		panic(err)
	}
	for range least + r.IntN(most-least+1) {
		next.edit(r)
	}
	return next
}

func (c *company) edit(r *rand.Rand) {
	slug := pick(r, slugs...)
	w := c.Staff[slug]
	if w == nil {
		c.Staff[slug] = &worker{
			Capabilities: map[string]bool{"chat": true, "file": true, pick(r, "ledger", "mail"): true},
			Ceiling:      map[string]bool{}, Controls: map[string]control{}, Accepts: pick(r, nil, map[string]bool{}, map[string]bool{}),
		}
		return
	}
	edits := map[string]func(){
		"a control": func() { w.Controls[pick(r, patterns...)] = control{Setting: pick(r, "blocked", "approval")} },
		"a grant": func() {
			w.Controls[pick(r, operations...)] = control{"always", pick(r, "approval", "blocked"), pick(r, "", "@a.example"), pick(r, 0, 100, 200)}
		},
		"a grant to pay": func() { w.Controls[pay] = control{"always", "approval", "", pick(r, 0, 100, 200)} },
		"a lifted limit": func() {
			for pattern, ctl := range w.Controls {
				w.Controls[pattern] = control{Setting: ctl.Setting}
			}
		},
		"a deleted control": func() { dropOne(r, w.Controls) },
		"a law":             func() { c.Laws[pick(r, patterns...)] = pick(r, false, true) },
		"a deleted law":     func() { dropOne(r, c.Laws) },
		"a ceiling":         func() { w.Ceiling[pick(r, patterns...)] = true },
		"a deleted ceiling": func() { dropOne(r, w.Ceiling) },
		"a mode":            func() { w.Mode = pick(r, 0, planMode, askMode, automatic, fullAccess) },
		"a default":         func() { c.DefaultMode = pick(r, planMode, askMode, automatic, fullAccess) },
		"an interface":      func() { toggle(w.Capabilities, pick(r, "ledger", "mail", "web", "chat")) },
		"a for":             func() { toggle(c.NotesFor, slug) },
		"a mark":            func() { c.Marks[pick(r, lookUp, wipe)] = pick(r, read, change, gated, critical) },
		"a stricter mark":   func() { c.Marks[pick(r, send, write, fetch)] = pick(r, gated, critical) },
		"a deleted mark":    func() { dropOne(r, c.Marks) },
		"a bound":           func() { c.Bound = pick(r, 0, 100, 200) },
		"a retirement":      func() { delete(c.Staff, slug) },
		"enabled":           func() { w.Disabled = !w.Disabled },
		"a persona":         func() { w.Persona++ },
		"events":            func() { w.Emits, w.Hears = pick(r, "", "ping", "pong"), pick(r, "", "ping", "pong") },
		"senders":           func() { w.Accepts = pick(r, nil, map[string]bool{}, map[string]bool{pick(r, slugs...): true}) },
		"a team":            func() { toggle(c.Team, slug); c.Team[pick(r, slugs...)] = true },
	}
	edits[pick(r, slices.Sorted(maps.Keys(edits))...)]()
}

// names lists those in a set that pass a test, as YAML and JSON.
func names(set map[string]bool, keep func(string) bool) string {
	kept := []string{}
	for _, name := range slices.Sorted(maps.Keys(set)) {
		if keep(name) {
			kept = append(kept, name)
		}
	}
	encoded, _ := json.Marshal(kept)
	return string(encoded)
}

func (c *company) files() schematest.Files {
	hired := func(slug string) bool { return c.Staff[slug] != nil }
	files := schematest.Files{
		"charter.yaml":           schematest.Charter + "defaults: {mode: " + modeNames[c.DefaultMode] + "}\n",
		"connections/notes.yaml": "mcp: {url: \"https://notes.example\"}\nfor: " + names(c.NotesFor, hired),
	}
	for pattern, reserved := range c.Laws {
		law := fmt.Sprintf("---\nlaw: About %s\nceiling: [%q]\n", pattern, pattern)
		if reserved {
			law += "reserved_to: owner\n"
		}
		files["company/laws/"+strings.ReplaceAll(pattern, "*", "all")+".md"] = law + "---\n"
	}
	if c.Bound > 0 {
		files["company/standards/bound.md"] = fmt.Sprintf("---\nid: company.unattended.spend_per_operation_cents\nvalue: %d\n---\n", c.Bound)
	}
	if members := names(c.Team, hired); members != "[]" {
		files["teams/desk/TEAM.md"] = "---\nmembers: " + members + "\n---\nHelp.\n"
	}
	marks := map[string]string{}
	for operation, mark := range c.Marks {
		marks[operation] = markNames[mark]
	}
	files["catalog.yaml"] = encode(object{"operations": marks})
	for slug, w := range c.Staff {
		files["employees/"+slug+"/AGENT.md"] = fmt.Sprint("You are number ", w.Persona)
		files["employees/"+slug+"/agent.json"], files["employees/"+slug+"/controls.yaml"] = w.wiring(), w.controls(hired)
	}
	files["plugins/odd/plugin.json"] = `{"slug": "odd", "name": "Odd", "version": "1.0.0", "auth": {"type": "env"}, "interfaceBindings": {"ledger.oddity.make": "make"}}`
	return files
}

type object = map[string]any

func encode(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

func (w *worker) wiring() string {
	ceiling, workflow := object{}, object{"description": "Work.", "trigger": object{"type": "manual"}}
	for pattern := range w.Ceiling {
		ceiling[pattern] = "approval"
	}
	if w.Hears != "" {
		workflow["trigger"] = object{"type": "event", "sources": []string{w.Hears}}
	}
	if w.Emits != "" {
		workflow["emit"] = w.Emits
	}
	interfaces := json.RawMessage(names(w.Capabilities, isInterface))
	return encode(object{"requires": object{"interfaces": interfaces}, "ceiling": ceiling, "workflows": object{"work": workflow}})
}

func isInterface(name string) bool { return name == "ledger" || name == "mail" }

func (w *worker) controls(hired func(string) bool) string {
	settings := object{}
	for pattern, ctl := range w.Controls {
		setting := object{"setting": ctl.Setting}
		if ctl.MaxCents > 0 {
			setting["max_cents"], setting["otherwise"] = ctl.MaxCents, ctl.Otherwise
		}
		if ctl.Domain != "" {
			setting["recipients"], setting["otherwise"] = []string{ctl.Domain}, ctl.Otherwise
		}
		settings[pattern] = setting
	}
	abilities := json.RawMessage(names(w.Capabilities, func(name string) bool { return !isInterface(name) }))
	controls := object{"enabled": !w.Disabled, "abilities": abilities, "operations": settings}
	if w.Mode != 0 {
		controls["mode"] = modeNames[w.Mode]
	}
	if w.Accepts != nil {
		controls["accepts_from"] = json.RawMessage(names(w.Accepts, hired))
	}
	return encode(controls)
}
