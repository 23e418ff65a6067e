package connection_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/charter-controller/charter/controller/workspace"

	"github.com/charter-controller/charter/schema/schematest"
)

const echoProgram = "#!/bin/sh\necho \"$@\"\n"

func echoPlugin(keys string) schematest.Files {
	return schematest.Files{
		"plugins/p/p":           echoProgram,
		"plugins/p/plugin.json": `{"slug": "p", "interfaceBindings": {"ledger.balance.get": "get {account?:--account}"}, ` + keys + `}`,
		"connections/c.yaml":    "plugin: p\nfor: [a]",
	}
}

func TestWhatKeepsAPluginFromRunning(t *testing.T) {
	hashed := func(program string) string {
		return fmt.Sprintf(`"platforms": {"%s-%s": {"sha256": "%x"}}`, runtime.GOOS, runtime.GOARCH, sha256.Sum256([]byte(program)))
	}
	f := newFixture(t, nil)
	for keys, want := range map[string]string{
		hashed(echoProgram):     "get --account assets:bank",
		hashed("another"):       "has the sha256",
		`"dependencies": ["p"]`: "get --account assets:bank",
		`"dependencies": ["q"]`: "add the plugin q",
		`"capabilities": {"configSchema": [{"key": "HOST", "required": true}]}`: "set HOST",
	} {
		f.build(echoPlugin(keys))
		call := f.Call(f.in, workspace.Desk{Employee: "a"}, "ledger.balance.get", json.RawMessage(`{"account": "assets:bank"}`), "run-1")
		if call.Unusable != nil {
			t.Fatal(call.Unusable)
		}
		if output, err := call.Run(t.Context()); !strings.Contains(fmt.Sprint(string(output), err), want) {
			t.Errorf("with %s it gives %q, %v; want %q", keys, output, err, want)
		}
	}
}
