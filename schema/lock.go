package schema

import (
	"path"
	"strings"
)

// LockedPackage says where an installed package came from.
type LockedPackage struct{ Source, Hash, Version, Code string }

func (r *reader) lock(file entry) map[string]LockedPackage {
	return mapOf(r.values(file, lockFormat).get("packages"), func(n *node) LockedPackage {
		return LockedPackage{n.get("source").text(), n.get("hash").text(), n.get("version").text(), n.get("code").text()}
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

// shortName turns @org/skills/x@^1, skills/x or an install code into the folder name x.
func (c *Commons) shortName(reference string) string {
	if name, ok := c.codes[strings.ToUpper(reference)]; ok {
		return name
	}
	name, _, _ := strings.Cut(strings.TrimPrefix(reference, "@"), "@")
	return path.Base(name)
}
