package schema

import (
	"maps"
	"strings"
)

// SecretUse is one place that refers to a secret.
type SecretUse struct {
	Reference    SecretRef
	At           Pos
	ByConnection bool
}

// File returns the NAME of an age:NAME reference.
func (r SecretRef) File() (name string, inRepository bool) {
	return strings.CutPrefix(string(r), "age:")
}

// SecretUses returns every reference to a secret that the company makes.
func (c *Company) SecretUses() []SecretUse { return c.SecretUsesSince(&Company{}) }

// SecretUsesSince leaves out those that are as they were in previous.
func (c *Company) SecretUsesSince(previous *Company) (uses []SecretUse) {
	if !maps.Equal(c.Secrets, previous.Secrets) {
		previous = &Company{}
	}
	if c.Commons != previous.Commons {
		uses = c.secretUses()
	}
	for _, e := range c.Changes(previous) {
		if e != nil {
			uses = append(uses, e.secrets...)
		}
	}
	return uses
}

func (c *Commons) secretUses() (uses []SecretUse) {
	add := func(at Pos, references ...SecretRef) {
		for _, reference := range references {
			if reference != "" {
				uses = append(uses, SecretUse{Reference: reference, At: at})
			}
		}
	}
	for _, model := range c.Models {
		add(model.At, model.Key)
	}
	for _, person := range c.People {
		add(person.At, person.Slack, person.WebhookSecret)
	}
	if c.Forge != nil {
		add(c.Forge.At, c.Forge.Token, c.Forge.WebhookSecret)
	}
	if c.SMTP != nil {
		add(c.SMTP.At, c.SMTP.Password)
	}
	for _, connection := range c.Connections {
		for _, reference := range connection.Secrets {
			uses = append(uses, SecretUse{reference, connection.At, true})
		}
	}
	return uses
}

// warnOfMissingSecrets finds each age: reference that has no file.
func (c *Company) warnOfMissingSecrets(found *Diagnostics) {
	for _, use := range c.SecretUses() {
		name, inRepository := use.Reference.File()
		if _, present := c.Secrets[name]; inRepository && !present {
			found.Warnf(use.At, "there is no secrets/%s.age; `charter secret set` makes it", name)
		}
	}
}

// SecretRef says where a secret is: env:NAME, file:PATH or age:NAME.
type SecretRef string
