package schema

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// contents is a folder's entries under their proper names.
type contents map[string]entry

// properName is the name that a file is known by: .yml stands for .yaml.
func properName(name string) string {
	if stem, ok := strings.CutSuffix(name, ".yml"); ok {
		return stem + ".yaml"
	}
	return name
}

// publishedNames are those that packages have until they are hired.
var publishedNames = map[string]string{"ROLE.md": "AGENT.md", "role.json": "agent.json"}

// sort splits entries into those that have one of the names, and the rest. A
// near miss of a name is an error, unless suspect clears it, and is read all
// the same so that what refers to it isn't reported too.
func (r *reader) sort(entries []entry, suspect func(e entry, meant string) bool, names ...string) (found contents, rest []entry) {
	found = contents{}
	misspelled := contents{}
	for _, e := range entries {
		name := properName(e.Name)
		if twin, taken := found[name]; taken {
			r.Errorf(e.at(), "%s is here too; keep one of them", twin.Name)
		} else if slices.Contains(names, name) {
			found[name] = e
		} else if proper := publishedNames[name]; slices.Contains(names, proper) {
			r.Errorf(e.at(), "in a company this file is named %s; rename it", proper)
			misspelled[proper] = e
		} else if meant, near := nearMiss(name, slices.Values(names)); near && suspect(e, meant) {
			r.Errorf(e.at(), "Charter doesn't read this name; did you mean %q?", meant)
			misspelled[meant] = e
		} else {
			rest = append(rest, e)
		}
	}
	maps.Copy(misspelled, found)
	return misspelled, rest
}

// unlessForCodingTools suspects every near miss but AGENTS.md, which is another convention's file.
func unlessForCodingTools(e entry, _ string) bool { return e.Name != "AGENTS.md" }

// open lists a folder that holds entries of the given names, and reports any other.
func (r *reader) open(folder entry, names ...string) contents {
	if !r.is(folder, EntryFolder) {
		return nil
	}
	found, rest := r.sort(r.list(folder), unlessForCodingTools, names...)
	for _, e := range rest {
		r.unread(e, "it reads "+ListOf(names, "and")+" here")
	}
	return found
}

// needs returns the file that makes a folder what it is.
func (r *reader) needs(folder entry, found contents, name string) entry {
	file, ok := found[name]
	if !ok && found != nil {
		r.Errorf(folder.at(), "this folder needs a file named %s", name)
	}
	return file
}

// openPackage lists a folder that holds one known file, and any others of its own.
func (r *reader) openPackage(folder entry, name string) (file entry, others []entry) {
	if !r.is(folder, EntryFolder) {
		return entry{}, nil
	}
	for _, e := range r.list(folder) {
		if e.Name == name {
			file = e
			continue
		}
		others = append(others, e)
		r.eachFile(e, func(file entry) {
			if r.is(file, EntryFile) {
				r.misplaced(file)
			}
		})
	}
	if file.path == "" {
		// Only now is a like name suspect: a skill may well have a skills.md of its own.
		found, _ := r.sort(others, unlessForCodingTools, name)
		file = r.needs(folder, found, name)
	}
	return file, others
}

// eachFile visits e, or if it is a folder, all under it that isn't one.
func (r *reader) eachFile(e entry, visit func(entry)) {
	if e.Kind != EntryFolder {
		visit(e)
		return
	}
	for _, child := range r.list(e) {
		r.eachFile(child, visit)
	}
}

func hashesOf(entries []entry) string {
	var hashes strings.Builder
	for _, e := range entries {
		hashes.WriteString(e.Name + "/" + e.Hash.String())
	}
	return hashes.String()
}

// members lists a folder of like things: subfolders, or with an extension, files.
func (r *reader) members(folder entry, extension string) []entry {
	if folder.path == "" || !r.is(folder, EntryFolder) {
		return nil
	}
	listed, seen := r.list(folder), map[string]bool{}
	members := listed[:0]
	for _, e := range listed {
		name := properName(e.Name)
		switch {
		case extension == "" && e.Kind != EntryFile, extension != "" && path.Ext(name) == extension:
			if name != e.Name || extension == ".yaml" {
				if seen[name] {
					r.Errorf(e.at(), "%s is here too; keep one of them", name)
				}
				seen[name] = true
			}
			members = append(members, e)
		case isNote(e.Name):
			r.misplaced(e)
		case extension == "":
			r.unread(e, "each of "+folder.path+"/ is a folder")
		default:
			r.Errorf(e.at(), "Charter reads only %s files directly in %s/; rename this or move it", extension, folder.path)
		}
	}
	return members
}

func stem(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

// isNote tells the files that are written for people alone.
func isNote(name string) bool {
	upper := strings.ToUpper(name)
	return slices.ContainsFunc([]string{"README", "LICENSE", "LICENCE", "NOTICE", "CHANGELOG"}, func(note string) bool {
		return strings.HasPrefix(upper, note)
	})
}

// unread reports an entry that Charter has no use for, in a folder that it reads.
func (r *reader) unread(e entry, expected string) {
	if e.Kind == EntrySymlink || e.Kind == EntrySubmodule {
		r.is(e, EntryFile)
	} else if !r.misplaced(e) && !isNote(e.Name) {
		r.Warnf(e.at(), "Charter doesn't read this; %s", expected)
	}
}
