package api

import (
	"net/http"

	"github.com/charter-controller/charter/controller/client"
)

func (a *API) mountMemory(mux *http.ServeMux) {
	s := a.Service
	mux.Handle("GET /api/v1/memories/holders", query(a, func(c call) ([]client.MemoryHolder, error) { return s.MemoryHolders(c.ctx, c.who) }))
	mux.Handle("GET /api/v1/memories", query(a, func(c call) ([]client.Memory, error) {
		before, err := c.number("before", 0)
		if err != nil {
			return nil, err
		}
		return s.Memories(c.ctx, c.who, c.shelf(), int64(before))
	}))
	mux.Handle("GET /api/v1/memories/search", query(a, func(c call) ([]client.Memory, error) {
		return s.SearchMemories(c.ctx, c.who, c.shelf(), c.FormValue("words"))
	}))
	mux.Handle("POST /api/v1/memories", command(a, s.WriteMemory))
	mux.Handle("POST /api/v1/memories/{id}/delete", query(a, func(c call) (client.Memory, error) { return s.DeleteMemory(c.ctx, c.who, c.PathValue("id")) }))

	mux.Handle("GET /api/v1/articles", query(a, func(c call) ([]client.Article, error) {
		return s.Articles(c.ctx, c.FormValue("archived") == "true", c.FormValue("after"))
	}))
	mux.Handle("GET /api/v1/articles/search", query(a, func(c call) ([]client.Article, error) {
		limit, err := c.number("limit", 0)
		if err != nil {
			return nil, err
		}
		return s.SearchArticles(c.ctx, c.FormValue("words"), limit)
	}))
	mux.Handle("GET /api/v1/articles/{id}", query(a, func(c call) (client.Article, error) { return s.Article(c.ctx, c.PathValue("id")) }))
	mux.Handle("POST /api/v1/articles", command(a, s.PublishArticle))
	mux.Handle("POST /api/v1/articles/{id}/archive", query(a, func(c call) (client.Article, error) { return s.ArchiveArticle(c.ctx, c.who, c.PathValue("id")) }))
}

func (c call) shelf() client.Shelf {
	return client.Shelf{Person: c.FormValue("person"), Employee: c.FormValue("employee"), Context: c.FormValue("context")}
}
