package source

import (
	"bytes"
	"context"
	"fmt"
	"strings"
)

// Pack returns the objects that a commit needs, less those of some earlier ones.
func (r *Repo) Pack(ctx context.Context, commit string, without ...string) ([]byte, error) {
	revisions := commit + "\n"
	for _, earlier := range without {
		revisions += "^" + earlier + "\n"
	}
	cmd := r.git.command(ctx, "pack-objects", "--quiet", "--revs", "--stdout")
	var said lastBytes
	var pack bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(revisions), &pack, &said
	if err := cmd.Run(); err != nil {
		return nil, fmt.Errorf("pack %s: %w: %s", commit, err, said)
	}
	return pack.Bytes(), nil
}

// AddPack stores what Pack gave in another copy of the repository, and keeps its commit.
func (r *Repo) AddPack(ctx context.Context, commit string, pack []byte) error {
	err := r.transfer(ctx, func(ctx context.Context) error {
		_, err := r.git.feed(ctx, string(pack), "index-pack", "--stdin")
		return err
	})
	if err != nil {
		return err
	}
	return r.Keep(commit)
}
