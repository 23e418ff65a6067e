//go:build servers

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/charter-controller/charter/controller/client"
)

func TestRealMCPServers(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"mcp-server-everything", "mcp-server-filesystem"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Fatal(err)
		}
	}
	shelf, archive := &person{t: t, dir: t.TempDir()}, &person{t: t, dir: t.TempDir()}
	archive.write("lease.txt", "five years")
	dana := found(t)
	dana.env = append(dana.env, "TEST_TOKEN="+plantedToken, "OUTSIDE=of the controller")
	dana.write("connections/all.yaml", "mcp: {command: [mcp-server-everything], timeout_secs: 5}\nfor: [clerk]\nsecrets: {OWN_TOKEN: 'env:TEST_TOKEN'}\n")
	dana.write("connections/files.yaml", fmt.Sprintf("mcp: {command: [mcp-server-filesystem, %[1]q, %[2]q], write: [%[1]q], read: [%[2]q]}\nfor: [clerk]\ntools: {search_files: drive.file.search}\n", shelf.dir, archive.dir))
	dana.employ("clerk", `{"workflows": {`+oneStepEach(
		"echo", "mcp.all.echo", `{"message": "hello"}`, "env", "mcp.all.get-env", "{}",
		"slow", "mcp.all.trigger-long-running-operation", `{"duration": 600, "steps": 1}`,
		"read", "mcp.files.read_text_file", `{"path": "{{inputs.path}}"}`, "write", "mcp.files.write_file", `{"path": "{{inputs.path}}", "content": "kept"}`,
		"search", "drive.file.search", fmt.Sprintf(`{"path": %q, "pattern": "*.txt"}`, archive.dir),
	)+`}}`, "mode: full_access\n")
	dana.commit("Add a clerk")
	dana.host()
	contains(t, dana.must("charter", "pin"), "echo: new", "write_file: new")
	dana.deploy("Pin")
	for _, name := range []string{"all", "files"} {
		dana.awaitConnection(name, "withholds nothing", func(c client.Connection) bool { return c.State == "healthy" && len(c.Withheld) == 0 })
	}
	contains(t, dana.must("charter", "pin"), "all.json is up to date", "files.json is up to date")
	contains(t, dana.must("charter", "tools", "clerk"), "mcp__all__echo", "mcp__files__search_files")

	slow := dana.settle("slow")
	if wantRun(t, slow, "failed", "took too long"); slow.Steps[0].State != "uncertain" {
		t.Errorf("a call that was cut off is %s", slow.Steps[0].State)
	}
	wantRun(t, dana.settle("echo"), "succeeded", "Echo: hello")
	wantRun(t, dana.settle("env"), "succeeded", `"OWN_TOKEN": "[secret]"`)
	wantRun(t, dana.settle("search"), "succeeded", "lease.txt")
	wantRun(t, dana.settle("read", "path", filepath.Join(archive.dir, "lease.txt")), "succeeded", "five years")
	wantRun(t, dana.settle("write", "path", filepath.Join(archive.dir, "new.txt")), "failed", "the server files")
	wantRun(t, dana.settle("write", "path", filepath.Join(shelf.dir, "new.txt")), "succeeded")
	if content, err := os.ReadFile(filepath.Join(shelf.dir, "new.txt")); string(content) != "kept" {
		t.Errorf("the file holds %q: %v", content, err)
	}
}
