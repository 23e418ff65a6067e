package conversation

import (
	"context"
	"slices"
	"time"

	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/workspace"
)

// Post is one message in a team's room.
type Post struct {
	Team    string `json:"-"`
	Context string `json:"-"`
	// Isolated is true of an isolated employee's post, which employees read only in its context.
	Isolated bool       `json:"-"`
	Author   string     `json:"from"`
	Text     string     `json:"text"`
	At       store.Time `json:"at"`
}

const postColumns = `team, context, isolated, author, text, at`

func (p *Post) columns() []any {
	return []any{&p.Team, &p.Context, &p.Isolated, &p.Author, &p.Text, &p.At}
}

// AddPost stores a post.
func AddPost(tx *store.Tx, p Post) error {
	p.At = store.Now()
	_, err := tx.Exec(`INSERT INTO team_posts (`+postColumns+`) VALUES ($1, $2, $3, $4, $5, $6)`, p.columns()...)
	return err
}

func findPosts(ctx context.Context, from store.Reader, condition string, args ...any) ([]Post, error) {
	posts, err := store.All(ctx, from, (*Post).columns, `SELECT `+postColumns+` FROM team_posts WHERE team = $1 `+condition+` ORDER BY seq DESC LIMIT $2`, args...)
	slices.Reverse(posts)
	return posts, err
}

// Posts returns a team's last posts as people see them, the oldest first.
func Posts(ctx context.Context, from store.Reader, team string, limit int) ([]Post, error) {
	return findPosts(ctx, from, ``, team, limit)
}

// PostsFor returns those that an employee may read while it works in a context.
func PostsFor(ctx context.Context, from store.Reader, team string, reader workspace.Desk, within string, limit int) ([]Post, error) {
	return findPosts(ctx, from, `AND (context = $3 OR $4 = '' AND isolated = 0)`, team, limit, within, reader.Context)
}

// DropPostsBefore forgets old posts.
func DropPostsBefore(tx *store.Tx, cutoff time.Time) error {
	_, err := tx.Exec(`DELETE FROM team_posts WHERE at < $1`, store.Time{Time: cutoff})
	return err
}
