// Package op holds operation names, the patterns that match them, and the
// binding templates that turn a call into a plugin's arguments.
//
// It does no I/O and never involves a shell.
package op

import (
	"fmt"
	"strings"
)

// Valid reports whether name is an operation name: two or more segments of
// letters, digits, "_" and "-", joined by dots.
func Valid(name string) bool {
	return strings.Contains(name, ".") && validSegments(name)
}

func validSegments(name string) bool {
	for segment := range strings.SplitSeq(name, ".") {
		if segment == "" || strings.ContainsFunc(segment, outsideName) {
			return false
		}
	}
	return true
}

func outsideName(r rune) bool {
	inside := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' || r == '-'
	return !inside
}

// Capability returns the first segment of an operation name.
func Capability(name string) string {
	capability, _, _ := strings.Cut(name, ".")
	return capability
}

// A Pattern is an operation name, "prefix.*" for all below prefix at any
// depth, or "*" for all.
type Pattern string

// ParsePattern checks that text is a Pattern.
func ParsePattern(text string) (Pattern, error) {
	prefix, wild := strings.CutSuffix(text, ".*")
	if text == "*" || wild && validSegments(prefix) || Valid(text) {
		return Pattern(text), nil
	}
	if validSegments(text) {
		return "", fmt.Errorf("%q is not an operation; for all of its operations, write %q", text, text+".*")
	}
	return "", fmt.Errorf(`%q is not an operation like "mail.message.send" or a pattern like "mail.*"`, text)
}

// Match reports whether the pattern covers the operation name.
func (p Pattern) Match(name string) bool {
	if p.Exact() {
		return string(p) == name
	}
	return strings.HasPrefix(name, p.Prefix())
}

// Exact reports whether the pattern names one operation.
func (p Pattern) Exact() bool { return !strings.HasSuffix(string(p), "*") }

// Prefix returns what every match begins with: "mail." for "mail.*", nothing
// for "*", and the name itself for an exact pattern.
func (p Pattern) Prefix() string { return strings.TrimSuffix(string(p), "*") }

var underscores = strings.NewReplacer(".", "_", "-", "_")

// ToolName is the name of the typed tool for an operation.
func ToolName(operation string) string { return underscores.Replace(operation) }
