package schema

import (
	"cmp"
	"slices"
)

// Kind is a kind of package.
type Kind struct {
	Noun   string
	Prefix string // of its install codes
	Folder string // in a company, if it has one there, and in a marketplace
	Marker string // the file that makes a folder one
}

// The kinds of package.
var (
	KindEmployee   = Kind{"employee", "AGNT", "employees", "AGENT.md"}
	KindPlugin     = Kind{"plugin", "PLUG", "plugins", "plugin.json"}
	KindWorkflow   = Kind{"workflow", "WORK", "workflows", "workflow.json"}
	KindSkill      = Kind{"skill", "SKIL", "skills", "SKILL.md"}
	KindCollection = Kind{"collection", "COLL", "collections", "collection.json"}
	KindConnector  = Kind{"connector", "CONN", "connectors", "connector.json"}
)

// Kinds lists them. A folder with two markers is of the earlier kind.
func Kinds() []Kind {
	return []Kind{KindEmployee, KindPlugin, KindWorkflow, KindSkill, KindCollection, KindConnector}
}

// KindNamed knows a kind by any word for it, Nebo's too, in the singular or the plural.
func KindNamed(word string) (Kind, bool) {
	if slices.Contains([]string{"agent", "agents", "role", "roles", "app", "apps"}, word) {
		return KindEmployee, true
	}
	for _, kind := range Kinds() {
		if word == kind.Noun || word == kind.Folder || word == kind.Prefix {
			return kind, true
		}
	}
	return Kind{}, false
}

// HiredName is the name that a package's file has in a company: AGENT.md for ROLE.md.
func HiredName(published string) string { return cmp.Or(publishedNames[published], published) }
