package file

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/controller/tool/page"
	"github.com/charter-controller/charter/controller/workspace"
)

const (
	maxWalk    = 30 * time.Second
	maxPattern = 500 // bytes
	maxLine    = 300 // bytes that are shown of a line that matches
)

type listArgs struct {
	Path      string `json:"path,omitempty" jsonschema:"A folder. The default is your workspace"`
	Recursive bool   `json:"recursive,omitempty" jsonschema:"List the folders in it too"`
	Name      string `json:"name,omitempty" jsonschema:"Only names that match this, such as *.pdf"`
}

func (f *files) list(c tool.Caller, args listArgs) tool.Call {
	return on(args.Path, "listed", func(ctx context.Context) ([]byte, error) {
		w := &walk{start: args.Path, name: args.Name, recursive: args.Recursive}
		if f.layout.Shown(c.Desk, args.Path) == f.layout.Workspace(c.Desk) {
			for _, folder := range f.layout.WatchedBy(c.Desk, c.Employee) {
				fmt.Fprintf(&w.found, "%s/ (a watched folder)\n", folder)
			}
		}
		return f.walk(ctx, c, w, func(_ context.Context, e entry) {
			switch info, err := e.Info(); {
			case err != nil: // it has just been removed
			case e.IsDir():
				fmt.Fprintf(&w.found, "%s/\n", e.shown)
			case e.Type().IsRegular():
				fmt.Fprintf(&w.found, "%s (%d bytes)\n", e.shown, info.Size())
			default:
				fmt.Fprintf(&w.found, "%s (not a plain file)\n", e.shown)
			}
		})
	})
}

type searchArgs struct {
	Pattern string `json:"pattern" jsonschema:"A regular expression in RE2 syntax. Begin it with (?i) to ignore case"`
	Path    string `json:"path,omitempty" jsonschema:"A folder or one file. The default is your workspace"`
	Name    string `json:"name,omitempty" jsonschema:"Only files whose names match this, such as *.csv"`
}

func (f *files) search(c tool.Caller, args searchArgs) tool.Call {
	if len(args.Pattern) > maxPattern {
		return tool.Call{Unusable: fmt.Errorf("the pattern is longer than %d bytes, which is the limit", maxPattern)}
	}
	pattern, err := regexp.Compile(args.Pattern)
	if err != nil {
		return tool.Call{Unusable: err}
	}
	return on(args.Path, "searched", func(ctx context.Context) ([]byte, error) {
		w := &walk{start: args.Path, name: args.Name, recursive: true}
		return f.walk(ctx, c, w, func(ctx context.Context, e entry) {
			if !e.Type().IsRegular() {
				return
			}
			content, err := workspace.ReadIn(e.root, e.name, maxFile)
			if err != nil {
				fmt.Fprintf(&w.found, "%s wasn't searched: %v\n", e.shown, err)
			}
			text, _ := page.Text(f.secrets.Mask(content)) // what isn't text has no lines
			number := 0
			for line := range bytes.Lines(text) {
				if number++; w.full() || ctx.Err() != nil {
					return
				}
				line = bytes.TrimRight(line, "\r\n")
				if at := pattern.FindIndex(line); at != nil {
					from := max(0, min(at[0]-maxLine/3, len(line)-maxLine))
					fmt.Fprintf(&w.found, "%s:%d: %s\n", e.shown, number, line[from:min(from+maxLine, len(line))])
				}
			}
		})
	})
}

// walk is one pass over a folder, and what it has found.
type walk struct {
	start, name string
	recursive   bool
	found       strings.Builder
}

func (w *walk) full() bool { return w.found.Len() >= page.Size }

type entry struct {
	fs.DirEntry
	root        *os.Root
	name, shown string // in the root, and to the model
}

// walk follows no link, and stops when a page is full or its time is up.
func (f *files) walk(ctx context.Context, c tool.Caller, w *walk, visit func(context.Context, entry)) ([]byte, error) {
	if _, err := filepath.Match(w.name, ""); err != nil {
		return nil, fmt.Errorf("the name %.100q: %w", w.name, err)
	}
	root, start, err := f.layout.Open(c.Desk, c.Employee, w.start)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	ctx, cancel := context.WithTimeout(ctx, maxWalk)
	defer cancel()
	err = fs.WalkDir(unblocking{root}, start, func(name string, found fs.DirEntry, err error) error {
		shown := f.layout.Shown(c.Desk, filepath.Join(root.Name(), name))
		switch {
		case err != nil && name == start:
			return err
		case w.full() || ctx.Err() != nil:
			return fs.SkipAll
		case err != nil:
			fmt.Fprintf(&w.found, "%s can't be opened\n", shown)
			return nil //nolint:nilerr // it is reported, and the rest is still of use
		case name == start && found.IsDir():
			return nil
		}
		if wanted, _ := filepath.Match(cmp.Or(w.name, "*"), found.Name()); wanted {
			visit(ctx, entry{found, root, name, shown})
		}
		if found.IsDir() && !w.recursive {
			return fs.SkipDir
		}
		return nil
	})
	if w.full() || ctx.Err() != nil {
		w.found.WriteString("[It stopped here. Ask for less, with a deeper path or a name.]\n")
	}
	return []byte(strings.ToValidUTF8(cmp.Or(w.found.String(), "Nothing was found."), "")), err
}

// unblocking doesn't wait on a named pipe that a command has put in a folder's place.
type unblocking struct{ root *os.Root }

func (u unblocking) Open(name string) (fs.File, error) {
	return u.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}
