// Package skill has the tools with which a model finds, reads and runs its skills.
// They reach only the caller's skills, as the commit that its run began in has them.
package skill

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/controller/tool/page"
	"github.com/charter-controller/charter/controller/tool/shell"
	"github.com/charter-controller/charter/schema"
)

const (
	operationRead = "chat.skill.read"
	maxFound      = 20
	maxWords      = 32 // of a query
)

type skills struct{ shell shell.Shell }

// Tools returns the skill tools of the `chat` ability.
func Tools(sh shell.Shell) []tool.Tool {
	s := skills{sh}
	return []tool.Tool{
		tool.New("find_skills", operationRead, "Find your skills by a few words. A skill is a written procedure for one kind of task.", find),
		tool.New("use_skill", operationRead, "Load a skill's instructions and the list of its files. Do this before a task that a skill covers, and follow them.", s.use),
		tool.New("read_skill_file", operationRead, "Read a file that comes with a skill, such as a reference or a template.", read),
		tool.New("execute", "chat.skill.run", "Run a script that comes with a skill, and get all that it prints. It has no network. "+
			"It runs in the skill's own folder, so name your files by their absolute paths; use_skill gives that of your workspace.", s.execute),
	}
}

type findArgs struct {
	Query string `json:"query,omitempty" jsonschema:"A few words about the task. Leave it out to list your skills"`
}

func find(c tool.Caller, args findArgs) tool.Call {
	return tool.Call{Run: func(context.Context) ([]byte, error) {
		words := strings.Fields(strings.ToLower(args.Query))
		scores := map[string]int{}
		for name, skill := range c.Skills {
			if score := scoreOf(skill, words[:min(len(words), maxWords)]); score > 0 || len(words) == 0 {
				scores[name] = score
			}
		}
		names := slices.SortedFunc(maps.Keys(scores), func(a, b string) int { return cmp.Or(scores[b]-scores[a], cmp.Compare(a, b)) })
		var out []byte
		for _, name := range names[:min(len(names), maxFound)] {
			out = fmt.Appendf(out, "%s: %.1000s\n", name, strings.TrimSpace(c.Skills[name].Description))
		}
		return fmt.Appendf(out, "[%d of your %d skills are shown.]", min(len(names), maxFound), len(c.Skills)), nil
	}}
}

// scoreOf counts a word in the name twice.
func scoreOf(skill *schema.Skill, words []string) (score int) {
	name, description := strings.ToLower(skill.Name), strings.ToLower(skill.Description)
	for _, word := range words {
		if strings.Contains(name, word) {
			score += 2
		} else if strings.Contains(description, word) {
			score++
		}
	}
	return score
}

type useArgs struct {
	Name   string `json:"name" jsonschema:"The skill's name"`
	Offset int    `json:"offset,omitempty" jsonschema:"Where to go on from, as the page before gave it"`
}

func (s skills) use(c tool.Caller, args useArgs) tool.Call {
	skill, err := named(c, args.Name)
	return tool.Call{Unusable: err, Run: func(context.Context) ([]byte, error) {
		files, err := filesIn(c.Began.Tree, skill.Folder, "")
		if err != nil {
			return nil, err
		}
		text := strings.TrimSpace(skill.Body)
		if files = slices.DeleteFunc(files, func(name string) bool { return name == "SKILL.md" }); len(files) > 0 {
			text += fmt.Sprintf("\n\n[Its files, for read_skill_file and execute: %s. Your workspace is %s.]", strings.Join(files, ", "), s.shell.Layout.Workspace(c.Desk))
		}
		return page.Of([]byte(text), args.Offset)
	}}
}

type readArgs struct {
	Skill  string `json:"skill" jsonschema:"The skill's name"`
	Path   string `json:"path" jsonschema:"Inside the skill, such as references/terms.md"`
	Offset int    `json:"offset,omitempty" jsonschema:"Where to go on from, as the page before gave it"`
}

func read(c tool.Caller, args readArgs) tool.Call {
	skill, err := named(c, args.Skill)
	return tool.Call{Unusable: err, Run: func(context.Context) ([]byte, error) {
		content, err := contentOf(c.Began.Tree, skill, args.Path)
		if err != nil {
			return nil, err
		}
		return page.Of(content, args.Offset)
	}}
}

func named(c tool.Caller, name string) (*schema.Skill, error) {
	if skill := c.Skills[name]; skill != nil {
		return skill, nil
	}
	return nil, fmt.Errorf("you have no skill named %.100q%s", name, schema.DidYouMean(name, maps.Keys(c.Skills)))
}
