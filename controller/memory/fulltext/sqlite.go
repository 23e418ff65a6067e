package fulltext

import (
	"cmp"
	"context"
	"crypto/sha256"
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/charter-controller/charter/controller/store"
)

// token is a shelf's name as one word of digits, which no folding or stemming can merge with another.
func token(shelf string) string {
	sum := sha256.Sum256([]byte(shelf))
	return new(big.Int).SetBytes(sum[:16]).String()
}

// AddNote indexes a note, which only a search of one of the shelves will find.
func AddNote(tx *store.Tx, seq int64, text string, shelves ...string) error {
	var tokens strings.Builder
	for _, shelf := range shelves {
		tokens.WriteString(token(shelf) + " ")
	}
	_, err := tx.Exec(`INSERT INTO note_words (rowid, shelf, text) VALUES ($1, $2, $3)`, seq, tokens.String(), spaced(text))
	return err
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
			found, err := store.All(ctx, from, store.Column[int64], `SELECT rowid FROM note_words WHERE note_words MATCH $1`,
				`shelf:"`+token(shelf)+`" AND text:"`+term+`"`)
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
	_, err := tx.Exec(`INSERT INTO article_words (rowid, title, body) VALUES ($1, $2, $3)`, seq, spaced(title), spaced(body))
	return err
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

// Articles returns the best articles by BM25, with a word of the title worth five of the body.
func (q Query) Articles(ctx context.Context, from store.Reader, limit int) ([]Hit, error) {
	// The engine's own snippet() takes time in the square of an article's matches.
	hits, err := store.All(ctx, from, func(h *Hit) []any { return []any{&h.Seq, &h.Snippet} },
		`SELECT rowid, highlight(article_words, 1, $1, $2) FROM article_words
		WHERE article_words MATCH $3 AND rank MATCH 'bm25(5.0, 1.0)' ORDER BY rank LIMIT $4`,
		matchStart, matchEnd, `"`+strings.Join(q.terms, `" OR "`)+`"`, limit)
	for i := range hits {
		hits[i].Snippet = snippet(hits[i].Snippet)
	}
	return hits, err
}
