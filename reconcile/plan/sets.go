package plan

import (
	"iter"
	"maps"
	"slices"
)

// keys returns the keys of both maps, once each and in order.
func keys[T any](a, b map[string]T) []string { return union(maps.Keys(a), maps.Keys(b)) }

func union(a, b iter.Seq[string]) []string {
	names := slices.AppendSeq(slices.Collect(a), b)
	slices.Sort(names)
	return slices.Compact(names)
}

// missing returns the names that are in a and not in b.
func missing(a, b []string) (names []string) {
	in := make(map[string]bool, len(b))
	for _, name := range b {
		in[name] = true
	}
	for _, name := range a {
		if !in[name] {
			in[name], names = true, append(names, name)
		}
	}
	return names
}

// set stores a value in a map that may not be made yet.
func set[K comparable, T any](m *map[K]T, key K, value T) {
	if *m == nil {
		*m = map[K]T{}
	}
	(*m)[key] = value
}
