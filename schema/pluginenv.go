package schema

import (
	"fmt"
	"maps"
	"path"
	"slices"

	"cuelang.org/go/cue"
)

// Variable is a setting or a secret that a plugin declares, in auth.env or in its configSchema.
type Variable struct {
	Name, About, Default string
	Secret, Required     bool
}

func (r *reader) variables(plugin *node) []Variable {
	byName := map[string]Variable{}
	for _, n := range r.atMost(maxEntries, plugin.get("auth").get("env")) {
		byName[n.key] = Variable{Name: n.key, Default: n.value, Secret: n.value == "" && NamesSecret(n.key)}
	}
	for _, n := range r.atMost(maxEntries, plugin.get("capabilities").get("configSchema")) {
		v := byName[n.get("key").text()]
		v.Name, v.About = n.get("key").text(), n.get("description", "label").text()
		v.Secret, v.Required = n.get("secret").flag(NamesSecret(v.Name)), n.get("required").flag(false)
		if fallback := n.get("default"); fallback != nil && !fallback.is(cue.NullKind) {
			v.Default = fallback.value
		}
		byName[v.Name] = v
	}
	maps.DeleteFunc(byName, func(name string, _ Variable) bool { return !variableName.MatchString(name) })
	return sortedValues(byName)
}

// Admits reports whether a connection may give the plugin a variable. What
// envDeny lists never passes; with envAllow, only that and what it declares do.
func (p *Plugin) Admits(name string) bool {
	lists := func(patterns []string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			matches, _ := path.Match(pattern, name) // a malformed pattern is no variable's name
			return matches
		})
	}
	declared := slices.ContainsFunc(p.Variables, func(v Variable) bool { return v.Name == name })
	return !lists(p.envDeny) && (len(p.envAllow) == 0 || declared || lists(p.envAllow))
}

// Dependency is another plugin whose program this one runs.
type Dependency struct {
	Ref
	Optional bool
}

// dependencies reads a list of names or of {name, optional}, or names with their versions.
func (r *reader) dependencies(list *node) (found []Dependency) {
	for _, n := range r.atMost(maxEntries, list) {
		name := n.get("name", "slug").ref()
		if list.is(cue.StructKind) {
			name = n.keyRef()
		} else if n.is(cue.StringKind) {
			name = n.ref()
		}
		if name.Name != "" {
			found = append(found, Dependency{name, n.get("optional").flag(false)})
		}
	}
	return found
}

// DependenciesOf returns the plugins that one depends on, at any depth, or names one that is missing.
func (c *Commons) DependenciesOf(plugin *Plugin) ([]*Plugin, error) {
	all := []*Plugin{plugin}
	for i := 0; i < len(all); i++ {
		for _, d := range all[i].Dependencies {
			if needed := c.Plugins[c.shortName(d.Name)]; needed == nil && !d.Optional {
				return nil, fmt.Errorf("add the plugin %s to plugins/, since %s depends on it", c.shortName(d.Name), all[i].Slug)
			} else if needed != nil && !slices.Contains(all, needed) {
				all = append(all, needed)
			}
		}
	}
	return all[1:], nil
}
