package schema

import (
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// part is what one file or folder gave. It depends on nothing but that path
// and hash, so a later load may use it again.
type part struct {
	entry       Entry
	value       any
	diagnostics Diagnostics
	cost        cost
}

// readEach reads the entries that changed, on every core. They are in order of
// name, and the next load finds their parts under the same key.
func readEach[T any](r *reader, key string, entries []entry, read func(*reader, entry) T) []T {
	before, parts := r.previous[key], make([]part, len(entries))
	var changed []int
	var reused cost
	for i, e := range entries {
		for len(before) > 0 && before[0].entry.Name < e.Name {
			before = before[1:]
		}
		if len(before) > 0 && before[0].entry == e.Entry {
			parts[i], before = before[0], before[1:]
			reused.add(parts[i].cost)
		} else {
			changed = append(changed, i)
		}
	}
	r.loader.spend(reused)
	inParallel(len(changed), func(n int) {
		e, own := entries[changed[n]], &reader{loader: r.loader}
		value := read(own, e)
		parts[changed[n]] = part{e.Entry, value, own.capped(e.at()), own.cost}
	})
	r.parts[key] = parts
	values := make([]T, len(entries))
	for i := range parts {
		values[i] = parts[i].value.(T)
		r.Diagnostics = append(r.Diagnostics, parts[i].diagnostics...)
	}
	return values
}

// readOne gives the zero value for an absent entry.
func readOne[T any](r *reader, e entry, read func(*reader, entry) T) (value T) {
	if e.path != "" {
		value = readEach(r, e.path, []entry{e}, read)[0]
	}
	return value
}

// readMembers reads a folder's subfolders, or with an extension its files, in order of name.
func readMembers[T any](r *reader, folder entry, extension string, read func(*reader, entry) T) ([]T, []entry) {
	members := r.members(folder, extension)
	slices.SortFunc(members, compareNames)
	return readEach(r, folder.path, members, read), members
}

// readList is readMembers without the entries.
func readList[T any](r *reader, folder entry, extension string, read func(*reader, entry) T) []T {
	values, _ := readMembers(r, folder, extension, read)
	return values
}

// readMap is keyed by each member's name, less the extension.
func readMap[T any](r *reader, folder entry, extension string, read func(*reader, entry) T) map[string]T {
	values, members := readMembers(r, folder, extension, read)
	named := make(map[string]T, len(members))
	for i, value := range values {
		named[strings.TrimSuffix(members[i].Name, extension)] = value
	}
	return named
}

func compareNames(a, b entry) int { return strings.Compare(a.Name, b.Name) }

func inParallel(count int, do func(i int)) {
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
			do(i)
		}
	}
	var others sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), count) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
}
