// Package kb is the company's knowledge base: its articles, and the tools that
// provide the kb capability where no connection does. Every employee that has
// the capability sees the same articles, whatever its context.
//
// It doesn't say who may read or write; the gate and the service do that.
package kb

import (
	"cmp"
	"context"
	"strings"

	"github.com/charter-controller/charter/controller/memory"
	"github.com/charter-controller/charter/controller/memory/fulltext"
	"github.com/charter-controller/charter/controller/store"
)

// Limits on the knowledge base.
const (
	MaxTitle    = 300       // bytes
	MaxBody     = 256 << 10 // bytes
	MaxArticles = 200_000   // with those that are archived
	Page        = 100       // articles in one listing
)

// Article has a Body when it is read by its id, and a Snippet when a search finds it.
type Article struct {
	ID        string     `json:"id"`
	Title     string     `json:"title"`
	Body      string     `json:"body,omitempty"`
	Snippet   string     `json:"snippet,omitempty"`
	Archived  bool       `json:"archived,omitempty"`
	WrittenAt store.Time `json:"written"`
	WrittenBy string     `json:"-"` // a person or a run
	seq       int64
}

const heading = `seq, id, title, archived, written_by, written_at`

func (a *Article) heading() []any {
	return []any{&a.seq, &a.ID, &a.Title, &a.Archived, &a.WrittenBy, &a.WrittenAt}
}

// Get returns an article, even one that is archived.
func Get(ctx context.Context, from store.Reader, id string) (Article, error) {
	found, err := store.All(ctx, from, func(a *Article) []any { return append(a.heading(), &a.Body) }, `SELECT `+heading+`, body FROM articles WHERE id = $1`, id)
	if err == nil && len(found) == 0 {
		err = memory.Refusef("there is no article %.40q", id)
	}
	return append(found, Article{})[0], err
}

// List returns, by title, the page of articles that follows the one with the id after.
func List(ctx context.Context, from store.Reader, archived bool, after string) (page []Article, err error) {
	var last Article
	if after != "" {
		if last, err = Get(ctx, from, after); err != nil {
			return nil, err
		}
	}
	return store.All(ctx, from, (*Article).heading, `SELECT `+heading+` FROM articles
		WHERE archived = $1 AND (title, id) > ($2, $3) ORDER BY title, id LIMIT $4`, archived, last.Title, last.ID, Page)
}

// Search returns the articles that best match some words. It finds none that is archived.
func Search(ctx context.Context, from store.Reader, words string, limit int) ([]Article, error) {
	query, limit, err := memory.ParseSearch(words, limit)
	if err != nil {
		return nil, err
	}
	hits, err := query.Articles(ctx, from, limit)
	if err != nil {
		return nil, err
	}
	articles := make([]Article, len(hits))
	for i, hit := range hits {
		articles[i].Snippet = hit.Snippet
		if err := from.QueryRowContext(ctx, `SELECT `+heading+` FROM articles WHERE seq = $1`, hit.Seq).Scan(articles[i].heading()...); err != nil {
			return nil, err
		}
	}
	return articles, nil
}

// Draft is a new article, or with an ID a change to one, in which what is empty stays as it is.
type Draft struct{ ID, Title, Body string }

// Check says why a draft can't be published.
func (d Draft) Check() (err error) {
	if d.ID == "" || d.Title != "" {
		err = memory.CheckText("the title", d.Title, MaxTitle)
	}
	if d.ID == "" || d.Body != "" {
		err = cmp.Or(err, memory.CheckText("the body", d.Body, MaxBody))
	}
	return err
}

// Publish stores a draft, and returns the article without its body. An archived article comes back into use.
func Publish(tx *store.Tx, d Draft, by string) (a Article, err error) {
	if err := d.Check(); err != nil {
		return a, err
	}
	if d.ID != "" {
		a, err = Get(context.Background(), tx, d.ID)
	} else {
		a, err = blank(tx)
	}
	if err != nil {
		return a, err
	}
	a.Title, a.Body, a.Archived = cmp.Or(strings.TrimSpace(d.Title), a.Title), cmp.Or(d.Body, a.Body), false
	return save(tx, a, by)
}

func blank(tx *store.Tx) (Article, error) {
	a := Article{ID: store.NewID("kb")}
	err := tx.QueryRowContext(context.Background(), `INSERT INTO articles (id, title, body, archived, written_by, written_at)
		VALUES ($1, '', '', $2, '', 0) RETURNING seq`, a.ID, false).Scan(&a.seq)
	if a.seq > MaxArticles { // none is ever deleted, so this counts them
		err = memory.Refusef("the knowledge base is full, at %d articles; rewrite one that is archived", MaxArticles)
	}
	return a, err
}

// Archive takes an article out of searches and listings, and keeps it.
func Archive(tx *store.Tx, id, by string) (Article, error) {
	a, err := Get(context.Background(), tx, id)
	if err != nil {
		return a, err
	}
	a.Archived = true
	return save(tx, a, by)
}

func save(tx *store.Tx, a Article, by string) (Article, error) {
	a.WrittenBy, a.WrittenAt = by, store.Now()
	_, err := tx.Exec(`UPDATE articles SET title = $2, body = $3, archived = $4, written_by = $5, written_at = $6 WHERE seq = $1`,
		a.seq, a.Title, a.Body, a.Archived, a.WrittenBy, a.WrittenAt)
	if err == nil {
		err = index(tx, a)
	}
	a.Body = ""
	return a, err
}

func index(tx *store.Tx, a Article) error {
	if err := fulltext.DropArticle(tx, a.seq); err != nil || a.Archived {
		return err
	}
	return fulltext.AddArticle(tx, a.seq, a.Title, a.Body)
}
