package schema

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
)

// Description is what a package says of itself, before it is in any company.
type Description struct {
	Names                      []string // that it goes by, the best first; some are empty
	Version, About, Department string
	Requires                   []Requirement // in the order in which they are installed
	Interfaces                 []string
	Inputs                     []DeclaredInput
}

// Requirement is another package that one names.
type Requirement struct {
	Kind      Kind
	Reference string // a code, a name or @org/kind/name, with any @range
	Optional  bool
}

// DeclaredInput is one of an employee's inputs, as it is put to a person.
type DeclaredInput struct {
	Key      string          `json:"key"`
	Label    string          `json:"label,omitempty"`
	About    string          `json:"description,omitempty"`
	Type     string          `json:"type,omitempty"`
	Options  []InputOption   `json:"options,omitempty"`
	Default  json.RawMessage `json:"default,omitempty"`
	Required bool            `json:"required"`
	Standard string          `json:"standard,omitempty"` // the id of one that answers it
}

// InputOption is one answer to a DeclaredInput that has a choice of them.
type InputOption struct {
	Text  string          `json:"text"`
	Value json.RawMessage `json:"value"`
}

// Describe reads a package's files, which go by their paths in it. It checks
// only their shape; the rest is checked once the package is in a company.
func Describe(kind Kind, files map[string][]byte) (Description, Diagnostics) {
	d := &describer{files: files}
	switch kind {
	case KindEmployee:
		d.employee()
	case KindPlugin:
		n := d.read(kind.Marker, pluginFormat)
		d.identify(n, "slug")
		d.require(KindPlugin, n.get("dependencies"))
	case KindWorkflow:
		n := d.read(kind.Marker, workflowFormat)
		d.identify(d.read("manifest.json", manifestFormat), "qualifiedName", "name")
		d.identify(n, "id", "name")
		d.require(KindPlugin, n.get("dependencies").get("plugins"))
		d.stepSkills(n)
		d.require(KindSkill, n.get("dependencies").get("skills"))
		d.require(KindWorkflow, n.get("dependencies").get("workflows"))
	case KindSkill:
		n := d.read(kind.Marker, skillFormat)
		d.identify(n, "name")
		d.identify(n.get("metadata"))
		d.skillNeeds(n)
	case KindCollection:
		d.collection()
	case KindConnector:
		d.identify(d.read(kind.Marker, connectorFormat), "name")
	}
	return d.Description, d.found.Sorted()
}

type describer struct {
	Description
	files map[string][]byte
	found Diagnostics
}

func (d *describer) read(file string, format *Format) *node {
	return format.parseLoose(file, d.files[file], &d.found)
}

// identify takes from a file what an earlier one hasn't said.
func (d *describer) identify(n *node, nameKeys ...string) {
	for _, key := range nameKeys {
		d.Names = append(d.Names, n.get(key).text())
	}
	d.Version, d.About = cmp.Or(d.Version, n.get("version").text()), cmp.Or(d.About, n.get("description").text())
	if listed := n.get("departments").texts(); len(listed) > 0 && slices.Contains(Choices("#Department"), listed[0]) {
		d.Department = listed[0]
	}
}

func (d *describer) employee() {
	persona, agent := d.read("AGENT.md", personaFormat), d.read("agent.json", agentFormat)
	d.identify(d.read("manifest.json", manifestFormat), "qualifiedName", "name")
	d.identify(persona, "name")
	d.identify(persona.get("metadata"))
	d.Interfaces = agent.get("requires").get("interfaces").texts()

	d.require(KindPlugin, agent.get("requires").get("plugins"))
	for _, binding := range agent.get("workflows").all() {
		d.require(KindWorkflow, binding.get("ref"))
		d.stepSkills(binding)
		if watched := binding.get("trigger").get("plugin"); watched != nil {
			d.Interfaces = append(d.Interfaces, watched.text())
		}
	}
	d.require(KindSkill, agent.get("skills"))
	for _, file := range slices.Sorted(maps.Keys(d.files)) {
		if own, _ := path.Match("skills/*/SKILL.md", file); own {
			d.skillNeeds(d.read(file, skillFormat))
		}
	}
	for _, n := range agent.get("inputs").all() {
		q := DeclaredInput{
			Key: n.get("key", "name").text(), Label: n.get("label").text(), About: n.get("description").text(), Type: n.get("type").text(),
			Default: n.get("default").json(), Required: n.get("required").flag(false), Standard: n.get("id").text(),
		}
		for _, option := range n.get("options").all() {
			value := cmp.Or(option.get("value"), option)
			q.Options = append(q.Options, InputOption{value.text(), value.json()})
		}
		d.Inputs = append(d.Inputs, q)
	}
}

func (d *describer) stepSkills(graph *node) {
	for _, step := range graph.get("activities").all() {
		d.require(KindSkill, step.get("skills"))
		d.require(KindSkill, step.get("params").get("skill"))
	}
}

func (d *describer) skillNeeds(skill *node) {
	d.require(KindPlugin, skill.get("plugins"))
	d.require(KindSkill, skill.get("dependencies"))
}

func (d *describer) collection() {
	n := d.read(KindCollection.Marker, collectionFormat)
	d.identify(n, "name")
	items := slices.Clone(n.get("items").all())
	slices.SortStableFunc(items, func(a, b *node) int { return cmp.Compare(a.get("position").integer(0), b.get("position").integer(0)) })
	for _, item := range items {
		kind, _ := KindNamed(item.get("targetType").text())
		d.Requires = append(d.Requires, Requirement{Kind: kind, Reference: item.get("targetId").text()})
	}
}

func (d *describer) require(kind Kind, list *node) {
	for _, needed := range dependenciesIn(list) {
		d.Requires = append(d.Requires, Requirement{kind, strings.TrimSuffix(needed.Name+"@"+needed.versions, "@"), needed.Optional})
	}
}
