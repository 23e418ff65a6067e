// Package file has the tools with which a model reads and changes its files.
// They change only the caller's workspace, and read only that and its watched folders.
package file

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"sync"

	"github.com/charter-controller/charter/controller/secret"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/controller/tool/page"
	"github.com/charter-controller/charter/controller/workspace"
)

const maxFile = tool.MaxOutput

type files struct {
	layout  workspace.Layout
	secrets *secret.Store

	seed    maphash.Seed
	changes [64]sync.Mutex // by a desk's hash, so that two edits at once both stand
}

// Tools returns the tools of the `file` ability.
func Tools(layout workspace.Layout, secrets *secret.Store) []tool.Tool {
	f := &files{layout: layout, secrets: secrets, seed: maphash.MakeSeed()}
	return []tool.Tool{
		tool.New("read_file", "file.content.read", "Read a file in your workspace or a watched folder. Long text comes in pages. A picture or a PDF is shown to you.", f.read),
		tool.New("write_file", "file.content.write", "Write a text file in your workspace, replacing any that is there. Missing folders are made.", f.write),
		tool.New("edit_file", "file.content.write", "Replace an exact piece of text in a file of your workspace. Read the file first.", f.edit),
		tool.New("delete_file", "file.content.delete", "Delete one file or empty folder from your workspace. It can't be brought back.", f.delete),
		tool.New("list_files", "file.folder.list", "List a folder, with the size of each file. With no path, it lists your workspace and names your watched folders.", f.list),
		tool.New("search_files", "file.content.search", "Find the lines that match a pattern in the text files under a folder.", f.search),
	}
}

type readArgs struct {
	Path   string `json:"path" jsonschema:"Relative to your workspace, or absolute"`
	Offset int    `json:"offset,omitempty" jsonschema:"Where to go on from, as the page before gave it"`
}

func (f *files) read(c tool.Caller, args readArgs) tool.Call {
	return on(args.Path, "read", func(context.Context) ([]byte, error) {
		content, err := f.layout.ReadFile(c.Desk, c.Employee, args.Path, maxFile)
		if err != nil {
			return nil, err
		}
		// The gate's masking wouldn't know a secret that a page cuts in two.
		return page.Of(f.secrets.Mask(content), args.Offset)
	})
}

type writeArgs struct {
	Path    string `json:"path" jsonschema:"Relative to your workspace"`
	Content string `json:"content" jsonschema:"All of the file's text"`
}

func (f *files) write(c tool.Caller, args writeArgs) tool.Call {
	call := f.change(c, args.Path, "written", func() error {
		return f.layout.WriteFile(c.Desk, c.Employee, args.Path, []byte(args.Content))
	})
	call.Repeatable = true
	return call
}

type editArgs struct {
	Path       string `json:"path" jsonschema:"Relative to your workspace"`
	OldText    string `json:"old_text" jsonschema:"The text to replace, exactly as the file has it"`
	NewText    string `json:"new_text" jsonschema:"What to put in its place"`
	ReplaceAll bool   `json:"replace_all,omitempty" jsonschema:"Replace it everywhere. Otherwise it must occur once"`
}

func (f *files) edit(c tool.Caller, args editArgs) tool.Call {
	return f.change(c, args.Path, "edited", func() error {
		content, err := f.layout.ReadFile(c.Desk, c.Employee, args.Path, maxFile)
		switch found := bytes.Count(content, []byte(args.OldText)); {
		case err != nil:
			return err
		case f.secrets.In(content): // edits could take it apart, or guess it
			return errors.New("it holds a secret's value")
		case args.OldText == "":
			return errors.New("old_text is empty")
		case found == 0:
			return errors.New("old_text isn't in it; read it again, and copy the text exactly")
		case found > 1 && !args.ReplaceAll:
			return fmt.Errorf("old_text is in it %d times; give more of the text around it, or set replace_all", found)
		case len(content)+found*(len(args.NewText)-len(args.OldText)) > maxFile:
			return fmt.Errorf("it would be larger than %d MiB, which is the limit", maxFile>>20)
		}
		return f.layout.WriteFile(c.Desk, c.Employee, args.Path, bytes.ReplaceAll(content, []byte(args.OldText), []byte(args.NewText)))
	})
}

type deleteArgs struct {
	Path string `json:"path" jsonschema:"Relative to your workspace"`
}

func (f *files) delete(c tool.Caller, args deleteArgs) tool.Call {
	return f.change(c, args.Path, "deleted", func() error { return f.layout.Remove(c.Desk, c.Employee, args.Path) })
}

func (f *files) change(c tool.Caller, path, done string, do func() error) tool.Call {
	return on(path, done, func(context.Context) ([]byte, error) {
		turn := &f.changes[maphash.Comparable(f.seed, c.Desk)%uint64(len(f.changes))]
		turn.Lock()
		defer turn.Unlock()
		return fmt.Appendf(nil, "%s was %s.", f.layout.Shown(c.Desk, path), done), do()
	})
}

// on makes a call whose failure names the path, and what was to be done with it.
func on(path, done string, run func(context.Context) ([]byte, error)) tool.Call {
	return tool.Call{Run: func(ctx context.Context) ([]byte, error) {
		output, err := run(ctx)
		if err != nil {
			return nil, fmt.Errorf("%.200q can't be %s: %w", path, done, err)
		}
		return output, nil
	}}
}
