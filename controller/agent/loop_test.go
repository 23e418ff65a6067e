package agent_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/model"
)

// lasted holds a span of the fake clock to within the time that polling adds.
func lasted(t *testing.T, from, to time.Time, want time.Duration) {
	t.Helper()
	if got := to.Sub(from); got < want-10*time.Millisecond || got > want+500*time.Millisecond {
		t.Fatalf("it took %s, want %s", got, want)
	}
}

func TestAProvidersFailures(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		inBubble(t, provider, staff("ada", ""), func(t *testing.T, o *office) {
			o.try("#limited", reply{Status: 429, RetryAfter: "7"}, say("At last."))
			began := time.Now()
			equal(t, o.ask("ada", "#limited"), "At last.")
			lasted(t, began, time.Now(), 7*time.Second)

			half := write("half", "x")
			half.Text, half.Cut = "I was about to", true
			o.try("#shaky", reply{Status: 529}, reply{Text: "Nearly", Overloaded: true}, half, reply{Status: 500}, say("Whole."))
			equal(t, o.ask("ada", "#shaky"), "Whole.")
			equal(t, o.File("half"), "", "a cut stream's call was made")
			equal(t, len(o.requests("#shaky")[4].Messages), 1, "a cut reply is no part of the transcript")

			long := write("half", "x")
			long.Stop = model.TooLong
			for cue, c := range map[string]struct {
				reply    reply
				requests int
				reason   string
			}{
				"#down":    {reply{Status: 503}, 6, "no answer in 6 attempts"},
				"#keyless": {reply{Status: 401}, 1, "needs a key"},
				"#refusal": {reply{Text: "No.", Stop: model.Refused}, 1, "refused to answer"},
				"#long":    {long, 1, "cut off at 8192 tokens"},
				"#huge":    {reply{Problem: "prompt is too long"}, 1, "too long for the model"},
			} {
				o.try(cue, c.reply)
				id, conversation := o.tell("ada", cue)
				o.Reaches(id, "failed", c.reason)
				equal(t, len(o.requests(cue)), c.requests, cue)
				contains(t, o.Reaches(o.add(conversation, "#next"), "succeeded").Output, "next")
			}
			equal(t, o.File("half"), "", "a call of a reply that was cut at its limit was made")
			equal(t, o.Count(`SELECT count(*) FROM spending WHERE holder <> ''`), 0, "tokens are still set aside")
		})
	})
}

func TestCalls(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		inBubble(t, provider, staff("ada", ""), func(t *testing.T, o *office) {
			tries := []struct {
				reply
				want string
			}{
				{write("a", "first"), ""}, {read("a"), "first"}, {read("a"), "first"}, {write("a", "second"), ""}, {read("a"), "second"},
				{use("read_file", `{"path": "a`), "must be one JSON object"},
				{use("read_file", `["a"]`), "must be one JSON object"},
				{use("read_file", `{"path": 7}`), "the arguments of read_file"},
				{use("read_flie", `{}`), `did you mean "read_file"`},
				{use("no such/tool", ``), "there is no tool"},
				{use("list_teams", ``), "[]"},
			}
			var turn reply
			for _, c := range tries {
				turn = together(turn, c.reply)
			}
			o.play("#mixed", turn, say("Done."))
			equal(t, o.ask("ada", "#mixed"), "Done.")
			for i, result := range o.requests("#mixed")[1].Last().Results {
				contains(t, result.Text, tries[i].want)
			}

			turn = reply{}
			for range 65 {
				turn = together(turn, use("list_teams", "{}"))
			}
			o.play("#flood", turn)
			equal(t, strings.Count(o.ask("ada", "#flood"), "64 calls at most"), 1)

			o.play("#asks", together(publish("One"), publish("Two")))
			id, _ := o.tell("ada", "#asks")
			asks := o.Items(2)
			o.Reply(asks[0], "approved", "")
			o.Reply(asks[1], "rejected", "not that one")
			contains(t, o.Reaches(id, "succeeded").Output, "rejected by dana (not that one)")
			equal(t, len(o.requests("#asks")), 2, "an approval asked the model again")
			equal(t, o.Count(`SELECT count(*) FROM journal WHERE operation = 'kb.article.create' AND event = 'succeeded'`), 1)
		})
	})
}

