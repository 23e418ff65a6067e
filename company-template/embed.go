// Package template holds the company that `charter init` copies.
package template

import "embed"

// Files is the company, with no id and no people.
//
//go:embed README.md charter.yaml company connections employees plugins policy skills teams tests
var Files embed.FS

// Minimal is its charter.yaml alone.
//
//go:embed charter.yaml
var Minimal embed.FS
