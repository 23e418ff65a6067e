package fulltext

import (
	"context"
	"strings"
	"unicode"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"github.com/charter-controller/charter/controller/store"
)

// postgres is the index in a tsvector.
type postgres struct{}

// bare leaves only words, without the accents of Latin letters. PostgreSQL's parser
// would otherwise take a path or an address for one word, and tell é from e.
func bare(text string) string {
	accent := runes.Predicate(func(r rune) bool { return r >= 0x300 && r <= 0x36f })
	plain, _, _ := transform.String(transform.Chain(norm.NFD, runes.Remove(accent), norm.NFC), spaced(text)) // none of them fails
	return strings.ToLower(strings.Join(strings.FieldsFunc(plain, func(r rune) bool { return !inWord(r) || unicode.IsSpace(r) }), " "))
}

// A shelf is a lexeme that no word can become, since it has a sign in it.
func lexeme(shelf string) string { return "#" + token(shelf) }

func (postgres) addNote(tx *store.Tx, seq int64, text string, shelves []string) error {
	var lexemes []string
	for _, shelf := range shelves {
		lexemes = append(lexemes, lexeme(shelf))
	}
	_, err := tx.Exec(`INSERT INTO note_words (rowid, words) VALUES ($1, to_tsvector('words', $2) || $3::tsvector)`, seq, bare(text), strings.Join(lexemes, " "))
	return err
}

func (postgres) notesWith(ctx context.Context, from store.Reader, shelf, term string) ([]int64, error) {
	return store.All(ctx, from, store.Column[int64], `SELECT rowid FROM note_words
		WHERE numnode(phraseto_tsquery('words', $2)) > 0 AND words @@ ($1::tsquery && phraseto_tsquery('words', $2))`, lexeme(shelf), bare(term))
}

func (postgres) addArticle(tx *store.Tx, seq int64, title, body string) error {
	_, err := tx.Exec(`INSERT INTO article_words (rowid, body, words) VALUES ($1, $2, setweight(to_tsvector('words', $3), 'A') || setweight(to_tsvector('words', $4), 'C'))`,
		seq, spaced(body), bare(title), bare(body))
	return err
}

func (postgres) articles(ctx context.Context, from store.Reader, terms []string, limit int) ([]Hit, error) {
	phrases := make([]string, len(terms))
	for i, term := range terms {
		phrases[i] = `"` + bare(term) + `"`
	}
	return store.All(ctx, from, (*Hit).columns, `SELECT rowid, ts_headline('words', body, query, $1) FROM (
		SELECT rowid, body, query, ts_rank(words, query, 1) AS rank FROM article_words, websearch_to_tsquery('words', $2) AS query
		WHERE words @@ query ORDER BY rank DESC, rowid LIMIT $3) AS best ORDER BY rank DESC, rowid`,
		"HighlightAll=true, StartSel="+matchStart+", StopSel="+matchEnd, strings.Join(phrases, " or "), limit)
}