func TestALongResultIsReadOnWhereItWasCut(t *testing.T) {
	company := staff("ada", "").With(files{"company/COMPANY.md": "We sell chairs.", "company/reference/long.md": strings.Repeat("€uro ", 6000) + "the last word"})
	inBubble(t, model.OpenAI, company, func(t *testing.T, o *office) {
		o.play("#reference", use("read_reference", `{"path": "reference/long.md"}`), use("read_reference", `{"path": "reference/long.md", "offset": 32000}`),
			use("read_result", `{"step": "turn-2.1", "offset": 31990}`), use("read_result", `{"step": "turn-2.1", "offset": -1}`))
		o.ask("ada", "#reference")
		for turn, want := range []string{"call again with offset 3", "the last word", "call again with offset 3", "the offset must be from 0"} {
			contains(t, o.requests("#reference")[turn+1].Last().Results[0].Text, want)
		}
	})
}

func TestPicturesAndPDFs(t *testing.T) {
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 4, 4))); err != nil {
		t.Fatal(err)
	}
	const pdf = "%PDF-1.4\n/Type /Page\n%%EOF"
	eachProvider(t, func(t *testing.T, provider string) {
		inBubble(t, provider, staff("ada", ""), func(t *testing.T, o *office) {
			o.Write(o.Path("scan.png"), picture.String())
			o.play("#look", read("scan.png"), say("Seen."))
			attached := []client.Attachment{{Name: "a.png", Content: picture.Bytes()}, {Name: "b.pdf", Content: []byte(pdf)}, {Name: "c.txt", Content: []byte("plain words")}}
			o.Reaches(o.send(client.ChatRequest{To: "ada", Message: "#look", Files: attached}).Runs[0], "succeeded")
			last := o.requests("#look")[1]
			first := last.Messages[0]
			equal(t, len(first.Files), 2)
			equal(t, string(first.Files[0].Content)+string(first.Files[1].Content), picture.String()+pdf)
			contains(t, first.Text, "c.txt", "plain words")
			shown := slices.Concat(last.Last().Files, last.Last().Results[0].Files) // OpenAI takes no picture in a result
			equal(t, len(shown), 1, last.Last().Results[0].Text)

			_, err := o.Chat(t.Context(), dana, client.ChatRequest{To: "ada", Files: []client.Attachment{{Name: "d.bin", Content: []byte{0, 0xff, 0xfe}}}})
			contains(t, fmt.Sprint(err), "d.bin can't be attached")
		})
	})
}

// The server refuses a transcript in which a call is parted from its result.
func TestCompaction(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		inBubble(t, provider, staff("ada", "budget: {tokens_per_run: 100000}"), func(t *testing.T, o *office) {
			o.try("minutes", costing(1, 1, say("So far, so good.")))
			o.Write(o.Path("big"), strings.Repeat("A line of a long file.\n", 1300))
			for cue, c := range map[string]struct {
				turn  reply
				turns int
			}{
				"#many":  {use("list_teams", "{}"), 65},
				"#large": {read("big"), 6},
				"#wide":  {together(read("big"), read("big"), read("big"), read("big"), read("big"), read("big")), 3},
			} {
				before := len(o.requests("minutes"))
				o.on(cue, func(request, int) reply {
					if len(o.requests(cue)) > c.turns {
						return say("Done.")
					}
					return costing(1, 1, c.turn)
				})
				equal(t, o.ask("ada", "Count the invoices. "+cue), "Done.")
				requests := o.requests(cue)
				contains(t, requests[c.turns].Messages[0].Text, "So far, so good.", "Count the invoices.")
				contains(t, o.requests("minutes")[before].Last().Text, "Count the invoices.", "Call of ")
				for _, r := range requests {
					if len(r.Messages) > 121 || len(r.Text()) > 80_000 {
						t.Fatalf("%s: a request has %d messages and %d bytes", cue, len(r.Messages), len(r.Text()))
					}
				}
			}

			teams := use("list_teams", "{}")
			o.try("#full", teams, teams, reply{Problem: "prompt is too long: 210000 tokens"}, say("Done."))
			equal(t, o.ask("ada", "Count the bills. #full"), "Done.")
			after := o.requests("#full")[3]
			equal(t, len(after.Messages), 3)
			contains(t, after.Messages[0].Text, "So far, so good.", "Count the bills.")
		})
	})
}

