//go:build servers

package agent_test

import (
	"os"
	"testing"

	"github.com/charter-controller/charter/controller/model"
)

func TestAModelsProgramsCannotWriteToAWatchedFolder(t *testing.T) {
	const script = "cd \"${CHARTER_WORKSPACE:-.}\"; for folder in in also/in beside; do mkdir -p $folder; echo x >> $folder/new; done; echo tried"
	watch := `"workflows": {"one": {"trigger": {"type": "folder", "path": "in"}, "description": "Look."}, "two": {"trigger": {"type": "folder", "path": "also/in"}, "description": "Look."},
		"unset": {"trigger": {"type": "folder", "path": "{{box}}"}, "description": "Look."}}`
	o := open(t, model.OpenAI, staff("ada", "mode: full_access\nabilities: [chat, shell]", watch),
		files{"skills/drop/SKILL.md": "---\nname: drop\ndescription: Drops files.\n---\n", "skills/drop/drop.sh": script})
	o.play("#drop", together(shell(script), use("execute", `{"skill": "drop", "script": "drop.sh"}`)))
	contains(t, o.ask("ada", "#drop"), "Read-only file system", "tried")
	equal(t, o.File("in/new")+o.File("also/in/new"), "")
	_, err := os.Stat(o.Path("{{box}}"))
	equal(t, os.IsNotExist(err), true, "a folder was made for an input that is unset")
	equal(t, o.File("beside/new"), "x\nx\n")
}
