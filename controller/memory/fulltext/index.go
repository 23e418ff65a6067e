package fulltext

import (
	"cmp"
	"context"
	"crypto/sha256"
	"maps"
	"math"
	"math/big"
	"slices"

	"github.com/charter-controller/charter/controller/store"
)

// engine is the part of the index that each database has its own way to do.
type engine interface {
	addNote(tx *store.Tx, seq int64, text string, shelves []string) error
	notesWith(ctx context.Context, from store.Reader, shelf, term string) ([]int64, error)
	addArticle(tx *store.Tx, seq int64, title, body string) error
	// articles gives each hit its whole body, with the matches marked.
	articles(ctx context.Context, from store.Reader, terms []string, limit int) ([]Hit, error)
}

func engineOf(from store.Reader) engine {
	if from.IsPostgres() {
		return postgres{}
	}
	return sqlite{}
}

// token is a shelf's name as one word of digits, which no folding or stemming can merge with another.
func token(shelf string) string {
	sum := sha256.Sum256([]byte(shelf))
	return new(big.Int).SetBytes(sum[:16]).String()
}

// AddNote indexes a note, which only a search of one of the shelves will find.
func AddNote(tx *store.Tx, seq int64, text string, shelves ...string) error {
	return engineOf(tx).addNote(tx, seq, text, shelves)
}

// DropNote takes a note out of the index.
func DropNote(tx *store.Tx, seq int64) error {
	_, err := tx.Exec(`DELETE FROM note_words WHERE rowid = $1`, seq)
	return err
}

// Notes returns the best notes on some shelves: those with more of the terms, and
// with rarer ones, and then the newer. It doesn't use the engine's rank, which is
// worked out from the whole index and so would tell of other shelves.
func (q Query) Notes(ctx context.Context, from store.Reader, shelves []string, limit int) ([]int64, error) {
	scores := map[int64]float64{}
	for _, term := range q.terms {
		var holders []int64
		for _, shelf := range shelves {
			found, err := engineOf(from).notesWith(ctx, from, shelf, term)
			if err != nil {
				return nil, err
			}
			holders = append(holders, found...)
		}
		weight := 1 / math.Log(float64(2+len(holders)))
		for _, seq := range holders {
			scores[seq] += weight
		}
	}
	best := slices.SortedFunc(maps.Keys(scores), func(a, b int64) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(b, a)) })
	return best[:min(limit, len(best))], nil
}

// AddArticle indexes an article.
func AddArticle(tx *store.Tx, seq int64, title, body string) error {
	return engineOf(tx).addArticle(tx, seq, title, body)
}

// DropArticle takes an article out of the index, if it is in it.
func DropArticle(tx *store.Tx, seq int64) error {
	_, err := tx.Exec(`DELETE FROM article_words WHERE rowid = $1`, seq)
	return err
}

// Hit is an article that a search found.
type Hit struct {
	Seq     int64
	Snippet string
}

func (h *Hit) columns() []any { return []any{&h.Seq, &h.Snippet} }

// Articles returns the best articles, with a word of the title worth five of the body.
func (q Query) Articles(ctx context.Context, from store.Reader, limit int) ([]Hit, error) {
	hits, err := engineOf(from).articles(ctx, from, q.terms, limit)
	for i := range hits {
		hits[i].Snippet = snippet(hits[i].Snippet)
	}
	return hits, err
}
