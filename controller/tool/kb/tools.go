package kb

import (
	"context"

	"github.com/charter-controller/charter/controller/memory"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/tool"
)

// The operations that change the knowledge base.
const (
	OperationCreate  = "kb.article.create"
	OperationUpdate  = "kb.article.update"
	OperationArchive = "kb.article.archive"
)

type searchArgs struct {
	Query string `json:"query" jsonschema:"Words to look for, in the language of the articles."`
	Limit int    `json:"limit,omitempty" jsonschema:"How many to return: 10 unless given, and at most 50."`
}

type listArgs struct {
	After string `json:"after,omitempty" jsonschema:"The value of next in the page before."`
}

type idArgs struct {
	ID string `json:"id" jsonschema:"The id of the article."`
}

type createArgs struct {
	Title string `json:"title"`
	Body  string `json:"body" jsonschema:"The whole text, as Markdown."`
}

type updateArgs struct {
	ID    string `json:"id" jsonschema:"The id of the article."`
	Title string `json:"title,omitempty" jsonschema:"A new title."`
	Body  string `json:"body,omitempty" jsonschema:"A new text, which replaces all of the old."`
}

type listing struct {
	Articles []Article `json:"articles"`
	Next     string    `json:"next,omitempty"`
}

// Tools returns a tool for each of schema.BuiltIn.
func Tools(db *store.DB) []tool.Tool {
	return []tool.Tool{
		tool.New("kb_article_search", "kb.article.search", "Search the company's knowledge base. Returns the best articles, each with a passage.",
			func(_ tool.Caller, args searchArgs) tool.Call {
				return tool.Call{Run: func(ctx context.Context) ([]byte, error) {
					found, err := Search(ctx, db, args.Query, args.Limit)
					return tool.Output(listing{Articles: found}, err)
				}}
			}),
		tool.New("kb_article_get", "kb.article.get", "Read an article of the knowledge base.",
			func(_ tool.Caller, args idArgs) tool.Call {
				return tool.Call{Run: func(ctx context.Context) ([]byte, error) { return tool.Output(Get(ctx, db, args.ID)) }}
			}),
		tool.New("kb_article_list", "kb.article.list", "List the titles in the knowledge base, a page at a time.",
			func(_ tool.Caller, args listArgs) tool.Call {
				return tool.Call{Run: func(ctx context.Context) ([]byte, error) { return tool.Output(list(ctx, db, args.After)) }}
			}),
		tool.New("kb_article_create", OperationCreate, "Add an article to the knowledge base, which the whole company reads.",
			func(c tool.Caller, args createArgs) tool.Call {
				return publish(c, Draft{Title: args.Title, Body: args.Body})
			}),
		tool.New("kb_article_update", OperationUpdate, "Change an article of the knowledge base. One that was archived comes back into use.",
			func(c tool.Caller, args updateArgs) tool.Call {
				if args.ID == "" { // which would add an article, under the grant to change one
					return tool.Call{Unusable: memory.Refusef("the id is empty")}
				}
				return publish(c, Draft(args))
			}),
		tool.New("kb_article_archive", OperationArchive, "Take an article out of the knowledge base's searches and listings.",
			func(c tool.Caller, args idArgs) tool.Call {
				return tool.Call{Commit: func(tx *store.Tx) ([]byte, error) { return tool.Output(Archive(tx, args.ID, c.Run.ID)) }}
			}),
	}
}

func list(ctx context.Context, db *store.DB, after string) (page listing, err error) {
	if page.Articles, err = List(ctx, db, false, after); len(page.Articles) == Page {
		page.Next = page.Articles[Page-1].ID
	}
	return page, err
}

// publish checks the draft first, so that no one is asked to approve what can't be stored.
func publish(c tool.Caller, d Draft) tool.Call {
	return tool.Call{Unusable: d.Check(), Commit: func(tx *store.Tx) ([]byte, error) { return tool.Output(Publish(tx, d, c.Run.ID)) }}
}
