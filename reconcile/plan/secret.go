package plan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/charter-controller/charter/schema"
)

// secrets compares the encrypted files. Anyone can encrypt one, and its value
// says who can call a hook, or where asks are sent. A connection's own is exempt.
func (c *comparison) secrets() {
	if maps.Equal(c.base.Company.Secrets, c.head.Company.Secrets) {
		return
	}
	rotatable := c.rotations()
	secretsOf := func(company *schema.Company) map[string]fact {
		facts := map[string]fact{}
		for name, hash := range company.Secrets {
			if rotatable[name] {
				continue
			}
			facts["secret "+name] = fact{"a password or key that a plan can't show", hash.String(), schema.Pos{File: "secrets/" + name + ".age"}}
		}
		return facts
	}
	c.facts(secretsOf(c.base.Company), secretsOf(c.head.Company), always(Narrows))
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
