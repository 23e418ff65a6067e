package schema

import (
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
