package plan

import (
	"fmt"
	"slices"

	"github.com/charter-controller/charter/schema"
)

// pinnedToolsOf gives each pinned tool. What a model reads of it is in the digest, with all the rest.
func pinnedToolsOf(company *schema.Company) map[string]fact {
	facts := map[string]fact{}
	for _, connection := range company.Connections {
		for name, pin := range company.Pins[connection.Name].Tools {
			about := fmt.Sprintf("%s, described as %.300q", connection.OperationOf(name), pin.Description)
			facts[fmt.Sprintf("pinned tool %s of %s", name, connection.Name)] = fact{about, schema.DigestOf(string(pin.Definition)).String(), pin.At}
		}
	}
	return facts
}

// endpointsOf gives each endpoint that can be called on an app. They are written
// in an agent.json, but they say what a grant on the app lets through.
func endpointsOf(company *schema.Company) map[string]fact {
	facts := map[string]fact{}
	for _, app := range company.Connections {
		if app.Kind != schema.ConnectionApp {
			continue
		}
		for _, e := range company.Employees {
			if len(e.Endpoints) == 0 || e.Slug != app.Name && !app.Everyone && !slices.Contains(schema.Names(app.For), e.Slug) {
				continue
			}
			for name, endpoint := range e.Endpoints {
				facts[fmt.Sprintf("tool %s that %s declares for %s", name, e.Slug, app.Name)] = fact{endpoint.Method + " " + endpoint.Path, endpoint.Digest.String(), endpoint.At}
			}
		}
	}
	return facts
}

func (c *comparison) tools() {
	base, head := c.base.Company, c.head.Company
	if base.Commons != head.Commons {
		c.facts(pinnedToolsOf(base), pinnedToolsOf(head), always(Narrows))
	}
	declares := func(e *schema.Employee) bool { return e != nil && len(e.Endpoints) > 0 }
	for before, after := range head.Changes(base) { // with new commons, that is everyone
		if declares(before) || declares(after) {
			c.facts(endpointsOf(base), endpointsOf(head), always(Narrows))
			return
		}
	}
}
