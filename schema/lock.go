package schema

import (
	"cmp"
	"path"
	"strings"

	"sigs.k8s.io/yaml"
)

// LockFile records the installed packages, by their folders.
const LockFile = "charter.lock"

// LockedPackage says where an installed package came from.
type LockedPackage struct {
	Source  string            `json:"source"`
	Hash    string            `json:"hash"`
	Version string            `json:"version,omitempty"`
	Code    string            `json:"code,omitempty"`
	Files   map[string]string `json:"files,omitempty"` // the git id of each, as it was installed
}

// EncodeLock returns the content of the LockFile.
func EncodeLock(packages map[string]LockedPackage) ([]byte, error) {
	encoded, err := yaml.Marshal(map[string]map[string]LockedPackage{"packages": packages})
	return append([]byte("# Where each package came from. `charter hire` and `charter update` write this file.\n"), encoded...), err
}

func (r *reader) lock(file entry) map[string]LockedPackage {
	return mapOf(r.values(file, lockFormat).get("packages"), func(n *node) LockedPackage {
		return LockedPackage{n.get("source").text(), n.get("hash").text(), n.get("version").text(), n.get("code").text(), mapOf(n.get("files"), (*node).text)}
	})
}

// indexCodes maps each install code that the repository records to its folder's name.
func (c *Commons) indexCodes() {
	c.codes = map[string]string{}
	record := func(code, name string) {
		if code = strings.ToUpper(code); code != "" && name > c.codes[code] {
			c.codes[code] = name
		}
	}
	for folder, locked := range c.Packages {
		record(locked.Code, path.Base(folder))
	}
	for slug, plugin := range c.Plugins {
		record(plugin.Code, slug)
	}
}

// NameOfCode returns the folder name of the package that has an install code, if one has.
func (c *Commons) NameOfCode(code string) string { return c.codes[strings.ToUpper(code)] }

// ShortName turns @org/skills/x@^1, skills/x or an install code into the folder name x.
func (c *Commons) ShortName(reference string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(reference, "@"), "@")
	return cmp.Or(c.NameOfCode(name), path.Base(name))
}
