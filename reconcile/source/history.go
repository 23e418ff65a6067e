package source

import (
	"bytes"
	"container/heap"
	"errors"
	"math"
	"sync"

	"github.com/charter-controller/charter/schema"
)

// ErrUnrelated means that two commits have no history in common.
var ErrUnrelated = errors.New("the commits have no history in common")

// IsAncestor reports whether ancestor is descendant or is in its history.
func (o *Objects) IsAncestor(ancestor, descendant string) (bool, error) {
	merged, err := o.Merged(descendant, ancestor)
	return merged[ancestor], err
}

// Merged says which of some commits are tip or are in its history. One walk
// serves them all, and it goes no further back than the oldest of them.
func (o *Objects) Merged(tip string, commits ...string) (map[string]bool, error) {
	var nodes []*node
	oldest := math.MaxInt
	for _, name := range append([]string{tip}, commits...) {
		hash, err := parseHash(name)
		if err != nil {
			return nil, err
		}
		n, err := o.node(hash)
		if err != nil {
			return nil, err
		}
		nodes, oldest = append(nodes, n), min(oldest, n.generation)
	}
	reached := map[schema.Hash]bool{nodes[0].hash: true}
	for pending := []schema.Hash{nodes[0].hash}; len(pending) > 0; {
		n, err := o.node(pending[0])
		if err != nil {
			return nil, err
		}
		pending = pending[1:]
		for _, parent := range n.parents {
			if n.generation > oldest && !reached[parent] {
				reached[parent], pending = true, append(pending, parent)
			}
		}
	}
	merged := map[string]bool{}
	for i, name := range commits {
		merged[name] = reached[nodes[i+1].hash]
	}
	return merged, nil
}

// MergeBase returns the latest commit in the history of both, or [ErrUnrelated].
func (o *Objects) MergeBase(a, b string) (string, error) {
	_, base, err := o.diverge(a, b)
	if err != nil {
		return "", err
	}
	if base == nil {
		return "", ErrUnrelated
	}
	return base.hash.String(), nil
}

// A node is a commit's place in history. Walks are ordered by generation and
// never by date, because whoever writes a commit chooses its date.
type node struct {
	hash, root schema.Hash
	parents    []schema.Hash
	generation int // greater than every parent's
}

// graphFor keeps quarantined commits out of the graph that outlives a push.
func (o *Objects) graphFor(hash schema.Hash) *sync.Map {
	if staged := o.staged.Load(); staged != nil && staged.objects[hash].data != nil {
		return &staged.graph
	}
	return &o.graph
}

// node reads the history behind a commit the first time that it is needed.
func (o *Objects) node(hash schema.Hash) (*node, error) {
	type visit struct {
		*node
		done int // parents
	}
	var path []visit
	open := map[schema.Hash]bool{}
	for {
		if known, found := o.graphFor(hash).Load(hash); !found {
			c, err := o.commit(hash)
			if err != nil {
				return nil, err
			}
			if open[hash] {
				return nil, errors.New("the repository is damaged: a commit is its own ancestor")
			}
			open[hash] = true
			path = append(path, visit{node: &node{hash: hash, root: c.root, parents: c.parents}})
		} else if len(path) == 0 {
			return known.(*node), nil
		} else {
			child := &path[len(path)-1]
			child.generation = max(child.generation, known.(*node).generation+1)
			child.done++
		}
		if last := path[len(path)-1]; last.done < len(last.parents) {
			hash = last.parents[last.done]
		} else {
			hash, path = last.hash, path[:len(path)-1]
			delete(open, hash)
			o.graphFor(hash).Store(hash, last.node)
		}
	}
}

// diverge returns the commits in the history of a but not of b, and the latest
// one in both, if any. It visits only commits since the two parted. b may be "".
func (o *Objects) diverge(a, b string) (onlyA []*node, base *node, err error) {
	const fromA, fromB, fromBoth = 1, 2, 3
	var queue frontier
	sides := map[schema.Hash]int{}
	unsettled := 0 // queued commits that only one side has reached
	reach := func(hash schema.Hash, side int) error {
		before := sides[hash]
		sides[hash] |= side
		if before != 0 {
			if before != fromBoth && before|side == fromBoth {
				unsettled--
			}
			return nil
		}
		n, err := o.node(hash)
		if err != nil {
			return err
		}
		if heap.Push(&queue, n); side != fromBoth {
			unsettled++
		}
		return nil
	}
	for i, name := range []string{a, b} {
		if i == 1 && name == "" {
			break
		}
		hash, err := parseHash(name)
		if err != nil {
			return nil, nil, err
		}
		if err := reach(hash, fromA+i); err != nil {
			return nil, nil, err
		}
	}
	// Every child leaves the queue before its parent, so a commit's side is final
	// by the time it leaves.
	for len(queue) > 0 && (unsettled > 0 || base == nil) {
		n := heap.Pop(&queue).(*node)
		switch sides[n.hash] {
		case fromA:
			onlyA = append(onlyA, n)
			unsettled--
		case fromB:
			unsettled--
		case fromBoth:
			if base == nil {
				base = n
			}
		}
		for _, parent := range n.parents {
			if err := reach(parent, sides[n.hash]); err != nil {
				return nil, nil, err
			}
		}
	}
	return onlyA, base, nil
}

// A frontier is a heap that gives the latest generation first.
type frontier []*node

func (f frontier) Len() int      { return len(f) }
func (f frontier) Swap(i, j int) { f[i], f[j] = f[j], f[i] }
func (f *frontier) Push(n any)   { *f = append(*f, n.(*node)) }

func (f frontier) Less(i, j int) bool {
	if f[i].generation != f[j].generation {
		return f[i].generation > f[j].generation
	}
	return bytes.Compare(f[i].hash[:], f[j].hash[:]) < 0
}

func (f *frontier) Pop() any {
	last := (*f)[len(*f)-1]
	*f = (*f)[:len(*f)-1]
	return last
}
