package connection

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// maxDifferences is how many of a tool's differences are listed.
const maxDifferences = 20

// Withheld is a server's tool that no one may call, because it isn't the one that was reviewed.
type Withheld struct {
	Tool, Reason string
	Differences  []string
}

func (w Withheld) Error() string {
	return strings.Join(append([]string{fmt.Sprintf("the tool %s is withheld: %s", w.Tool, w.Reason)}, w.Differences...), "; ")
}

// compare holds what a server offers to its pin. Either may be nil.
func compare(tool string, pinned, offered json.RawMessage) (Withheld, bool) {
	switch {
	case pinned == nil:
		return Withheld{Tool: tool, Reason: "it isn't pinned"}, true
	case offered == nil:
		return Withheld{Tool: tool, Reason: "the server no longer has it"}, true
	}
	found := Differences(pinned, offered)
	return Withheld{tool, "it differs from its pin", found}, len(found) > 0
}

// Differences says where two definitions of a tool differ, whatever their layout.
func Differences(pinned, offered json.RawMessage) []string {
	var was, is any
	if json.Unmarshal(pinned, &was) != nil || json.Unmarshal(offered, &is) != nil {
		return []string{"its definition can't be read"}
	}
	found := appendDifferences(nil, "", was, is)
	if len(found) > maxDifferences {
		found = append(found[:maxDifferences], fmt.Sprintf("and %d more", len(found)-maxDifferences))
	}
	return found
}

func appendDifferences(found []string, path string, was, is any) []string {
	before, wasObject := was.(map[string]any)
	after, isObject := is.(map[string]any)
	if !wasObject || !isObject {
		if !reflect.DeepEqual(was, is) {
			found = append(found, fmt.Sprintf("%s was %s, and is now %s", path, shown(was), shown(is)))
		}
		return found
	}
	either := maps.Clone(before)
	maps.Copy(either, after)
	for _, key := range slices.Sorted(maps.Keys(either)) {
		inner := strings.TrimPrefix(path+"."+key, ".")
		if _, existed := before[key]; !existed {
			found = append(found, fmt.Sprintf("%s is new: %s", inner, shown(after[key])))
		} else if _, exists := after[key]; !exists {
			found = append(found, inner+" is gone")
		} else {
			found = appendDifferences(found, inner, before[key], after[key])
		}
	}
	return found
}

func shown(value any) string {
	if text, ok := value.(string); ok {
		return fmt.Sprintf("%.2000q", text)
	}
	encoded, _ := json.Marshal(value) // it was decoded from JSON
	return fmt.Sprintf("%.2000s", encoded)
}
