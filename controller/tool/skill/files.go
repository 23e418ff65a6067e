package skill

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/schema"
)

// maxListed is about how many of a skill's files use_skill names.
const maxListed = 200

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
