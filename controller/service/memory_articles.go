package service

import (
	"context"

	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/journal"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/tool/kb"
	"github.com/charter-controller/charter/schema"
)

const (
	eventPublished journal.Event = "published"
	eventArchived  journal.Event = "archived"
)

// Articles returns the page of the knowledge base that follows the article after.
func (s *Service) Articles(ctx context.Context, archived bool, after string) ([]client.Article, error) {
	page, err := kb.List(ctx, s.DB, archived, after)
	return each(page, wireArticle), asInvalid(err)
}

// SearchArticles returns the best matches for some words.
func (s *Service) SearchArticles(ctx context.Context, words string, limit int) ([]client.Article, error) {
	found, err := kb.Search(ctx, s.DB, words, limit)
	return each(found, wireArticle), asInvalid(err)
}

// Article returns one with its body.
func (s *Service) Article(ctx context.Context, id string) (client.Article, error) {
	a, err := kb.Get(ctx, s.DB, id)
	return wireArticle(a), asInvalid(err)
}

// PublishArticle adds or changes an article.
func (s *Service) PublishArticle(ctx context.Context, who auth.Identity, request client.ArticleRequest) (client.Article, error) {
	if err := s.refuseSecrets(request.Title, request.Body); err != nil {
		return client.Article{}, err
	}
	operation := kb.OperationUpdate
	if request.ID == "" {
		operation = kb.OperationCreate
	}
	return s.changeArticle(ctx, who, operation, eventPublished, func(tx *store.Tx) (kb.Article, error) { return kb.Publish(tx, kb.Draft(request), who.Person) })
}

// ArchiveArticle takes an article out of use.
func (s *Service) ArchiveArticle(ctx context.Context, who auth.Identity, id string) (client.Article, error) {
	return s.changeArticle(ctx, who, kb.OperationArchive, eventArchived, func(tx *store.Tx) (kb.Article, error) { return kb.Archive(tx, id, who.Person) })
}

// changeArticle is for those who could approve the same change if an employee asked to make it.
func (s *Service) changeArticle(ctx context.Context, who auth.Identity, operation string, event journal.Event, change func(*store.Tx) (kb.Article, error)) (client.Article, error) {
	role := schema.RoleApprover
	if s.Reconciler.Current().Live.Company.Catalog.Lookup(operation).Mark == schema.MarkCritical {
		role = schema.RoleOwner
	}
	if err := require(who, role, "change the knowledge base"); err != nil {
		return client.Article{}, err
	}
	var a kb.Article
	err := s.DB.Update(ctx, func(tx *store.Tx) (err error) {
		if a, err = change(tx); err != nil {
			return err
		}
		return s.recordChange(tx, who, journal.Entry{Event: event, Detail: a.ID + " " + a.Title})
	})
	return wireArticle(a), asInvalid(err)
}

func wireArticle(a kb.Article) client.Article {
	return client.Article{ID: a.ID, Title: a.Title, Body: a.Body, Snippet: a.Snippet, Archived: a.Archived, WrittenBy: a.WrittenBy, WrittenAt: a.WrittenAt.Time}
}
