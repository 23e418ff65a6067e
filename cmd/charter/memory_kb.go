package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/memory"
	"github.com/charter-controller/charter/controller/tool/kb"
)

// maxArticleFiles is the most files that one command adds.
const maxArticleFiles = 1000

func (a *app) kbCommand() *cobra.Command {
	var archived bool
	list := online("list", "List the articles, by title", 0, 0, func(ctx context.Context, controller *client.Client, _ []string) error {
		return a.showArticles(controller.Articles(ctx, archived))
	})
	list.Flags().BoolVar(&archived, "archived", false, "list those that are archived instead")

	var limit int
	search := online("search WORDS", "Search the articles, as an employee does", 1, 1, func(ctx context.Context, controller *client.Client, args []string) error {
		return a.showArticles(controller.SearchArticles(ctx, args[0], limit))
	})
	search.Flags().IntVar(&limit, "limit", 10, "the most to show")

	show := online("show ID", "Print an article", 1, 1, func(ctx context.Context, controller *client.Client, args []string) error {
		article, err := controller.Article(ctx, args[0])
		if err != nil {
			return err
		}
		return report(a, article, func() {
			fmt.Fprintln(a.out, printable(strings.TrimSpace(strings.ReplaceAll(article.Body, "\r\n", "\n"))))
		})
	})

	var title string
	add := online("add FILE...", "Add each text file as an article; - is stdin", 1, maxArticleFiles, func(ctx context.Context, controller *client.Client, args []string) error {
		return a.addArticles(ctx, controller, title, args)
	})
	add.Flags().StringVar(&title, "title", "", "the title, in place of the file's opening heading or its name")

	edit := online("edit ID [FILE]", "Replace an article's text or title, and put it back in use if it was archived", 1, 2, func(ctx context.Context, controller *client.Client, args []string) (err error) {
		request := client.ArticleRequest{ID: args[0], Title: title}
		if args[1] != "" {
			if request.Body, err = a.readArticle(args[1]); err != nil {
				return err
			}
		}
		article, err := controller.PublishArticle(ctx, request)
		return reportDone(a, article, err, "Published "+article.ID)
	})
	edit.Flags().StringVar(&title, "title", "", "a new title")

	archive := online("archive ID", "Take an article out of searches, and keep it", 1, 1, func(ctx context.Context, controller *client.Client, args []string) error {
		article, err := controller.ArchiveArticle(ctx, args[0])
		return reportDone(a, article, err, "Archived "+article.ID)
	})

	cmd := command("kb", "Fill and read the company's knowledge base", 0, 0, func(context.Context, []string) error {
		return usagef("say what to do: list, search, show, add, edit or archive")
	})
	for _, sub := range []*cobra.Command{list, search, show, add, edit, archive} {
		cmd.AddCommand(a.reports(takingIDs(sub)))
	}
	return cmd
}

// addArticles reads every file before it adds any.
func (a *app) addArticles(ctx context.Context, controller *client.Client, title string, paths []string) error {
	var drafts []kb.Draft
	for _, path := range paths {
		if path == "" {
			continue
		}
		body, err := a.readArticle(path)
		if err != nil {
			return err
		}
		draft := kb.Draft{Title: cmp.Or(title, titleOf(path, body)), Body: body}
		if err := draft.Check(); err != nil {
			return fmt.Errorf("%s: %w; give one with --title", path, err)
		}
		drafts = append(drafts, draft)
	}
	added := []client.Article{}
	for _, draft := range drafts {
		article, err := controller.PublishArticle(ctx, client.ArticleRequest(draft))
		if err != nil {
			return fmt.Errorf("%s added, and then %q wasn't: %w", plural(len(added), "article"), draft.Title, err)
		}
		added = append(added, article)
	}
	return a.showArticles(added, nil)
}

func titleOf(path, body string) string {
	first, _, _ := strings.Cut(strings.TrimSpace(body), "\n")
	if heading, found := strings.CutPrefix(first, "# "); found {
		return heading
	} else if path == "-" {
		return ""
	}
	return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
}

func (a *app) readArticle(path string) (string, error) {
	from := a.in
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return "", err
		}
		defer file.Close()
		from = file
	}
	content, err := io.ReadAll(io.LimitReader(from, kb.MaxBody+1))
	if err != nil {
		return "", err
	} else if len(content) > kb.MaxBody {
		return "", fmt.Errorf("%s is larger than %d KiB, which is the limit for an article", path, kb.MaxBody>>10)
	}
	body := strings.TrimPrefix(string(content), "\uFEFF")
	return body, memory.CheckText(path, body, kb.MaxBody)
}

func (a *app) showArticles(articles []client.Article, err error) error {
	if err != nil {
		return err
	}
	return report(a, articles, func() {
		if len(articles) == 0 {
			a.printf("There are none.\n")
		}
		for _, article := range articles {
			if a.printf("%s  %s\n", article.ID, article.Title); article.Snippet != "" {
				a.printf("  %s\n", article.Snippet)
			}
		}
	})
}
