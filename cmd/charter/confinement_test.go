package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestProgramsSeeOnlyWhatIsTheirs(t *testing.T) {
	t.Parallel()
	dana := found(t)
	dana.addPostPlugins()
	watched := &person{t: t, dir: t.TempDir()}
	watched.write("scan.txt", "a scan\n")
	dana.write("skills/file/SKILL.md", "---\nname: file\ndescription: Files things.\n---\n")
	dana.write("plugins/shell/post", postProgram)
	dana.write("plugins/shell/plugin.json", `{"slug": "shell", "binaryName": "post", "auth": {"type": "env"}, "interfaceBindings": {"mail.inbox.read": "sh"}}`)
	dana.replace("plugins/shell/post", "sh) exec sh ;;", `sh) exec sh "$CHARTER_WORKSPACE/look.sh" ;;`)
	dana.write("connections/shell.yaml", "plugin: shell\nfor: [clerk]\nsecrets: {POST_TOKEN: 'env:TEST_POST_TOKEN'}\n")
	dana.employ("clerk", fmt.Sprintf(`{"requires": {"interfaces": ["mail"]}, "workflows": {%s,
		"command": {"trigger": {"type": "folder", "path": %q, "extensions": ["pdf"]},
			"activities": [{"id": "do", "type": "command", "params": {"command": "sh look.sh", "skill": "file"}}]}
	}}`, oneStepEach("plugin", "mail.inbox.read", "{}"), watched.dir), "")
	dana.commit("Add a clerk")
	s := dana.host()

	state := &person{t: t, dir: s.state}
	state.write("workspaces/bookkeeper/notes", "private\n")
	state.write("accounts/books/notes", "private\n")
	state.write("accounts/shell/notes", "its own\n")
	state.write("workspaces/clerk/look.sh", fmt.Sprintf(`
		can() { name=$1; shift; ("$@") >/dev/null 2>&1 && printf '%%s ' "$name"; }
		put() { echo x >"$1"; }
		can workspace put %[1]s/workspaces/clerk/new
		can skill cat "$NEBO_SKILL_DIR/SKILL.md"
		can watched cat %[2]s/scan.txt
		can account cat %[1]s/accounts/shell/notes
		can secret test -n "$POST_TOKEN"
		can write-watched put %[2]s/scan.txt
		can write-skill put "${NEBO_SKILL_DIR:-/nowhere}/SKILL.md"
		can key cat %[1]s/controller.key
		can repository cat %[1]s/company.git/HEAD
		can coworker cat %[1]s/workspaces/bookkeeper/notes
		can other-account cat %[1]s/accounts/books/notes
		can home ls %[3]s/.config
		can environment test -n "$OUTSIDE$TEST_POST_TOKEN"
		can process cat /proc/%[4]d/environ
		can port bash -c 'exec 3<>/dev/tcp/%[5]s'
		echo end`, s.state, watched.dir, dana.home, s.cmd.Process.Pid, strings.ReplaceAll(strings.TrimPrefix(s.url, "http://"), ":", "/")))

	for workflow, want := range map[string]string{"command": "workspace skill watched end\n", "plugin": "workspace watched account secret end\n"} {
		if r := dana.settle(workflow); r.Output != want {
			t.Errorf("a %s reaches %q, want %q (%s)", workflow, r.Output, want, r.Reason)
		}
	}
	if _, err := os.Stat(filepath.Join(s.state, "workspaces", "clerk", "new")); err != nil {
		t.Error(err)
	}
}
