// Package marketplace holds Charter's own marketplace, so that hiring works offline.
package marketplace

import (
	"embed"
	"io/fs"
	"strings"

	template "github.com/charter-controller/charter/company-template"
)

//go:embed index.json all:packages
var own embed.FS

// Files is the marketplace: index.json, and the folders that it lists. Those
// under plugins/ are the template's, so that there is one copy of each.
type Files struct{}

// Open implements fs.FS.
func (Files) Open(name string) (fs.File, error) {
	if strings.HasPrefix(name, "plugins/") {
		return template.Files.Open(name)
	}
	return own.Open(name)
}
