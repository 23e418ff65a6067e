package skill_test

import (
	"fmt"
	"testing"

	"github.com/charter-controller/charter/controller/sandbox"
	"github.com/charter-controller/charter/controller/tool/calltest"
	"github.com/charter-controller/charter/controller/tool/shell"
	"github.com/charter-controller/charter/controller/tool/skill"
	"github.com/charter-controller/charter/schema/schematest"
)

type call = [3]string

func hire(t *testing.T) *calltest.Ada {
	ada := calltest.Hire(t, schematest.Files{
		"skills/vat/SKILL.md":       "---\nname: vat\ndescription: Works out the tax on invoices.\n---\nAdd it up.",
		"skills/vat/notes/rates.md": "19%",
		"skills/vat/echo.sh":        `printf '[%s]' "$@"; cat`,
		"skills/vat/count":          "#!/bin/sh\necho x >>$NEBO_DATA_DIR/n; echo count $(wc -l <$NEBO_DATA_DIR/n)",
		"skills/vat/lax.sh":         `for f in ./rc "$HOME/rc"; do test -e "$f" && exit 3; done; echo clean, and $(cat "$CHARTER_WORKSPACE/rc")`,
		"skills/other/SKILL.md":     "---\nname: other\ndescription: Isn't hers.\n---\n",
		"skills/other/run.sh":       "echo ran",
	})
	delete(ada.Skills, "other")
	sh := shell.Shell{Sandbox: sandbox.New(), Layout: ada.Layout}
	ada.Tools = append(skill.Tools(sh), shell.Tools(sh)...)
	return ada
}

func TestSkillTools(t *testing.T) {
	ada := hire(t)
	ada.Put("rc", "readable")
	ada.Want(
		call{"find_skills", `{"query": "TAX return"}`, "vat: Works out"},
		call{"find_skills", `{"query": "hers"}`, "0 of your 1"},
		call{"use_skill", `{"name": "vat"}`, "Add it up.\n\n[Its files, for read_skill_file and execute: count, echo.sh, lax.sh, notes/rates.md."},
		call{"use_skill", `{"name": "other"}`, "no skill named"},
		call{"read_skill_file", `{"skill": "vat", "path": "./notes/rates.md"}`, "19%"},
		call{"execute", `{"skill": "vat", "script": "echo.sh", "args": ["$(id); a", "-c"], "stdin": "in"}`, "[$(id); a][-c]in"},
		call{"execute", `{"skill": "vat", "script": "lax.sh"}`, "clean, and readable"},
		call{"execute", `{"skill": "vat", "script": "notes/rates.md"}`, "isn't a script"},
		call{"execute", `{"skill": "vat", "script": "../other/run.sh"}`, "has no file"},
		call{"execute", `{"skill": "vat", "script": "/bin/sh"}`, "has no file"},
	)
}

func TestProgramsKeepToTheirContext(t *testing.T) {
	ada := hire(t)
	count := `{"skill": "vat", "script": "count"}`
	ada.Desk.Context = "smith"
	smith := ada.Layout.Workspace(ada.Desk)
	ada.Want(
		call{"execute", count, "count 1"}, call{"execute", count, "count 2"},
		call{"run_command", `{"command": "echo private >notes; cat notes; echo warned >&2"}`, "private\nwarned"},
		call{"run_command", `{"command": "echo half; exit 3"}`, "exit status 3, after it printed:\nhalf"},
		call{"run_command", `{"command": "true", "timeout_secs": 601}`, "from 1 to 600"},
	)
	ada.Desk.Context = "jones"
	ada.Want(call{"execute", count, "count 1"}, call{"run_command", fmt.Sprintf(`{"command": "cat notes || cat %s/notes"}`, smith), "exit status 1"})
}
