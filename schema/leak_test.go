package schema_test

import (
	"strings"
	"testing"

	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/schematest"
)

func TestASecretsValueIsRefusedAndNeverRepeated(t *testing.T) {
	// Tokens are put together here, so that no scanner takes this file for a leak.
	const value = "q7Zr4Lw9Tb2Xk8Mv5Nc3Hd6Fg1Js0PaYeUiO"
	server := func(entry string) schematest.Files {
		return schematest.Files{"connections/c.yaml": "for: everyone\n" + entry}
	}
	for name, files := range map[string]schematest.Files{
		"env":          server("plugin: p\nenv: {MAIL_PASSWORD: " + value + "}"),
		"env's URL":    server("plugin: p\nenv: {DATABASE: 'postgres://me:" + value + "@db/books'}"),
		"header":       server("app: {url: 'https://a.example'}\nenv: {X-Api-Key: " + value + "}"),
		"flag":         server("mcp: {command: [s, --token, " + value + "]}"),
		"flag with =":  server("mcp: {command: [s, --api-key=" + value + "]}"),
		"header flag":  server("mcp: {command: [s, --header, 'Authorization: Bearer " + value + "']}"),
		"query":        server("mcp: {url: 'https://a.example/mcp?v=1&access_token=" + value + "'}"),
		"userinfo":     server("mcp: {url: 'https://me:" + value + "@a.example/mcp'}"),
		"reference":    server("plugin: p\nsecrets: {A: " + value + "}"),
		"persona":      {"employees/a/AGENT.md": "Use ghp" + "_" + value + "."},
		"script":       {"skills/s/SKILL.md": "---\nname: s\ndescription: d\n---\n", "skills/s/run.sh": "K=sk" + "_live_" + value},
		"private key":  {"deploy.pem": "-----BEGIN OPENSSH PRIVATE" + " KEY-----\n" + value + value + "\n"},
		"plain secret": {"secrets/s.age": value},
	} {
		_, found, err := schema.Load(files.Tree(), nil)
		if said := schematest.Lines(found); err != nil || !found.HasErrors() || strings.Contains(said, value[:12]) {
			t.Errorf("%s: %v\n%s", name, err, said)
		}
	}
}

func TestWhatOnlyLooksLikeASecretPasses(t *testing.T) {
	schematest.Load(t, schematest.Files{
		"connections/c.yaml": `for: everyone
mcp: {command: [s, --token-file, /run/token, --max-tokens, "4096", --no-secret, --quiet, "--password=$PASSWORD", "postgres://me@db:5432/books"]}
env: {TOKEN_URL: "https://a.example/token", USE_TOKEN: "true", SORT_KEY: date, BYPASS: cache, PRIVATE_KEY: /etc/s/key, PASSWORD: ""}`,
		"README.md": "Keys look like AKIA" + "IOSFODNN7EXAMPLE or ghp" + "_" + strings.Repeat("x", 36) + ", or begin with -----BEGIN RSA PRIVATE" + " KEY-----.",
	})
}

func TestAnInputSchemaCannotLoop(t *testing.T) {
	for source, usable := range map[string]bool{
		`{"properties": {"a": {"$ref": "#/$defs/a"}}, "$defs": {"a": {"type": "string"}}}`: true,
		`{"properties": {"child": {"$ref": "#"}}}`:                                         true,
		`{"$ref": "#"}`: false,
		`{"properties": {"a": {"$ref": "#/$defs/a"}}, "$defs": {"a": {"anyOf": [{"$ref": "#/$defs/a"}]}}}`: false,
		`{"$ref": "https://a.example/schema.json"}`:                                                        false,
	} {
		files := schematest.Files{"plugins/p/plugin.json": `{"slug": "p", "capabilities": {"tools": [{"name": "t", "command": "t", "inputSchema": ` + source + `}]}}`}
		if _, found, err := schema.Load(files.Tree(), nil); err != nil || found.HasErrors() == usable {
			t.Errorf("%s: %v\n%s", source, err, schematest.Lines(found))
		}
	}
}
