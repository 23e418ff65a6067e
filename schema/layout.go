package schema

import (
	"path"
	"regexp"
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

// sort splits entries into those that have one of the names, and the rest.
func (r *reader) sort(entries []entry, names ...string) (found contents, rest []entry) {
	found = contents{}
	for _, e := range entries {
		name := properName(e.Name)
		if twin, taken := found[name]; taken {
			r.Errorf(e.at(), "%s is here too; keep one of them", twin.Name)
		} else if slices.Contains(names, name) {
			found[name] = e
		} else if meant, near := nearMiss(name, slices.Values(names)); near && !strings.HasPrefix(name, "AGENTS") {
			r.Errorf(e.at(), "Charter doesn't read this name; did you mean %q?", meant)
		} else {
			rest = append(rest, e)
		}
	}
	return found, rest
}

// open lists a folder that holds entries of the given names, and reports any other.
func (r *reader) open(folder entry, names ...string) contents {
	if !r.is(folder, EntryFolder) {
		return nil
	}
	found, rest := r.sort(r.list(folder), names...)
	for _, e := range rest {
		r.unread(e, "it reads "+listOf(names, "and")+" here")
	}
	return found
}

// needs returns the file that makes a folder what it is.
func (r *reader) needs(folder entry, found contents, name string) entry {
	file, ok := found[name]
	if !ok && found != nil && len(r.Errors()) == 0 {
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
		r.refuseLinks(e)
		r.misplaced(e)
	}
	if file.path == "" {
		// Only now is a like name suspect: a skill may well have a skills.md of its own.
		found, _ := r.sort(others, name)
		r.needs(folder, found, name)
	}
	return file, others
}

func (r *reader) refuseLinks(e entry) {
	if e.Kind != EntryFolder {
		r.is(e, EntryFile)
		return
	}
	for _, child := range r.list(e) {
		r.refuseLinks(child)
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
	var members []entry
	seen := map[string]bool{}
	for _, e := range r.list(folder) {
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

var (
	lawKey      = regexp.MustCompile(`(?mi)^\s*(law|ceiling|reserved_to)\s*:`)
	controlLine = regexp.MustCompile(`(?i)[\w*-]\.[\w*-]+"?\s*:\s*(\{\s*"?setting"?\s*:\s*)?"?(approval|blocked)\b`)
)

// misplaced looks through something that is otherwise ignored for a file that
// was meant to restrict. Passing over one would leave an owner believing in a
// rule that doesn't hold.
func (r *reader) misplaced(e entry) (found bool) {
	if e.Kind == EntryFolder {
		for _, child := range r.list(e) {
			found = r.misplaced(child) || found
		}
		return found
	}
	name, _, _ := strings.Cut(strings.ToLower(strings.TrimLeft(e.Name, "._")), ".")
	extension := strings.ToLower(path.Ext(e.Name))
	prose := extension == ".md" || extension == ".markdown"
	data := slices.Contains([]string{"", ".yaml", ".yml", ".json", ".txt", ".toml", ".cue"}, extension)
	var text string
	if e.Kind == EntryFile && (prose || data) {
		content, _ := r.decoded(e) // what can't be read as text is no law
		text = string(content)
	}
	if prose || strings.HasPrefix(text, "---") {
		text, _, _ = splitFrontMatter(e.path, text)
	}
	_, namedControls := nearMiss(name, slices.Values([]string{"controls"}))
	switch {
	case lawKey.MatchString(text):
		r.Errorf(e.at(), "this looks like a law, but it doesn't hold here; a law is a .md file in company/laws/, other than a README")
	case controlLine.MatchString(text), namedControls && (data || strings.Contains(e.Name, ".y")):
		r.Errorf(e.at(), "this looks like an employee's controls, but they don't hold here; they belong in employees/<name>/controls.yaml")
	default:
		return false
	}
	return true
}
