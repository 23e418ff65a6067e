package market

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/charter-controller/charter/schema"
)

// Reference names a package, by its code or by its name.
type Reference struct {
	Kind       schema.Kind
	Code, Name string
	Publisher  string              // the acme of @acme/skills/crm
	Versions   *semver.Constraints // nil for any
}

// ParseReference reads a code, a name, kind/name or @publisher/kind/name, each
// with any @range. The kind is what one that doesn't say is taken for.
func ParseReference(text string, kind schema.Kind) (Reference, error) {
	rest, qualified := strings.CutPrefix(strings.TrimSpace(text), "@")
	name, versions, _ := strings.Cut(rest, "@")
	parts := strings.Split(name, "/")
	if strings.HasPrefix(name, "/") || slices.Contains(parts, "..") {
		return Reference{}, fmt.Errorf("%q is a path that leaves the package", text)
	}
	r := Reference{Kind: kind, Name: path.Base(name)}
	if code, ok := parseCode(name); ok {
		r = Reference{Kind: kindOf(code), Code: code}
	} else if named, ok := schema.KindNamed(path.Base(path.Dir(name))); ok {
		r.Kind = named
	}
	if qualified {
		r.Publisher = parts[0]
	}
	if versions != "" && versions != "latest" {
		var err error
		if r.Versions, err = semver.NewConstraint(versions); err != nil {
			return Reference{}, fmt.Errorf("%q in %q isn't a range of versions, such as ^1.2.0", versions, text)
		}
	}
	return r, nil
}

func (r Reference) String() string {
	if r.Code != "" {
		return "the code " + r.Code
	}
	return "the " + r.Kind.Noun + " " + r.Name
}

func (r Reference) matches(l schema.Listing) bool {
	return r.Code == l.Code || r.Name == l.Name && r.Kind == kindOf(l.Code)
}

// Need is another package that one requires.
type Need struct {
	Reference
	Optional bool
}

// Needs returns what the package requires, in order, less the skills that it brings along.
func (p *Package) Needs() (needs []Need, err error) {
	for _, required := range p.Requires {
		r, err := ParseReference(required.Reference, required.Kind)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p, err)
		} else if p.Kind != schema.KindCollection && !slices.Contains([]schema.Kind{schema.KindPlugin, schema.KindSkill, schema.KindWorkflow}, r.Kind) {
			return nil, fmt.Errorf("%s names %s, but may require only plugins, skills and workflows", p, required.Reference)
		} else if own := p.Kind == schema.KindEmployee && r.Kind == schema.KindSkill && p.Files["skills/"+r.Name+"/SKILL.md"] != nil; !own {
			needs = append(needs, Need{r, required.Optional})
		}
	}
	return needs, nil
}
