package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers is the order in docs/architecture.md. A package imports only those
// before it, and those inside its own folder that aren't listed.
var layers = strings.Fields(`
	schema/op schema/expr schema/when schema
	reconcile/grant reconcile/policy reconcile/revision reconcile/plan reconcile/signoff reconcile/source reconcile/forge reconcile/edit
	company-template examples/marketplace reconcile/hire reconcile
	controller/store controller/metrics controller/sandbox controller/workspace controller/secret controller/model controller/memory controller/auth controller/client
	controller/run controller/budget controller/conversation controller/tool controller/inbox controller/journal controller/dispatch controller/connection controller/tool/shell controller/tool/web
	controller/tool/file controller/tool/skill controller/tool/media controller/tool/system controller/tool/desktop controller/tool/recall
	controller/tool/contacts controller/tool/kb controller/tool/routine controller/tool/change controller/tool/coworker
	controller/gate controller/toolbox controller/agent controller/workflow controller/trigger controller/notify controller/backup controller/service controller/api controller/mcpserver controller/console controller
	cmd/internal cmd`)

func layerOf(path string) int {
	for ; !slices.Contains(layers, path) && strings.Contains(path, "/"); path = path[:strings.LastIndex(path, "/")] {
	}
	return slices.Index(layers, path)
}

func TestPackagesImportOnlyThoseBeforeThem(t *testing.T) {
	t.Parallel()
	const module = "github.com/charter-controller/charter/"
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		imports := strings.Fields(line)
		own := strings.TrimPrefix(imports[0], module)
		if strings.HasSuffix(own, "test") {
			continue // helpers for tests, which no program imports
		}
		for _, imported := range imports[1:] {
			path, ours := strings.CutPrefix(imported, module)
			switch {
			case ours && (layerOf(path) < 0 || layerOf(path) > layerOf(own) || strings.HasSuffix(path, "test")):
				t.Errorf("%s imports %s, which doesn't come before it", own, path)
			case strings.Contains(path, "riverqueue") && own != "controller/run":
				t.Errorf("%s imports River, which is controller/run's alone", own)
			case path == "C":
				t.Errorf("%s uses cgo", own)
			}
		}
	}
}
