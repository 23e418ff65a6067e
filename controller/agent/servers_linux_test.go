//go:build servers

package agent_test

import (
	"testing"

	"github.com/charter-controller/charter/controller/model"
)

func TestAModelsProgramsCannotWriteToAWatchedFolder(t *testing.T) {
	const script = "cd \"${CHARTER_WORKSPACE:-.}\"; for folder in in also/in beside; do mkdir -p $folder; echo x >> $folder/new; done; echo tried"
	watch := `"workflows": {"one": {"trigger": {"type": "folder", "path": "in"}, "description": "Look."}, "two": {"trigger": {"type": "folder", "path": "also/in"}, "description": "Look."}}`
	o := open(t, model.OpenAI, staff("ada", "mode: full_access\nabilities: [chat, shell]", watch),
		files{"skills/drop/SKILL.md": "---\nname: drop\ndescription: Drops files.\n---\n", "skills/drop/drop.sh": script})
	o.play("#drop", together(shell(script), use("execute", `{"skill": "drop", "script": "drop.sh"}`)))
	contains(t, o.ask("ada", "#drop"), "Read-only file system", "tried")
	equal(t, o.File("in/new")+o.File("also/in/new"), "")
	equal(t, o.File("beside/new"), "x\nx\n")
}
