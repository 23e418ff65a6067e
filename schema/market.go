package schema

import (
	"cmp"
	"slices"
)

// IndexFile is the name of a marketplace's index.
const IndexFile = "index.json"

var (
	indexFormat      = &Format{"index", "#Index", IndexFile, syntaxJSON, false, shapeNamed("#Index")}
	collectionFormat = nebos("collection", "#Collection", "collection.json", syntaxJSON)
	connectorFormat  = nebos("connector", "#Connector", "connector.json", syntaxJSON)
)

// Index is what a marketplace offers.
type Index struct {
	Name     string    `json:"name"`
	Packages []Listing `json:"packages"`
}

// Listing is one version of a package in an index.
type Listing struct {
	Code        string `json:"code"`
	Name        string `json:"name"`
	Version     string `json:"version"`
	Description string `json:"description,omitempty"`
	Department  string `json:"department,omitempty"`
	Path        string `json:"path"`
	Hash        string `json:"hash"`
}

// ParseIndex reads a marketplace's index.json.
func ParseIndex(content []byte) (Index, Diagnostics) {
	var found Diagnostics
	n := indexFormat.parseLoose(IndexFile, content, &found)
	index := Index{Name: n.get("name").text()}
	for _, n := range n.get("packages").all() {
		index.Packages = append(index.Packages, Listing{
			n.get("code").text(), n.get("name").text(), n.get("version").text(), n.get("description").text(),
			n.get("department").text(), n.get("path").text(), n.get("hash").text(),
		})
	}
	return index, found
}

// parseLoose parses a file that is in no company. A nil content is an absent file.
func (f *Format) parseLoose(file string, content []byte, found *Diagnostics) *node {
	if content == nil {
		return nil
	} else if len(content) > MaxFileSize {
		found.Errorf(Pos{File: file}, "the file is larger than %d MiB, which is the limit", MaxFileSize>>20)
		return nil
	}
	text, err := PlainText(content)
	if err != nil {
		found.Errorf(Pos{File: file}, "the file can't be read: %v", err)
		return nil
	} else if invalid := invalidText(file, text); invalid != nil {
		found.Errorf(invalid.at, "%s", invalid.message)
		return nil
	}
	values, _ := f.parse(file, text, found)
	return values
}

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
