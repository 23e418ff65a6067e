package fulltext

import (
	"context"
	"strings"

	"github.com/charter-controller/charter/controller/store"
)

// sqlite is the index in FTS5.
type sqlite struct{}

func (sqlite) addNote(tx *store.Tx, seq int64, text string, shelves []string) error {
	var tokens strings.Builder
	for _, shelf := range shelves {
		tokens.WriteString(token(shelf) + " ")
	}
	_, err := tx.Exec(`INSERT INTO note_words (rowid, shelf, text) VALUES ($1, $2, $3)`, seq, tokens.String(), spaced(text))
	return err
}

func (sqlite) notesWith(ctx context.Context, from store.Reader, shelf, term string) ([]int64, error) {
	return store.All(ctx, from, store.Column[int64], `SELECT rowid FROM note_words WHERE note_words MATCH $1`, `shelf:"`+token(shelf)+`" AND text:"`+term+`"`)
}

func (sqlite) addArticle(tx *store.Tx, seq int64, title, body string) error {
	_, err := tx.Exec(`INSERT INTO article_words (rowid, title, body) VALUES ($1, $2, $3)`, seq, spaced(title), spaced(body))
	return err
}

// articles doesn't use the engine's own snippet(), which takes time in the square of an article's matches.
func (sqlite) articles(ctx context.Context, from store.Reader, terms []string, limit int) ([]Hit, error) {
	return store.All(ctx, from, (*Hit).columns, `SELECT rowid, highlight(article_words, 1, $1, $2) FROM article_words
		WHERE article_words MATCH $3 AND rank MATCH 'bm25(5.0, 1.0)' ORDER BY rank LIMIT $4`,
		matchStart, matchEnd, `"`+strings.Join(terms, `" OR "`)+`"`, limit)
}
