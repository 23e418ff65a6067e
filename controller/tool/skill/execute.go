package skill

import (
	"bytes"
	"fmt"
	"path"

	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/controller/tool/shell"
)

type executeArgs struct {
	Skill  string   `json:"skill" jsonschema:"The skill's name"`
	Script string   `json:"script" jsonschema:"Inside the skill, such as scripts/convert.py"`
	Args   []string `json:"args,omitempty" jsonschema:"Each is passed as it is. No shell reads them"`
	shell.Input
}

func (s skills) execute(c tool.Caller, args executeArgs) tool.Call {
	skill, err := named(c, args.Skill)
	if err != nil {
		return tool.Call{Unusable: err}
	}
	content, err := contentOf(c.Began.Tree, skill, args.Script)
	if err != nil {
		return tool.Call{Unusable: err}
	}
	var interpreter []string
	switch extension := path.Ext(args.Script); {
	case bytes.HasPrefix(content, []byte("#!")):
	case extension == ".sh":
		interpreter = []string{"sh"}
	case extension == ".py":
		interpreter = []string{"python3"}
	case extension == ".js", extension == ".mjs", extension == ".cjs":
		interpreter = []string{"node"}
	default:
		return tool.Call{Unusable: fmt.Errorf("%.200q isn't a script: it has no #! line, and isn't a .sh, .py or .js file", args.Script)}
	}
	return s.shell.SkillScript(c, skill, interpreter, path.Clean(args.Script), args.Args, args.Input)
}