func TestPauseCancelAndASecondMessage(t *testing.T) {
	inBubble(t, model.Anthropic, staff("ada", ""), func(t *testing.T, o *office) {
		release := o.hold("#paused", write("late", "x"))
		id, conversation := o.tell("ada", "#paused")
		o.asked("#paused", 1)
		second := o.add(conversation, "#second")
		o.Reaches(second, "waiting", id)
		equal(t, must(o.Progress(t.Context(), second, 0, "")).Working, true, "whoever follows the second message would give up on it")
		must(o.Pause(t.Context(), dana, client.Pause{Employee: "ada"}))
		release()
		o.Reaches(id, "waiting", "pause")
		equal(t, o.File("late"), "")
		must(o.Resume(t.Context(), dana, client.Pause{Employee: "ada"}))
		equal(t, o.Reaches(second, "succeeded").Output, "second")
		equal(t, o.File("late"), "x")
		equal(t, len(o.requests("#paused")), 2)
		equal(t, len(o.requests("#second")[0].Messages), 5, "the second message comes after the whole of the first answer")

		o.hold("#thinking", write("never", "x"))
		id = o.add(conversation, "#thinking")
		asked := o.asked("#thinking", 1)[0]
		must(o.Cancel(t.Context(), dana, id))
		synctest.Wait()
		equal(t, asked.Context.Err() != nil, true, "the model is still at it")

		o.play("#asking", publish("Never"))
		id = o.add(conversation, "#asking")
		o.Items(1)
		next := o.add(conversation, "#next")
		o.Reaches(next, "waiting")
		equal(t, len(must(o.Progress(t.Context(), next, 0, "")).Asks), 1, "the ask that holds it up")
		must(o.Cancel(t.Context(), dana, id))
		contains(t, o.Reaches(next, "succeeded").Output, "The call was not made")
		o.Items(0)
		equal(t, o.File("never"), "")
	})
}

func TestBudgetsAreFiniteAndReserved(t *testing.T) {
	company := staff("ada", "").With(staff("bob", "budget: {tokens_per_day: 25000}"))
	inBubble(t, model.Anthropic, company, func(t *testing.T, o *office) {
		o.try("#forever", costing(19_000, 1000, use("list_teams", "{}")))
		id, _ := o.tell("ada", "#forever")
		o.Reaches(id, "failed", "200000 of 200000 tokens", "ada's budget.tokens_per_run")
		equal(t, len(o.requests("#forever")), 10)

		// Each call may take about 10,000, so only two fit beside each other, and the third gets what is left.
		release := o.hold("#side", costing(2000, 8000, say("Done.")))
		for range 5 {
			o.tell("bob", "#side")
		}
		time.Sleep(time.Second)
		equal(t, len(o.requests("#side")), 2)
		release()
		o.rests()
		requests := o.requests("#side")
		equal(t, len(requests), 3)
		equal(t, requests[2].MaxTokens < 5000, true, requests[2].MaxTokens)
		equal(t, o.Count(`SELECT count(*) FROM runs WHERE reason LIKE '%tokens_per_day%'`), 2)
	})
}

func TestACutStreamUsesUpBudget(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		inBubble(t, provider, staff("ada", "budget: {tokens_per_run: 20000}"), func(t *testing.T, o *office) {
			o.try("#cut", reply{Text: strings.Repeat("A few words. ", 1800), Cut: true})
			id, _ := o.tell("ada", "#cut")
			o.Reaches(id, "failed", "ada's budget.tokens_per_run")
			equal(t, len(o.requests("#cut")) <= 3, true, len(o.requests("#cut")))
		})
	})
}

func TestToolsAreLoadedOnNeed(t *testing.T) {
	company := staff("ada", "operations: {kb.article.archive: blocked}",
		`"requires": {"interfaces": ["kb", "sms"], "tools": ["list_files"]}`, `"scopes": {"desk": {"tools": ["read_file", "delegate"]}}`,
	).With(files{"company/COMPANY.md": "We sell chairs.", "company/rules/tone.md": "---\nrule: Tone\n---\nBe brief.", "company/laws/no.md": "---\nlaw: No\nceiling: [sms.message.send]\n---\nFor people only."})
	inBubble(t, model.OpenAI, company, func(t *testing.T, o *office) {
		o.play("#find", use("find_tools", `{"query": "knowledge base article"}`))
		contains(t, o.ask("ada", "#find"), "kb_article_search", "sms isn't connected", "no plugin provides it")
		requests := o.requests("#find")
		contains(t, requests[0].System, "The persona of ada.", "We sell chairs.", "Be brief.", "sms isn't connected")
		lacks(t, requests[0].System, "For people only.", "kb_article_archive")
		equal(t, strings.Join(requests[0].Tools, " "), "delegate find_tools list_files recall remember send_message")
		contains(t, strings.Join(requests[1].Tools, " "), "kb_article_search")
		lacks(t, strings.Join(requests[1].Tools, " "), "kb_article_archive")

		o.play("#scoped", together(write("out", "x"), delegate("#inner", inFront)))
		o.play("#inner", write("out", "x"))
		id := o.send(client.ChatRequest{To: "ada", Message: "#scoped", Scope: "desk"}).Runs[0]
		equal(t, strings.Count(o.Reaches(id, "succeeded").Output, "outside the scope desk"), 2)
		equal(t, strings.Join(o.requests("#scoped")[0].Tools, " "), "delegate find_tools read_file")
		equal(t, o.File("out"), "")
	})
}
