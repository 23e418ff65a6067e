package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/charter-controller/charter/controller/connection"
	"github.com/charter-controller/charter/controller/model"
	"github.com/charter-controller/charter/controller/secret"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema"
)

func examineMachine(ctx context.Context, connections *connection.Connections) []checkup {
	version, err := git(ctx, ".", "version")
	return []checkup{
		checkupOf("git", err, version, "install git, and put it on PATH"),
		checkupOf("sandbox", connections.Sandbox.Check(), connections.Sandbox.Name(), "install bubblewrap, as with `apt install bubblewrap` or `dnf install bubblewrap`"),
	}
}

func examinePrograms(connections *connection.Connections, built *revision.Revision, stage string) (checks []checkup) {
	program := func(name string, p schema.Provider) checkup {
		return checkupOf(name, connections.CheckProgram(built, p), "it has what it needs to run", "install what it names, or correct the name in the repository")
	}
	for _, slug := range slices.Sorted(maps.Keys(built.Company.Plugins)) {
		if plugin := built.Company.Plugins[slug]; plugin.Auth == nil {
			checks = append(checks, program("plugin "+slug, schema.Provider{Plugin: plugin}))
		}
	}
	for _, c := range built.Company.Connections {
		if slices.Contains(c.Stages, stage) && c.URL == "" {
			checks = append(checks, program("connection "+c.Name, schema.Provider{Plugin: built.Company.Plugins[c.Plugin.Name], Connection: c}))
		}
	}
	return checks
}

// examineSecrets leaves a model's key to examineModels.
func examineSecrets(secrets *secret.Store, built *revision.Revision, stage string) (checks []checkup) {
	left := map[schema.SecretUse]bool{}
	for _, m := range built.Company.Models {
		left[schema.SecretUse{Reference: m.Key, At: m.At}] = true
	}
	for _, c := range built.Company.Connections {
		for _, reference := range c.Secrets {
			left[schema.SecretUse{Reference: reference, At: c.At, ByConnection: true}] = !slices.Contains(c.Stages, stage)
		}
	}
	for _, use := range built.Company.SecretUses() {
		if !left[use] {
			_, c := examineSecret(secrets, built, "secret in "+use.At.File, use.Reference)
			checks = append(checks, c)
		}
	}
	slices.SortFunc(checks, func(a, b checkup) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Detail, b.Detail)) })
	return slices.Compact(checks)
}

// examineSecret also returns the value, if it can be read here.
func examineSecret(secrets *secret.Store, built *revision.Revision, name string, reference schema.SecretRef) (string, checkup) {
	value, err := secrets.Get(built, reference)
	scheme, where, _ := strings.Cut(string(reference), ":")
	fix := map[string]string{
		"env":  "set " + where + " in the controller's environment",
		"file": "put the value in " + where + ", readable by the controller's user alone",
		"age":  "charter secret set " + where,
	}[scheme]
	if errors.Is(err, secret.ErrNoKey) {
		return "", checkupOf(name, nil, "secrets/"+where+".age is there; with --state, it is decrypted too", "")
	} else if err == nil && !secrets.In([]byte(value)) {
		return value, checkup{name, checkupWarning, string(reference) + " is too short to be masked in what programs print", "choose a longer one"}
	}
	return value, checkupOf(name, err, string(reference)+" can be read", fix)
}

// examineModels only warns of a missing model or key, since a company can do much without one.
func examineModels(ctx context.Context, secrets *secret.Store, built *revision.Revision, ask bool) (checks []checkup) {
	models := built.Company.Models
	if _, found := models["default"]; !found {
		checks = append(checks, checkup{"model default", checkupWarning, "there is none, so no one can chat or think", "add `models: {default: {provider: …, model: …, key: …}}` to charter.yaml"})
	}
	thinking := thinkingModels(built.Company)
	for _, name := range slices.Sorted(maps.Keys(models)) {
		client := model.Client{Settings: models[name]}
		c := checkupOf("model "+name, nil, client.Settings.Model+" has no key to check", "")
		if client.Settings.Key != "" {
			client.Key, c = examineSecret(secrets, built, c.Name, client.Settings.Key)
		}
		if c = c.atMostWarning(); ask && thinking[name] && (client.Key != "" || client.Settings.Key == "") {
			c = askModel(ctx, secrets, c.Name, client)
		}
		checks = append(checks, c)
	}
	return checks
}

// thinkingModels returns the names of those that are known to take a conversation. Another may only draw or speak.
func thinkingModels(company *schema.Company) map[string]bool {
	names := map[string]bool{"default": true}
	for _, w := range enabledWorkflows(company) {
		for _, step := range w.Steps {
			if step.Model != nil {
				names[step.Model.Model.Name] = true
			} else if step.Decide != nil {
				names[step.Decide.Model.Name] = true
			}
		}
	}
	return names
}

func askModel(ctx context.Context, secrets *secret.Store, name string, client model.Client) checkup {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute) // a local one may have to load first
	defer cancel()
	_, err := client.Ask(ctx, model.Request{Messages: []model.Message{{Role: model.User, Text: "Say OK."}}, MaxTokens: 16})
	c := checkupOf(name, err, client.Settings.Model+" answered", fmt.Sprintf("check its model, url and key at %s", client.Settings.At))
	c.Detail = secrets.MaskText(c.Detail)
	return c
}
