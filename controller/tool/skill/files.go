package skill

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/controller/tool/shell"
	"github.com/charter-controller/charter/schema"
)

// maxListed is about how many of a skill's files use_skill names.
const maxListed = 200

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

// contentOf looks a path up in git, not on disk. It follows no link, and never leaves the skill.
func contentOf(tree schema.Tree, skill *schema.Skill, file string) ([]byte, error) {
	missing := fmt.Errorf("the skill %s has no file %.200q; use_skill lists its files", skill.Name, file)
	at := schema.Entry{Kind: schema.EntryFolder, Hash: skill.Folder}
	for name := range strings.SplitSeq(path.Clean(file), "/") {
		if at.Kind != schema.EntryFolder || name == ".." {
			return nil, missing
		}
		entries, err := tree.List(at.Hash)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(entries, func(e schema.Entry) bool { return e.Name == name })
		if i < 0 {
			return nil, missing
		}
		at = entries[i]
	}
	if at.Kind != schema.EntryFile {
		return nil, missing
	}
	return tree.Read(at.Hash, tool.MaxOutput)
}

func filesIn(tree schema.Tree, folder schema.Hash, prefix string) (files []string, err error) {
	entries, err := tree.List(folder)
	for _, entry := range entries {
		if len(files) >= maxListed {
			return append(files, prefix+"…"), nil
		}
		switch entry.Kind {
		case schema.EntryFile:
			files = append(files, prefix+entry.Name)
		case schema.EntryFolder:
			inner, err := filesIn(tree, entry.Hash, prefix+entry.Name+"/")
			if err != nil {
				return nil, err
			}
			files = append(files, inner...)
		}
	}
	return files, err
}
