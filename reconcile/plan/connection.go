package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/op"
)

func capabilitiesOf(plugin *schema.Plugin) (provides []string) {
	for name := range plugin.Bindings {
		provides = append(provides, op.Capability(name))
	}
	slices.Sort(provides)
	return slices.Compact(provides)
}

func pluginsOf(company *schema.Company) map[string]fact {
	facts := map[string]fact{}
	for slug, plugin := range company.Plugins {
		about := "a program that provides " + cmp.Or(schema.ListOf(capabilitiesOf(plugin), "and"), "no capability")
		if plugin.Network {
			about += " and may use the network"
		}
		facts["plugin "+slug] = fact{about, plugin.Digest.String(), plugin.At}
	}
	return facts
}

func connectionsOf(company *schema.Company) (map[string]fact, map[string]*schema.Connection) {
	facts, byName := map[string]fact{}, map[string]*schema.Connection{}
	for _, connection := range company.Connections {
		about := "the plugin " + connection.Plugin.Name
		if connection.Kind != schema.ConnectionPlugin {
			about = fmt.Sprintf("the %s server %s", connection.Kind, cmp.Or(connection.URL, fmt.Sprintf("%q", connection.Command))) + accessOf(connection)
		}
		if connection.Account != "" {
			about += " as " + connection.Account
		}
		// Settings and secrets say where an account really is, and what is sent there.
		for _, name := range slices.Sorted(maps.Keys(connection.Env)) {
			about += fmt.Sprintf(", %s=%.200s", name, connection.Env[name])
		}
		for _, name := range slices.Sorted(maps.Keys(connection.Secrets)) {
			about += fmt.Sprintf(", %s from %s", name, connection.Secrets[name])
		}
		for _, tool := range slices.Sorted(maps.Keys(connection.Tools)) {
			about += fmt.Sprintf(", its tool %s counted as %s", tool, connection.Tools[tool].Name)
		}
		about += ", in " + cmp.Or(strings.Join(slices.Sorted(slices.Values(connection.Stages)), " and "), "no stage")
		facts["connection "+connection.Name], byName[connection.Name] = fact{about, connection.Digest.String(), connection.At}, connection
	}
	return facts, byName
}

// accessOf says what a server on stdio is given beyond its own folder.
func accessOf(connection *schema.Connection) (about string) {
	if connection.Network {
		about += ", with the network"
	}
	if len(connection.Read) > 0 {
		about += ", reading " + schema.ListOf(connection.Read, "and")
	}
	if len(connection.Write) > 0 {
		about += ", writing " + schema.ListOf(connection.Write, "and")
	}
	return about
}

func (c *comparison) connections() {
	c.facts(pluginsOf(c.base.Company), pluginsOf(c.head.Company), always(Narrows))
	oldFacts, was := connectionsOf(c.base.Company)
	facts, is := connectionsOf(c.head.Company)
	c.facts(oldFacts, facts, always(Narrows))

	anyLost := len(missing(slices.Collect(maps.Keys(c.base.Company.Plugins)), slices.Collect(maps.Keys(c.head.Company.Plugins)))) > 0
	for _, name := range keys(was, is) {
		old, now := cmp.Or(was[name], &schema.Connection{}), cmp.Or(is[name], &schema.Connection{})
		before, after := audience(old.For, old.Everyone), audience(now.For, now.Everyone)
		lost := gained(after, before)
		anyLost = anyLost || len(lost) > 0
		for _, employee := range gained(before, after) {
			c.addUser(Widens, employee, now, "may use")
		}
		if is[name] != nil {
			for _, employee := range lost {
				c.addUser(Narrows, employee, now, "may no longer use")
			}
		}
	}
	if anyLost {
		for _, e := range c.head.Company.Employees {
			if e.Enabled && c.base.Company.Employee(e.Slug) != nil {
				c.reroutes(e)
			}
		}
	}
}

func (c *comparison) addUser(effect Effect, employee string, connection *schema.Connection, verb string) {
	ch := Change{Effect: effect, Employee: employee, Subject: "use of " + connection.Name, From: "no", To: "yes", At: connection.At.String()}
	if effect == Narrows {
		ch.From, ch.To = ch.To, ch.From
	}
	ch.Sentence = fmt.Sprintf("%s %s the connection %s", employee, verb, connection.Name)
	if connection.Account != "" {
		ch.Sentence += " (" + connection.Account + ")"
	}
	ch.Sentence += "."
	if employee == anyone {
		ch.Employee, ch.Sentence = "", "Every employee"+strings.TrimPrefix(ch.Sentence, anyone)
		if effect == Narrows {
			ch.Sentence = fmt.Sprintf("Only %s may use the connection %s.", describeAudience(audience(connection.For, false)), connection.Name)
		}
	}
	// Who may use an account means nothing without which account it is.
	ch.Result.Exactly = connection.Digest.String()
	c.add(ch)
}

// reroutes finds work that goes to another account because the one that it
// went to is gone. Taking something away is then no narrowing.
func (c *comparison) reroutes(e *schema.Employee) {
	base, head := c.base.Company, c.head.Company
	stages := []string{schema.StageProduction}
	for _, connection := range base.ConnectionsFor(e.Slug) {
		stages = append(stages, connection.Stages...)
	}
	slices.Sort(stages)
	names := func(providers []schema.Provider) (names []string) {
		for _, p := range providers {
			names = append(names, p.Name())
		}
		return names
	}
	var takers []string
	compare := func(was, is []schema.Provider) {
		if len(missing(names(was), names(is))) > 0 {
			takers = append(takers, names(is)...)
		}
	}
	for _, stage := range slices.Compact(stages) {
		for _, name := range c.head.Grants.Job(e.Slug) {
			compare(base.Providers(e.Slug, name, stage), head.Providers(e.Slug, name, stage))
		}
		for _, w := range running(e) {
			if watch := w.Trigger.Watch; watch != nil {
				compare(base.WatchProviders(e.Slug, watch.Target.Name, stage), head.WatchProviders(e.Slug, watch.Target.Name, stage))
			}
		}
	}
	slices.Sort(takers)
	if takers = slices.Compact(takers); len(takers) > 0 {
		c.add(Change{
			Effect: Widens, Employee: e.Slug, Subject: "accounts", To: schema.FewOf(takers, 12), At: "connections", Result: Result{Among: takers},
			Sentence: fmt.Sprintf("%s loses a connection or a plugin, so that work will go to another: %s.", e.Slug, schema.ListOf(takers, "and")),
		})
	}
}
