package client

import (
	"context"
	"net/url"
	"strconv"
	"time"
)

// Shelf names a person's preferences, an employee's own memory, or its memory
// of one context. With no one named, it is the caller's preferences.
type Shelf struct {
	Person   string `json:"person,omitempty"`
	Employee string `json:"employee,omitempty"`
	Context  string `json:"context,omitempty"`
}

// Memory is one thing that an employee remembers, or that a person prefers.
type Memory struct {
	ID    string `json:"id"`
	Layer string `json:"layer"`
	Shelf
	Text      string    `json:"text"`
	WrittenBy string    `json:"written_by"` // a person or a run
	WrittenAt time.Time `json:"written_at"`
	Seq       int64     `json:"seq"` // to page by
}

// MemoryHolder is an employee or a person that has memories.
type MemoryHolder struct {
	Person   string `json:"person,omitempty"`
	Employee string `json:"employee,omitempty"`
	Notes    int    `json:"memories"`
	Contexts int    `json:"contexts"`
}

// MemoryRequest adds a memory to a shelf, or corrects the one with an ID.
type MemoryRequest struct {
	ID string `json:"id,omitempty"`
	Shelf
	Text string `json:"text"`
}

// Article is an entry of the knowledge base. It has a Body when it is read by its id, and a Snippet when a search finds it.
type Article struct {
	ID        string    `json:"id"`
	Title     string    `json:"title"`
	Body      string    `json:"body,omitempty"`
	Snippet   string    `json:"snippet,omitempty"`
	Archived  bool      `json:"archived"`
	WrittenBy string    `json:"written_by"` // a person or a run
	WrittenAt time.Time `json:"written_at"`
}

// ArticleRequest adds an article, or with an ID changes one, in which what is empty stays as it is.
type ArticleRequest struct {
	ID    string `json:"id,omitempty"`
	Title string `json:"title,omitempty"`
	Body  string `json:"body,omitempty"`
}

func (s Shelf) with(key, value string) url.Values {
	return url.Values{"person": {s.Person}, "employee": {s.Employee}, "context": {s.Context}, key: {value}}
}

// MemoryHolders says who has memories, and how many.
func (c *Client) MemoryHolders(ctx context.Context) ([]MemoryHolder, error) {
	return get[[]MemoryHolder](ctx, c, "/memories/holders", nil)
}

// Memories returns a shelf's, the newest first. With an employee and no context, it returns all of that employee's.
func (c *Client) Memories(ctx context.Context, shelf Shelf) ([]Memory, error) {
	return allPages(func(last Memory) ([]Memory, error) {
		return get[[]Memory](ctx, c, "/memories", shelf.with("before", strconv.FormatInt(last.Seq, 10)))
	})
}

// SearchMemories returns the best of those that Memories would.
func (c *Client) SearchMemories(ctx context.Context, shelf Shelf, words string) ([]Memory, error) {
	return get[[]Memory](ctx, c, "/memories/search", shelf.with("words", words))
}

// WriteMemory adds or corrects a memory.
func (c *Client) WriteMemory(ctx context.Context, request MemoryRequest) (Memory, error) {
	return post[Memory](ctx, c, "/memories", request)
}

// DeleteMemory returns the memory that it deleted.
func (c *Client) DeleteMemory(ctx context.Context, id string) (Memory, error) {
	return post[Memory](ctx, c, "/memories/"+url.PathEscape(id)+"/delete", nothing{})
}

// Articles lists, by title, those in use or those that are archived.
func (c *Client) Articles(ctx context.Context, archived bool) ([]Article, error) {
	return allPages(func(last Article) ([]Article, error) {
		return get[[]Article](ctx, c, "/articles", url.Values{"archived": {strconv.FormatBool(archived)}, "after": {last.ID}})
	})
}

// SearchArticles returns what an employee's search would.
func (c *Client) SearchArticles(ctx context.Context, words string, limit int) ([]Article, error) {
	return get[[]Article](ctx, c, "/articles/search", url.Values{"words": {words}, "limit": {strconv.Itoa(limit)}})
}

// Article returns one with its body.
func (c *Client) Article(ctx context.Context, id string) (Article, error) {
	return get[Article](ctx, c, "/articles/"+url.PathEscape(id), nil)
}

// PublishArticle adds or changes an article.
func (c *Client) PublishArticle(ctx context.Context, request ArticleRequest) (Article, error) {
	return post[Article](ctx, c, "/articles", request)
}

// ArchiveArticle takes an article out of use.
func (c *Client) ArchiveArticle(ctx context.Context, id string) (Article, error) {
	return post[Article](ctx, c, "/articles/"+url.PathEscape(id)+"/archive", nothing{})
}
