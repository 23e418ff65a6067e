package console

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"html/template"
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/reconcile/plan"
	"github.com/charter-controller/charter/schema"
)

// words is how the templates put values for people.
func (c *Console) words() template.FuncMap {
	company := func() *schema.Company { return c.service.Reconciler.Current().Live.Company }
	markdown := newMarkdown()
	assets := map[string]string{}
	entries, _ := files.ReadDir("static") // it is embedded
	for _, entry := range entries {
		content, _ := files.ReadFile("static/" + entry.Name())
		assets[entry.Name()] = fmt.Sprintf("/static/%s?v=%.6x", entry.Name(), sha256.Sum256(content))
	}
	return template.FuncMap{
		"asset":   func(name string) string { return assets[name] },
		"short":   reconcile.Short,
		"plain":   plan.PlainLines,
		"capital": capital,
		"segment": url.PathEscape,
		"join":    strings.Join,
		"diff":    diffLines,
		"list":    func(items ...string) []string { return items },
		"does":    func(operation string) string { return does(company(), operation) },
		"name": func(slug string) string {
			if e := company().Employee(slug); e != nil {
				return e.Name
			}
			return slug
		},
		"department": departmentName,
		"when":       func(t time.Time) string { return when(t.In(company().Timezone)) },
		"took": func(from, to time.Time) string {
			if to.IsZero() {
				return ""
			}
			return to.Sub(from).Round(time.Millisecond).String()
		},
		"markdown": func(text string) (template.HTML, error) {
			var out bytes.Buffer
			err := markdown.Convert([]byte(plan.PlainLines(text)), &out)
			return template.HTML(out.String()), err //nolint:gosec // the parser knows no HTML, links or pictures, and escapes the rest
		},
	}
}

// newMarkdown leaves HTML, links and pictures as the text that they are, so nothing runs, loads or hides.
func newMarkdown() goldmark.Markdown {
	return goldmark.New(goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(
			util.Prioritized(parser.NewThematicBreakParser(), 200), util.Prioritized(parser.NewListParser(), 300),
			util.Prioritized(parser.NewListItemParser(), 400), util.Prioritized(parser.NewCodeBlockParser(), 500),
			util.Prioritized(parser.NewATXHeadingParser(), 600), util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
			util.Prioritized(parser.NewBlockquoteParser(), 800), util.Prioritized(parser.NewParagraphParser(), 1000),
		),
		parser.WithInlineParsers(util.Prioritized(parser.NewCodeSpanParser(), 100), util.Prioritized(parser.NewEmphasisParser(), 500)),
	)), goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignNone))), goldmark.WithRendererOptions(html.WithHardWraps()))
}

func capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return text
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

func does(company *schema.Company, operation string) string {
	if phrase := company.Catalog.Lookup(operation).Does; phrase != "" {
		return phrase
	} else if prefix, isPattern := strings.CutSuffix(operation, "*"); isPattern {
		return "anything else under " + strings.TrimSuffix(prefix, ".")
	}
	return "perform " + operation
}

func departmentName(slug string) string {
	switch slug {
	case "":
		return "No department"
	case "it":
		return "IT"
	case "people-hr":
		return "People and HR"
	}
	return capital(strings.ReplaceAll(slug, "-", " "))
}

func when(t time.Time) string {
	switch now := time.Now().In(t.Location()); {
	case t.IsZero():
		return ""
	case t.Year() != now.Year():
		return t.Format("2 Jan 2006, 15:04")
	case t.YearDay() == now.YearDay():
		return t.Format("today 15:04")
	}
	return t.Format("Mon 2 Jan, 15:04")
}

func outcomeOf(p client.Proposal) string {
	switch {
	case p.Problem != "":
		return "The change isn't in place: " + p.Problem
	case p.Live:
		return "The change is live, in commit " + reconcile.Short(p.Commit) + "."
	case p.PullRequest != "":
		return "The change goes live once this is merged: " + p.PullRequest
	case p.Branch != "":
		return "The change goes live once the branch " + p.Branch + " has its sign-offs and is merged."
	}
	return "The change is in commit " + reconcile.Short(p.Commit) + ", which isn't live yet. Changes says why."
}
