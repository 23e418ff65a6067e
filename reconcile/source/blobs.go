package source

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/charter-controller/charter/schema"
)

// A Blob is one version of a file, whatever it was called.
type Blob struct {
	Hash    schema.Hash
	Data    []byte // nil past schema.MaxFileSize, so that no old commit can make Blobs fail for good
	Removed bool
}

// Blobs returns, in order of hash, every version of every file directly under
// folder in the commits that are in the history of tip and not of since, side
// branches included. since may be "".
//
// A version is Removed if one of those commits lacks it under any name while a
// parent has it. It is returned even if only that parent ever had it.
func (o *Objects) Blobs(ctx context.Context, folder, tip, since string) ([]Blob, error) {
	commits, _, err := o.diverge(tip, since)
	if err != nil {
		return nil, err
	}
	survey := folderSurvey{
		objects:  o,
		path:     strings.FieldsFunc(folder, func(r rune) bool { return r == '/' }),
		located:  map[schema.Hash]schema.Hash{},
		compared: map[[2]schema.Hash]bool{},
		removed:  map[schema.Hash]bool{},
	}
	for _, commit := range commits {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := survey.visit(commit); err != nil {
			return nil, err
		}
	}
	blobs := make([]Blob, 0, len(survey.removed))
	for hash, removed := range survey.removed {
		data, err := tree{objects: o}.Read(hash, schema.MaxFileSize)
		if err != nil && !errors.Is(err, schema.ErrTooLarge) {
			return nil, err
		}
		blobs = append(blobs, Blob{hash, data, removed})
	}
	slices.SortFunc(blobs, func(a, b Blob) int { return bytes.Compare(a.Hash[:], b.Hash[:]) })
	return blobs, nil
}

// A folderSurvey follows one folder through history.
type folderSurvey struct {
	objects  *Objects
	path     []string
	located  map[schema.Hash]schema.Hash // a commit's root → the folder in it, or zero
	compared map[[2]schema.Hash]bool
	removed  map[schema.Hash]bool // has a key for every version seen
}

func (s *folderSurvey) visit(commit *node) error {
	after, err := s.locate(commit.root)
	if err != nil {
		return err
	}
	if len(commit.parents) == 0 {
		return s.compare(schema.Hash{}, after)
	}
	for _, hash := range commit.parents {
		parent, err := s.objects.node(hash)
		if err != nil {
			return err
		}
		before, err := s.locate(parent.root)
		if err != nil {
			return err
		}
		if err := s.compare(before, after); err != nil {
			return err
		}
	}
	return nil
}

func (s *folderSurvey) locate(root schema.Hash) (schema.Hash, error) {
	if folder, known := s.located[root]; known {
		return folder, nil
	}
	folder := root
	for _, name := range s.path {
		entries, err := s.objects.folder(folder)
		if err != nil {
			return schema.Hash{}, err
		}
		inner, _ := findEntry(entries, schema.Entry{Name: name, Kind: schema.EntryFolder})
		folder = inner.Hash
	}
	s.located[root] = folder
	return folder, nil
}

func (s *folderSurvey) compare(before, after schema.Hash) error {
	if s.compared[[2]schema.Hash{before, after}] {
		return nil
	}
	s.compared[[2]schema.Hash{before, after}] = true
	kept, err := s.files(after)
	if err != nil {
		return err
	}
	for hash := range kept {
		if _, seen := s.removed[hash]; !seen {
			s.removed[hash] = false
		}
	}
	if before == after {
		return nil
	}
	held, err := s.files(before)
	for hash := range held {
		if !kept[hash] {
			s.removed[hash] = true
		}
	}
	return err
}

func (s *folderSurvey) files(folder schema.Hash) (map[schema.Hash]bool, error) {
	entries, err := s.objects.folder(folder)
	files := make(map[schema.Hash]bool, len(entries))
	for _, entry := range entries {
		if entry.Kind == schema.EntryFile {
			files[entry.Hash] = true
		}
	}
	return files, err
}
