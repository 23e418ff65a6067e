package source

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
)

// A Side is one of the two versions of a merge. The zero Side is neither.
type Side string

// The sides of a merge.
const (
	Ours   Side = "ours"
	Theirs Side = "theirs"
)

// MergeText joins two edits of base line by line. Where both changed the same
// lines, prefer settles it; without one, or if a version isn't text, clean is false.
func MergeText(ctx context.Context, base, ours, theirs []byte, prefer Side) (merged []byte, clean bool, err error) {
	dir, err := os.MkdirTemp("", "charter-merge-")
	if err != nil {
		return nil, false, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	for name, content := range map[string][]byte{"base": base, "ours": ours, "theirs": theirs} {
		if bytes.IndexByte(content, 0) >= 0 {
			return nil, false, nil
		} else if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			return nil, false, err
		}
	}
	args := []string{"merge-file", "--quiet"}
	if prefer != "" {
		args = append(args, "--"+string(prefer))
	}
	_, err = isolatedGit(dir).run(ctx, append(args, "ours", "base", "theirs")...)
	if conflicts := exitStatus(err); conflicts > 0 && conflicts <= 127 {
		return nil, false, nil
	} else if err != nil {
		return nil, false, err
	}
	merged, err = os.ReadFile(filepath.Join(dir, "ours"))
	return merged, err == nil, err
}
