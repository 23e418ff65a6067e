package schema

import (
	"encoding/hex"
	"errors"
)

// Limits on a company repository. Each is far above real use, and a tree past
// one is refused before it costs time or memory.
const (
	MaxFiles    = 200_000 // files and folders in the repository
	MaxDepth    = 32      // folders inside folders, and values inside values
	MaxFileSize = 1 << 20 // bytes in a file that Charter parses
)

// Limits within one file.
const (
	maxNameLength = 200  // of an operation or an event
	maxWorkflows  = 200  // of one employee
	maxInputs     = 500  // of one employee or workflow, and values under `configure`
	maxEntries    = 2000 // in a list of operations, skills or plugins
)

// ErrTooLarge is what Tree.Read returns for a file past the caller's limit.
var ErrTooLarge = errors.New("the file is too large")

// Hash is the git object id of a file or a folder. Equal hashes mean equal
// content, which is what lets a load reuse the work of an earlier one.
type Hash [20]byte

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// EntryKind says what a name in a folder stands for.
type EntryKind uint8

const (
	EntryFile EntryKind = iota
	EntryFolder
	EntrySymlink
	EntrySubmodule
)

// Entry is one name in a folder.
type Entry struct {
	Name string
	Kind EntryKind
	Hash Hash
}

// Tree is an unchanging set of files: a commit, or a snapshot of a work tree.
// It is safe for concurrent use.
type Tree interface {
	Root() Hash
	// List returns a folder's entries in git's order.
	List(folder Hash) ([]Entry, error)
	// Read returns a file's bytes, or ErrTooLarge if there are more than limit.
	Read(file Hash, limit int64) ([]byte, error)
}
