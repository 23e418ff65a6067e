package source

import (
	"cmp"
	"context"
	"strings"

	"github.com/charter-controller/charter/schema"
)

// Maintain folds the small packs that pushes and fetches leave into a few large
// ones, and drops the hidden refs that later ones cover. It deletes no object,
// and is safe beside readers and pushes.
func (r *Repo) Maintain(ctx context.Context) error {
	release, err := r.turns.take(ctx, upkeep)
	if err != nil {
		return err
	}
	defer release()
	// Each pack ends up at least twice the size of the next, so the work follows
	// what is new rather than the whole history.
	_, err = r.git.run(ctx, "repack", "--geometric=2", "-d", "-n", "--quiet", "--no-write-bitmap-index")
	if err := cmp.Or(err, r.removeLeftovers("objects", isGitTemporary), r.disk.scanPacks()); err != nil {
		return err
	}
	defer r.trimGraph()
	return r.thinKeptRefs(ctx)
}

// recentGenerations is how much of the history's shape stays in memory. The rest is read again if a walk reaches it.
const recentGenerations = 1000

func (r *Repo) trimGraph() {
	newest := 0
	for _, n := range r.graph.Range {
		newest = max(newest, n.(*node).generation)
	}
	for hash, n := range r.graph.Range {
		if n.(*node).generation < newest-recentGenerations {
			r.graph.Delete(hash)
		}
	}
}

// thinKeptRefs deletes each kept ref whose commit is in the history of another.
func (r *Repo) thinKeptRefs(ctx context.Context) error {
	kept, err := r.refs(keptRefs)
	if err != nil {
		return err
	}
	var pending []schema.Hash
	for _, commit := range kept {
		hash, err := parseHash(commit)
		if err != nil {
			return err
		}
		pending = append(pending, hash)
	}
	var deletions strings.Builder
	covered := map[schema.Hash]bool{}
	for i := 0; i < len(pending); i++ {
		n, err := r.node(pending[i])
		if err != nil {
			return err
		}
		for _, parent := range n.parents {
			if covered[parent] {
				continue
			}
			covered[parent] = true
			if kept[parent.String()] == "" {
				pending = append(pending, parent)
			} else {
				deletions.WriteString("delete " + keptRefs + parent.String() + "\n")
			}
		}
	}
	if deletions.Len() == 0 {
		return nil
	}
	r.updating.Lock()
	defer r.updating.Unlock()
	// If it were killed, git would leave its locks behind.
	_, err = r.git.feed(context.WithoutCancel(ctx), deletions.String(), "update-ref", "--stdin")
	return err
}
