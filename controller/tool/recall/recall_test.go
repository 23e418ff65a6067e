package recall_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/charter-controller/charter/controller/memory"
	"github.com/charter-controller/charter/controller/memory/memorytest"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/controller/tool/recall"
	"github.com/charter-controller/charter/schema"
)

var (
	plain    = schema.Memory{}
	inherits = schema.Memory{InheritUser: true}
	isolated = schema.Memory{ContextIsolated: true}
	both     = schema.Memory{InheritUser: true, ContextIsolated: true}
)

func shelve(o *memorytest.Office, shelf memory.Shelf, texts ...string) (last memory.Note) {
	o.Fill(len(texts), func(tx *store.Tx, i int) (err error) {
		last, err = shelf.Write(tx, "", texts[i], "dana")
		return err
	})
	return last
}

func recalled(o *memorytest.Office, c tool.Caller, query string) (texts []string) {
	for _, text := range gjson.Get(o.Must(c, "recall", "query", query), "memories.#.text").Array() {
		texts = append(texts, text.Str)
	}
	return texts
}

func recent(o *memorytest.Office, c tool.Caller, maxBytes int) (texts []string, more bool) {
	notes, more, err := memory.ViewOf(c.Live.Company, c.Employee, c.Desk, c.Run.StartedBy).Recent(o.Context(), o.DB, maxBytes)
	if err != nil {
		o.Fatal(err)
	}
	for _, n := range notes {
		texts = append(texts, n.Text)
	}
	return texts, more
}

func TestTheFourSettings(t *testing.T) {
	for _, row := range []struct {
		setting schema.Memory
		reads   []string
		writes  memory.Shelf
	}{
		{plain, []string{"fact own"}, memory.Shelf{Employee: "ada"}},
		{inherits, []string{"fact dana", "fact own"}, memory.Shelf{Employee: "ada"}},
		{isolated, []string{"fact here"}, memory.Shelf{Employee: "ada", Context: "here"}},
		{both, []string{"fact dana", "fact here", "fact own"}, memory.Shelf{Employee: "ada", Context: "here"}},
	} {
		t.Run(fmt.Sprintf("%+v", row.setting), func(t *testing.T) {
			o, c := memorytest.Open(t, recall.Tools), memorytest.Caller("ada", "here", row.setting)
			var notes []memory.Note
			for text, shelf := range map[string]memory.Shelf{
				"dana": {Person: "dana"}, "max": {Person: "max"}, "namesake": {Person: "ada"}, "own": {Employee: "ada"}, "here": {Employee: "ada", Context: "here"},
				"there": {Employee: "ada", Context: "there"}, "bob": {Employee: "bob"}, "bob here": {Employee: "bob", Context: "here"},
			} {
				notes = append(notes, shelve(o, shelf, "fact "+text))
			}
			if got, more := recent(o, c, 1000); !slices.Equal(got, row.reads) || more {
				t.Errorf("the prompt has %q, and more is %v", got, more)
			}
			if got := slices.Sorted(slices.Values(recalled(o, c, "facts"))); !slices.Equal(got, row.reads) {
				t.Errorf("it recalls %q", got)
			}
			if n, err := memory.Get(t.Context(), o.DB, gjson.Get(o.Must(c, "remember", "text", "new"), "id").Str); err != nil || n.Shelf != row.writes {
				t.Errorf("it wrote to %+v: %v", n.Shelf, err)
			}
			for _, n := range notes {
				why := "there is no memory"
				if n.Shelf == row.writes {
					o.Must(c, "remember", "text", "corrected", "replaces", n.ID)
					o.Must(c, "forget", "id", n.ID)
				} else if slices.Contains(row.reads, n.Text) {
					why = "can only read"
				}
				o.Refuses(why, c, "remember", "text", "changed", "replaces", n.ID)
				o.Refuses(why, c, "forget", "id", n.ID)
				if kept, _ := memory.Get(t.Context(), o.DB, n.ID); (kept == n) == (n.Shelf == row.writes) {
					t.Errorf("%q is now %+v", n.Text, kept)
				}
			}
			if got := recalled(o, c, "corrected changed"); got != nil {
				t.Errorf("it still recalls %q", got)
			}
		})
	}
}

func TestWhosePreferences(t *testing.T) {
	o := memorytest.Open(t, recall.Tools)
	shelve(o, memory.Shelf{Person: "dana"}, "dana's")
	shelve(o, memory.Shelf{Person: "max"}, "max's")
	shelve(o, memory.Shelf{Person: "gone"}, "of one who left")
	for _, row := range []struct {
		startedBy string
		maxIs     schema.Role
		want      string
	}{{"max", schema.RoleMember, "max's"}, {"", schema.RoleMember, "dana's"}, {"gone", schema.RoleMember, "dana's"}, {"", schema.RoleOwner, ""}, {"dana", schema.RoleOwner, "dana's"}} {
		c := memorytest.Caller("ada", "", inherits)
		c.Run.StartedBy, c.Live.Company.People["max"].Role = row.startedBy, row.maxIs
		if got, _ := recent(o, c, 1000); strings.Join(got, "|") != row.want {
			t.Errorf("%+v: %q", row, got)
		}
	}
}

func TestIsolatedWorkWithNoContextHasNoMemory(t *testing.T) {
	o, c := memorytest.Open(t, recall.Tools), memorytest.Caller("ada", "", isolated)
	shelve(o, memory.Shelf{Employee: "ada"}, "shared")
	if o.Refuses("no memory to write to", c, "remember", "text", "x"); recalled(o, c, "shared") != nil {
		t.Error("it reads what all contexts share")
	}
}

