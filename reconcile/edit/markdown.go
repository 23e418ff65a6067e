package edit

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// frontMatter matches the top of a Markdown file, with the YAML between its fences.
var frontMatter = regexp.MustCompile(`(?s)\A\x{FEFF}?\s*---[ \t]*\r?\n((?:.*?\n)??)---[ \t]*(?:\r?\n|\z)`)

// Prose returns what follows a Markdown file's front matter.
func Prose(file []byte) string {
	return strings.TrimSpace(strings.ReplaceAll(string(file[len(frontMatter.Find(file)):]), "\r\n", "\n"))
}

// SetProse returns a Markdown file with the same front matter and other prose.
func SetProse(file []byte, prose string) []byte {
	end, top := lineEnd(string(file)), strings.TrimRight(string(frontMatter.Find(file)), "\r\n")
	prose = strings.TrimSpace(strings.ReplaceAll(prose, "\r\n", "\n"))
	if top == "" && strings.HasPrefix(strings.TrimLeft(prose, bom+" \t\n"), "---") { // prose must never pass for front matter
		top = "---" + end + "---"
	}
	if top != "" {
		top += end + end
	}
	return []byte(top + strings.ReplaceAll(prose+"\n", "\n", end))
}

// SetFront returns a Markdown file with one key of its front matter given a text or a list of texts.
func SetFront[T string | []string](file []byte, key string, value T) ([]byte, error) {
	if !frontMatter.Match(file) {
		end := lineEnd(string(file))
		file = []byte("---" + end + "---" + end + end + strings.TrimPrefix(string(file), bom))
	}
	at := frontMatter.FindSubmatchIndex(file)
	front, err := editYAML(file[at[2]:at[3]], func(s *source, root *yaml.Node) error {
		s.end = lineEnd(string(file))
		return s.setTop(root, key, flow(value))
	})
	return slices.Concat(file[:at[2]], front, file[at[3]:]), err
}
