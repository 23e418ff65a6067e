package kb_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/charter-controller/charter/controller/memory/memorytest"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/tool/kb"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/schematest"
)

var ada = memorytest.Caller("ada", "", schema.Memory{})

func create(o *memorytest.Office, title, body string) string {
	return gjson.Get(o.Must(ada, "kb_article_create", "title", title, "body", body), "id").Str
}

func search(o *memorytest.Office, query, field string) string {
	return gjson.Get(o.Must(ada, "kb_article_search", "query", query), "articles.#."+field).Raw
}

func TestTheToolsAreTheBuiltInOperations(t *testing.T) {
	catalog := schematest.Load(t, nil).Catalog
	var operations []string
	for _, tool := range kb.Tools(nil) {
		operations = append(operations, tool.Operation)
		reads := slices.Contains([]string{"kb_article_search", "kb_article_get", "kb_article_list"}, tool.Name)
		if o := catalog.Lookup(tool.Operation); !o.Listed || o.Mark.Gated() == reads || tool.Name != strings.ReplaceAll(o.Name, ".", "_") {
			t.Errorf("%s performs %+v", tool.Name, o)
		}
	}
	if slices.Sort(operations); !slices.Equal(operations, schema.BuiltIn()) {
		t.Errorf("the tools perform %q", operations)
	}
}

func TestSearch(t *testing.T) {
	o := memorytest.Open(t, kb.Tools)
	for title, body := range map[string]string{
		"Refunds": "We pay within a week.", "Shipping": "Parcels leave daily. A refund covers postage.", "fr": "Le café est fermé l’été.",
		"ru": "Возврат товара возможен.", "zh": "我们的退款政策很简单，iPhone也可以。", "ja": "返品ポリシーについて。", "ko": "환불은 일주일 걸립니다.",
		"th": "นโยบายการคืนเงิน", "hi": "धनवापसी नीति", "hi2": "धन नेता", "ar": "سياسة الاسترداد", "emoji": "Splendid🥳work", "syntax": "near and far",
	} {
		create(o, title, body)
	}
	for query, want := range map[string]string{
		"refunded": `["Refunds","Shipping"]`, "CAFE ete": `["fr"]`, "cafe\u0301": `["fr"]`, "возврат": `["ru"]`, "退款": `["zh"]`, "退款政策是什么": `["zh"]`, "款": `["zh"]`,
		"iphone": `["zh"]`, "款退": `[]`, "ポリシー": `["ja"]`, "환불": `["ko"]`, "คืนเงิน": `["th"]`, "नीति": `["hi"]`, "الاسترداد": `["ar"]`, "splendid": `["emoji"]`,
		"NEAR(": `["syntax"]`, "AND": `["syntax"]`, `title:"parcels`: `["Shipping"]`, "parc*": `[]`, "-postage": `["Shipping"]`,
	} {
		if got := search(o, query, "title"); got != want {
			t.Errorf("%s: %s, want %s", query, got, want)
		}
	}
	if got := search(o, "退款", "snippet"); got != `["我们的退款政策很简单，iPhone也可以。"]` {
		t.Errorf("the snippet is %s", got)
	}
}

func TestASnippetIsThePassageWithMostOfTheWords(t *testing.T) {
	o, filler := memorytest.Open(t, kb.Tools), strings.Repeat("fee ", 3000)
	create(o, "Long", filler+"The late\nfee is waived once. "+filler)
	if got := search(o, "late fee waived", "snippet"); len(got) > 360 || !strings.Contains(got, "The late fee is waived once.") || !strings.HasPrefix(got, `["…fee `) {
		t.Error(got)
	}
}

func TestAnyTextFindsItself(t *testing.T) {
	o := memorytest.Open(t, kb.Tools)
	rapid.Check(t, func(t *rapid.T) {
		text := strings.ReplaceAll(rapid.StringN(0, 40, -1).Draw(t, "text"), "\x00", "") + " end"
		id := create(o, "t", strings.Repeat(text, 5))
		found, err := kb.Search(t.Context(), o.DB, text, 0)
		if err != nil || len(found) != 1 || !utf8.ValidString(found[0].Snippet) || strings.ContainsAny(found[0].Snippet, "\x02\x03\x1f") {
			t.Fatalf("%+v, %v", found, err)
		}
		o.Must(ada, "kb_article_archive", "id", id)
	})
}

func TestAnArticlesLife(t *testing.T) {
	o := memorytest.Open(t, kb.Tools)
	id := create(o, "Hours", "Open on Monday")
	for _, step := range []struct {
		tool           string
		args           []any
		finds, listing string
	}{
		{"kb_article_update", []any{"body", "Open on <Friday>"}, `["Open on <Friday>"]`, `["Hours"]`},
		{"kb_article_archive", nil, `[]`, `[]`},
		{"kb_article_archive", nil, `[]`, `[]`},
		{"kb_article_update", []any{"title", "Days"}, `["Open on <Friday>"]`, `["Days"]`},
	} {
		o.Must(ada, step.tool, append(step.args, "id", id)...)
		finds, listing := search(o, "friday", "snippet"), gjson.Get(o.Must(ada, "kb_article_list"), "articles.#.title").Raw
		if finds != step.finds || listing != step.listing || search(o, "monday", "id") != "[]" {
			t.Errorf("after %+v: finds %s, lists %s", step, finds, listing)
		}
		if body := gjson.Get(o.Must(ada, "kb_article_get", "id", id), "body").Str; body != "Open on <Friday>" {
			t.Error(body)
		}
	}
	o.Refuses("there is no article", ada, "kb_article_archive", "id", "kb-none")
	o.Refuses("the id is empty", ada, "kb_article_update", "id", "", "title", "a", "body", "b")
	o.Refuses("the title is empty", ada, "kb_article_create", "title", "", "body", "b")
	o.Refuses("the limit is 262144", ada, "kb_article_create", "title", "a", "body", strings.Repeat("b", kb.MaxBody+1))
	o.Refuses("the limit is 1000", ada, "kb_article_search", "query", strings.Repeat("b", 1001))
}

func TestListingPagesThroughEqualTitles(t *testing.T) {
	o := memorytest.Open(t, kb.Tools)
	o.Fill(kb.Page+1, func(tx *store.Tx, _ int) error {
		_, err := kb.Publish(tx, kb.Draft{Title: "Same", Body: "b"}, "dana")
		return err
	})
	first := o.Must(ada, "kb_article_list")
	second := gjson.Parse(o.Must(ada, "kb_article_list", "after", gjson.Get(first, "next").Str))
	if second.Get("articles.#").Int() != 1 || second.Get("next").Exists() || strings.Contains(first, second.Get("articles.0.id").Str) {
		t.Error(second)
	}
}

func BenchmarkSearch(b *testing.B) {
	for _, rows := range []int{1000, 100_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			o, prose := memorytest.Open(b, kb.Tools), memorytest.Prose()
			o.Fill(rows, func(tx *store.Tx, _ int) error {
				_, err := kb.Publish(tx, kb.Draft{Title: prose(5), Body: prose(100)}, "dana")
				return err
			})
			for name, query := range map[string]string{"rare words": "w1000 w2000 w3000", "common words": "w0 w1 w3000"} {
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						o.Must(ada, "kb_article_search", "query", query)
					}
				})
			}
		})
	}
}