// Two desks make the same calls, and only one has neighbours at work. They must hear the same.
func TestNothingThatOthersRememberShows(t *testing.T) {
	alone, crowded := memorytest.Open(t, recall.Tools), memorytest.Open(t, recall.Tools)
	varying, trial := regexp.MustCompile(`mem-\w+|"written":"[^"]*"`), 0
	texts := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(strings.Fields("fee court merger Acme 合併")), 1, 4), func(words []string) string { return strings.Join(words, " ") })
	rapid.Check(t, func(t *rapid.T) {
		trial++
		key := fmt.Sprint("matter ", trial)
		me := memorytest.Caller("ada", key, both)
		others := []tool.Caller{memorytest.Caller("ada", strings.ToUpper(key), both), memorytest.Caller("bob", key, isolated), memorytest.Caller("bob", key, plain)}
		for range 2 {
			theirs := gjson.Get(crowded.Must(others[rapid.IntRange(0, 2).Draw(t, "other")], "remember", "text", texts.Draw(t, "theirs")), "id").Str
			text := texts.Draw(t, "text")
			for _, call := range [][]string{{"recall", "query", text}, {"forget", "id", theirs}, {"remember", "text", text}} {
				heard := func(o *memorytest.Office) string {
					return varying.ReplaceAllString(fmt.Sprint(o.Try(me, call[0], call[1], call[2])), "")
				}
				if a, b := heard(alone), heard(crowded); a != b {
					t.Fatalf("%q: alone %s, among others %s", call, a, b)
				}
			}
		}
	})
}

func TestRecallPutsMoreAndRarerWordsFirst(t *testing.T) {
	o := memorytest.Open(t, recall.Tools)
	shelve(o, memory.Shelf{Employee: "ada"}, "Acme pays invoices late", "Acme is in Leeds", "An invoice needs a number", "Invoices go out on Friday", "Lunch is at noon")
	want := []string{"Acme pays invoices late", "Acme is in Leeds", "Invoices go out on Friday", "An invoice needs a number"}
	if got := recalled(o, memorytest.Caller("ada", "", plain), `acme's "invoice" NOT shelf:*`); !slices.Equal(got, want) {
		t.Errorf("%q", got)
	}
}

func TestRecentKeepsToItsSize(t *testing.T) {
	o, c := memorytest.Open(t, recall.Tools), memorytest.Caller("ada", "", inherits)
	shelve(o, memory.Shelf{Person: "dana"}, "pref")
	shelve(o, memory.Shelf{Employee: "ada"}, "old", "new")
	for size, want := range map[int]string{0: "[] true", 9: "[pref new] true", 10: "[pref new old] false"} {
		if got := fmt.Sprint(recent(o, c, size)); got != want {
			t.Errorf("in %d bytes: %s", size, got)
		}
	}
}

func TestLimits(t *testing.T) {
	o, c := memorytest.Open(t, recall.Tools), memorytest.Caller("ada", "", plain)
	o.Refuses("is empty", c, "remember", "text", " ")
	o.Refuses("the limit is 2000", c, "remember", "text", strings.Repeat("a", memory.MaxText+1))
	o.Refuses("isn't UTF-8 text", c, "remember", "text", "a\x00b")
	o.Refuses("a password or a key", c, "remember", "text", "the portal's password: hunter22")
	o.Refuses("additional properties", c, "recall", "query", "a", "context", "other")
	o.Refuses("no word to search for", c, "recall", "query", `"*"`)
	o.Refuses("from 1 to 50", c, "recall", "query", "a", "limit", 51)

	first := o.Must(c, "remember", "text", "once")
	if again := o.Must(c, "remember", "text", " once\n"); again != first {
		t.Errorf("the same text gave %s, then %s", first, again)
	}
	o.Fill(1, func(tx *store.Tx, _ int) error {
		_, err := tx.Exec(`WITH RECURSIVE up (n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM up WHERE n < $1)
			INSERT INTO notes (id, person, employee, context, text, digest, written_by, written_at) SELECT n, '', 'ada', '', n, n, '', 1 FROM up`, memory.MaxNotes)
		return err
	})
	o.Refuses("is full, at 10000", c, "remember", "text", "one more")
	o.Refuses("already says that", c, "remember", "text", "once", "replaces", "7")
	o.Must(c, "remember", "text", "twice", "replaces", gjson.Get(first, "id").Str)
	o.Must(memorytest.Caller("ada", "elsewhere", isolated), "remember", "text", "one more")
}

// The employee has a tenth of the notes, which at 100,000 is all that it may have.
func BenchmarkMemory(b *testing.B) {
	for _, rows := range []int{1000, 100_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			o, c, prose := memorytest.Open(b, recall.Tools), memorytest.Caller("ada", "0", both), memorytest.Prose()
			o.Fill(rows, func(tx *store.Tx, i int) error {
				_, err := memory.Shelf{Employee: "ada", Context: fmt.Sprint(i % 1000 * min(i%10, 1))}.Write(tx, "", prose(20), "dana")
				return err
			})
			for name, do := range map[string]func(){
				"recent":       func() { recent(o, c, 8<<10) },
				"rare words":   func() { o.Must(c, "recall", "query", "w100 w200 w300") },
				"common words": func() { o.Must(c, "recall", "query", "w0 w1 w300") },
			} {
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						do()
					}
				})
			}
		})
	}
}
