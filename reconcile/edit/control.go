// Package edit turns a wish, such as "always allow this", into an edit of the
// files. It changes as little as it can, and keeps comments and line ends. It
// doesn't judge the result: that is built and planned like any other change.
package edit

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

// SetControl returns a controls.yaml, which may be empty, with one operation
// given a value: a setting, or a flow mapping with limits.
func SetControl(file []byte, operation, value string) ([]byte, error) {
	return editYAML(file, func(s *source, root *yaml.Node) error { return s.set(root, "operations", operation, value) })
}

// SetLimit returns a controls.yaml with one limit changed in a control that has
// limits already. The others stay as they were written.
func SetLimit(file []byte, operation, limit string, value int64) ([]byte, error) {
	return editYAML(file, func(s *source, root *yaml.Node) error {
		_, operations := lookup(root, "operations")
		if operations == nil || operations.Anchor != "" {
			return errShared
		} else if key, _ := lookup(operations, operation); key == nil { // it comes from an alias
			return errShared
		}
		return s.set(operations, operation, limit, fmt.Sprint(value))
	})
}

// SetSwitch returns a controls.yaml, which may be empty, with one workflow switched on or off.
func SetSwitch(file []byte, workflow string, enabled bool) ([]byte, error) {
	return editYAML(file, func(s *source, root *yaml.Node) error {
		return s.set(root, "workflows", workflow, fmt.Sprintf("{enabled: %t}", enabled))
	})
}

// DropSwitch returns a controls.yaml that no longer switches a workflow on or off.
func DropSwitch(file []byte, workflow string) ([]byte, error) {
	return editYAML(file, func(s *source, root *yaml.Node) error { return s.unset(root, "workflows", workflow) })
}
