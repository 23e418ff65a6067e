package schema

import (
	"cmp"
	"slices"
	"strings"
)

// Team is teams/<slug>/TEAM.md. Members and Lead are employees' slugs.
type Team struct {
	Slug, Name, Mission string
	Members             []Ref
	Lead                Ref
	Digest              Digest // of what its members read
	At                  Pos
}

func (r *reader) team(folder entry) *Team {
	file := r.needs(folder, r.open(folder, "TEAM.md"), "TEAM.md")
	n, body := r.document(file, teamFormat)
	t := &Team{
		Slug: r.slug(folder, folder.Name), Name: cmp.Or(n.get("name").text(), folder.Name),
		Members: n.get("members").refs(), Lead: n.get("lead", "organizer").ref(), At: file.at(),
	}
	t.Digest = DigestOf(t.Name, body)
	for line := range strings.Lines(body) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			t.Mission = line
			break
		}
	}
	if organizer := n.get("organizer"); organizer != nil && fold(organizer.value) != fold(t.Lead.Name) {
		r.Errorf(organizer.at, "organizer and lead mean the same, but name different employees; keep one")
	}
	return t
}

// linked resolves the names that a team uses, which may be display names. The
// lead is a member, and is the first one unless the file says otherwise.
func (t Team) linked(resolve func(Ref) (Ref, bool)) *Team {
	written := t.Members
	if t.Lead.Name != "" {
		written = append([]Ref{t.Lead}, written...)
	}
	t.Members, t.Lead = nil, Ref{}
	seen := map[string]bool{}
	for _, name := range written {
		if member, ok := resolve(name); ok && !seen[member.Name] {
			seen[member.Name] = true
			t.Members = append(t.Members, member)
		}
	}
	if len(t.Members) > 0 {
		t.Lead = t.Members[0]
	}
	slices.SortFunc(t.Members, func(a, b Ref) int { return strings.Compare(a.Name, b.Name) })
	return &t
}

// Has reports whether an employee is a member.
func (t *Team) Has(slug string) bool {
	return slices.ContainsFunc(t.Members, func(member Ref) bool { return member.Name == slug })
}
