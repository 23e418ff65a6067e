package hire

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/charter-controller/charter/reconcile/edit"
	"github.com/charter-controller/charter/reconcile/source"
	"github.com/charter-controller/charter/schema"
)

// Retire removes an employee, and takes its name out of teams, connections,
// accepts_from and tests. No one gains by it: where someone would have to, as a
// team's next lead does, the error says what to mend first.
func Retire(tree schema.Tree, company *schema.Company, slug string) (Change, error) {
	e := company.Employee(slug)
	if e == nil {
		return Change{}, fmt.Errorf("there is no employee %q%s", slug, schema.DidYouMean(slug, company.Slugs))
	}
	r := &retirement{tree: tree, Employee: e, change: newChange()}
	r.change.Summary = r.Slug + " is retired; its memory and its history stay."
	r.removeFolder("employees/" + slug)
	if _, locked := company.Packages["employees/"+slug]; locked {
		lock := maps.Clone(company.Packages)
		delete(lock, "employees/"+slug)
		content, err := schema.EncodeLock(lock)
		r.change.Files[schema.LockFile], r.failure = content, errors.Join(r.failure, err)
	}
	for _, team := range company.Teams {
		r.leave(team)
	}
	for _, connection := range company.Connections {
		r.unlist(connection.For, "for")
	}
	for _, other := range company.Employees {
		if other != e {
			r.unlist(other.AcceptsFrom, "accepts_from")
			r.warn(other)
		}
	}
	r.dropTests(company.Tests)
	if r.failure != nil {
		return Change{}, fmt.Errorf("%s can't be retired until you mend this:\n%w", slug, r.failure)
	} else if _, err := load(tree, company, r.change.Files); err != nil {
		return Change{}, err
	}
	return r.change, nil
}

type retirement struct {
	*schema.Employee
	tree    schema.Tree
	change  Change
	failure error
}

func (r *retirement) removeFolder(folder string) {
	leaves, err := source.Leaves(r.tree, folder)
	r.failure = errors.Join(r.failure, err)
	for name := range leaves {
		r.change.Files[folder+"/"+name] = nil
	}
}

func (r *retirement) mend(at schema.Pos, what string, change func([]byte) ([]byte, error)) {
	var content []byte
	entry, _, err := source.Find(r.tree, at.File)
	if err == nil {
		content, err = r.tree.Read(entry.Hash, schema.MaxFileSize)
	}
	if err == nil {
		r.change.Files[at.File], err = change(content)
	}
	if err != nil {
		r.failure = errors.Join(r.failure, fmt.Errorf("%s: take %s out: %w", at, what, err))
	}
	r.change.Notes = append(r.change.Notes, fmt.Sprintf("Took %s out of %s.", what, at.File))
}

func (r *retirement) among(names []schema.Ref) (schema.Pos, bool) {
	if i := slices.Index(schema.Names(names), r.Slug); i >= 0 {
		return names[i].At, true
	}
	return schema.Pos{}, false
}

func (r *retirement) unlist(names []schema.Ref, key string) {
	if at, named := r.among(names); named {
		r.mend(at, r.Slug, func(file []byte) ([]byte, error) {
			return edit.RemoveNames(file, key, func(name string) bool { return name == r.Slug })
		})
	}
}

func (r *retirement) leave(team *schema.Team) {
	switch at, member := r.among(team.Members); {
	case !member:
	case len(team.Members) == 1:
		r.removeFolder(path.Dir(team.At.File))
		r.change.Notes = append(r.change.Notes, "Dissolved the team "+team.Slug+", which had no other member.")
	case team.Lead.Name == r.Slug:
		r.failure = errors.Join(r.failure, fmt.Errorf("%s: it leads the team %s, whose posts would go to someone else; name the next `lead`", at, team.Slug))
	default:
		r.mend(at, r.Slug, func(file []byte) ([]byte, error) {
			return edit.RemoveMembers(file, func(name string) bool { return r.answersTo(name, team) })
		})
	}
}

// answersTo knows a display name too, unless it is another member's slug.
func (r *retirement) answersTo(name string, team *schema.Team) bool {
	bare := func(name string) string {
		return strings.ToLower(strings.NewReplacer(" ", "", "-", "", "_", "").Replace(name))
	}
	return name == r.Slug || !slices.Contains(schema.Names(team.Members), name) && (bare(name) == bare(r.Slug) || bare(name) == bare(r.Name))
}

func (r *retirement) dropTests(tests []schema.Test) {
	kept := map[string]bool{}
	for _, test := range tests {
		kept[test.At.File] = kept[test.At.File] || test.Employee.Name != r.Slug
	}
	for _, test := range tests {
		if _, done := r.change.Files[test.At.File]; done || test.Employee.Name != r.Slug {
			continue
		} else if kept[test.At.File] {
			r.mend(test.At, "the tests of "+r.Slug, func(file []byte) ([]byte, error) { return edit.RemoveTests(file, r.Slug) })
		} else {
			r.change.Files[test.At.File] = nil
			r.change.Notes = append(r.change.Notes, "Removed "+test.At.File+", which tested no one else.")
		}
	}
	if slices.ContainsFunc(tests, func(test schema.Test) bool { return test.Employee.Name == r.Slug }) {
		r.change.Notes = append(r.change.Notes, "Removing a test needs an owner's sign-off. Until then, `charter pause "+r.Slug+"` stops it.")
	}
}

// warn tells of work that a coworker hands it. What to do instead is a person's choice.
func (r *retirement) warn(coworker *schema.Employee) {
	for _, w := range coworker.Workflows {
		for _, step := range w.Steps {
			if step.Expert != nil && step.Expert.Expert.Name == r.Slug {
				r.change.Notes = append(r.change.Notes, fmt.Sprintf("%s: the step %s asks %s, so it will fail until you name someone else.", step.At, step.ID, r.Slug))
			}
		}
	}
}
