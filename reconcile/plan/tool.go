package plan

import (
	"fmt"
	"slices"

	"github.com/charter-controller/charter/schema"
)

// pinsOf gives each pinned tool. What a model reads of it is in the digest, with all the rest.
func pinsOf(company *schema.Company) map[string]fact {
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
		c.facts(pinsOf(base), pinsOf(head), always(Narrows))
	}
	c.facts(endpointsOf(base), endpointsOf(head), always(Narrows))
}

// reachOf says what a server on stdio is given beyond its own folder.
func reachOf(connection *schema.Connection) (about string) {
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

// rotations reports the changed secrets that only connections use, and returns
// the names of all such. An owner has signed where they are sent, and a leaked
// password must not wait for one to be replaced.
func (c *comparison) rotations() (rotatable map[string]bool) {
	rotatable = map[string]bool{}
	for _, use := range slices.Concat(c.base.Company.SecretUses(), c.head.Company.SecretUses()) {
		if name, inRepository := use.Reference.File(); inRepository {
			soFar, seen := rotatable[name]
			rotatable[name] = use.ByConnection && (soFar || !seen)
		}
	}
	for name, only := range rotatable {
		if hash, exists := c.head.Company.Secrets[name]; only && exists && hash != c.base.Company.Secrets[name] {
			c.add(Change{Effect: Neutral, Subject: "secret " + name, At: "secrets/" + name + ".age", Sentence: fmt.Sprintf("The secret %s has a new value, and its connection restarts.", name)})
		} else if !exists {
			delete(rotatable, name) // its removal narrows
		}
	}
	return rotatable
}
