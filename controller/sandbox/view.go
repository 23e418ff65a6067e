package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

type access int

const (
	hidden access = iota
	readable
	writable
)

// An area is a file, or a folder with all that is in it. Its path has no symbolic links.
type area struct {
	path   string
	access access
}

// A view is the file system as a program may use it. What is in no area is hidden.
type view struct {
	areas []area            // outer before inner; each differs in access from what surrounds it
	links map[string]string // a path as it was given → its target, where they differ
}

func newView(spec Spec, program string) (view, error) {
	v := view{links: map[string]string{}}
	wanted := map[string]access{}

	var secret []string
	for _, path := range spec.Hidden {
		target, err := filepath.EvalSymlinks(path)
		if errors.Is(err, fs.ErrNotExist) {
			target = filepath.Clean(path)
		} else if err != nil {
			return view{}, err
		}
		secret = append(secret, target)
		wanted[target] = hidden
	}

	grant := func(path string, a access, implied bool) error {
		path = filepath.Clean(path)
		// A program can plant links in its writable folders, so a path inside one is never followed.
		if slices.ContainsFunc(spec.Writable, func(w string) bool { return inside(path, filepath.Clean(w)) }) {
			return nil
		}
		target, err := filepath.EvalSymlinks(path)
		missing := errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)
		switch {
		case implied && (missing || slices.ContainsFunc(secret, func(s string) bool { return within(target, s) })):
			return nil
		case err != nil:
			return err
		case slices.Contains(secret, target):
			return fmt.Errorf("%s must stay hidden, so it can't be given to a program", path)
		case target == "/" || target == "/dev" || within(target, "/proc"):
			return fmt.Errorf("%s would expose other processes or the disks, so it can't be given to a program", path)
		}
		wanted[target] = max(wanted[target], a)
		if target != path {
			v.links[path] = target
		}
		return nil
	}
	var errs []error
	for _, path := range append(systemPaths(), program) {
		errs = append(errs, grant(path, readable, true))
	}
	for _, path := range spec.Readable {
		errs = append(errs, grant(path, readable, false))
	}
	for _, path := range spec.Writable {
		errs = append(errs, grant(path, writable, false))
	}
	if err := cmp.Or(errs...); err != nil {
		return view{}, err
	}

	for _, path := range slices.Sorted(maps.Keys(wanted)) {
		switch a, around := wanted[path], v.accessTo(path); {
		case around == writable && a == hidden:
			// Renaming a folder above it would carry it out from under its cover.
			return view{}, fmt.Errorf("%s can't be kept hidden inside a writable folder", path)
		case around != writable && around != a:
			v.areas = append(v.areas, area{path, a})
		}
	}
	return v, nil
}

// accessTo gives the access of the innermost area that holds path.
func (v view) accessTo(path string) access {
	for _, a := range slices.Backward(v.areas) {
		if within(path, a.path) {
			return a.access
		}
	}
	return hidden
}

func within(path, folder string) bool { return path == folder || inside(path, folder) }

func inside(path, folder string) bool {
	return path != folder && strings.HasPrefix(path, strings.TrimSuffix(folder, "/")+"/")
}
