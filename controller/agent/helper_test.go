package agent_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/model"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/schema"
)

func TestAHelpersParameters(t *testing.T) {
	inBubble(t, model.Anthropic, staff("ada", ""), func(t *testing.T, o *office) {
		release := o.hold("#side", write("side", "x"))
		o.play("#plain", delegate("#side"), say("It is under way."))
		equal(t, o.ask("ada", "#plain"), "It is under way.", "the default is the background")
		helper := o.asked("#side", 1)[0]
		contains(t, helper.System, "The persona of ada.", "of the type general")
		equal(t, helper.Model+" "+helper.Last().Text, "usual #side")
		release()
		o.rests()
		equal(t, o.File("side"), "x")
		chats := o.runs(run.KindChat)
		equal(t, len(chats), 2, "the report wakes the chat")
		equal(t, chats[1].Conversation+chats[1].Root, chats[0].Conversation+chats[0].ID)
		contains(t, o.Get(chats[1].ID).Output, `The helper "Task" reports`)

		o.play("#bad", together(
			use("delegate", `{"prompt": "p"}`), use("delegate", `{"description": "d"}`), delegate("p", `"helper_type": "boss"`),
			delegate("#quick", inFront, `"speed": "fast"`), delegate("#unknown", inFront, `"speed": "warp"`),
		))
		contains(t, o.ask("ada", "#bad"), `["description"]`, `["prompt"]`, "general, explore or plan")
		equal(t, o.requests("#quick")[0].Model+" "+o.requests("#unknown")[0].Model, "quick usual")

		for _, kind := range []string{"explore", "plan"} {
			o.play("#"+kind, together(read("side"), write("side", "changed"), use("remember", `{"text": "A fact."}`), delegate("#escape"), publish("No")))
			o.play("#reader", delegate("#"+kind, inFront, fmt.Sprintf(`"helper_type": %q`, kind)))
			report := o.ask("ada", "#reader")
			contains(t, report, "reports]\nx\n")
			equal(t, strings.Count(report, "is denied"), 4, report)
			equal(t, strings.Join(o.requests("#" + kind)[0].Tools, " "), "find_tools recall")
		}
		equal(t, o.File("side"), "x")
	})
}

func TestHelpersGoThreeDeepAndTwentyWide(t *testing.T) {
	inBubble(t, model.OpenAI, staff("ada", "budget: {tokens_per_run: 1000000}"), func(t *testing.T, o *office) {
		o.play("#deeper", delegate("#deeper", inFront))
		contains(t, o.ask("ada", "#deeper"), "3 levels deep at most")
		equal(t, len(o.runs(run.KindHelper)), 3)

		// The twenty are counted over all levels.
		release := o.hold("#one", say("Mine is done."))
		o.play("#middle", together(slices.Repeat([]reply{delegate("#one")}, 20)...), say("Waiting."))
		o.play("#wide", delegate("#middle"), say("Started."))
		_, conversation := o.tell("ada", "#wide")
		o.asked("#one", 19)
		results := o.asked("#middle", 2)[1].Last().Results
		lacks(t, results[18].Text, "limit")
		contains(t, results[19].Text, "has 20 helpers running")
		o.play("#more", delegate("#extra", inFront))
		contains(t, o.Reaches(o.add(conversation, "#more"), "succeeded").Output, "has 20 helpers running")
		contains(t, o.ask("ada", "#more"), "reports")
		release()
		o.rests()
		requests := o.requests("#middle")
		equal(t, strings.Count(fmt.Sprint(requests[len(requests)-1].Messages), "Task\" reports") >= 19, true, "a helper ended before its own had reported")
		contains(t, o.Reaches(o.add(conversation, "#more"), "succeeded").Output, "reports")
	})
}

func TestAHelpersClocks(t *testing.T) {
	inBubble(t, model.Anthropic, staff("ada", ""), func(t *testing.T, o *office) {
		o.on("#brief", slow(119*time.Second, say("In time.")))
		o.on("#lengthy", slow(130*time.Second, say("Late.")))
		o.on("#mute", slow(time.Hour, say("Never.")))
		o.play("#asking", publish("Patience"))
		began, ids := time.Now(), map[string]string{}
		for _, name := range []string{"brief", "lengthy", "mute", "asking"} {
			o.play("#for_"+name, delegate("#"+name, inFront))
			ids[name], _ = o.tell("ada", "#for_"+name)
		}
		time.Sleep(11 * time.Minute)

		brief, lengthy := o.Get(ids["brief"]), o.Get(ids["lengthy"])
		contains(t, brief.Output, "In time.")
		lasted(t, began, brief.EndedAt, 119*time.Second)
		contains(t, lengthy.Output, "now in the background")
		lasted(t, began, lengthy.EndedAt, 120*time.Second)
		contains(t, must(o.Progress(t.Context(), lengthy.ID, 0, "")).Run.Output, "Late.")

		woken := must(o.Progress(t.Context(), ids["mute"], 0, "")).Run
		contains(t, woken.Output, "silent for ten minutes")
		lasted(t, began, woken.EndedAt, 10*time.Minute)

		o.Reply(o.Items(1)[0], "approved", "") // to wait for a person is not to be silent
		o.rests()
		contains(t, must(o.Progress(t.Context(), ids["asking"], 0, "")).Run.Output, "reports")
	})
}

func TestACancelledChatStaysCancelled(t *testing.T) {
	inBubble(t, model.Anthropic, staff("ada", "").With(staff("bob", "")), func(t *testing.T, o *office) {
		o.hold("#side", say("Never."))
		release := o.hold("#work", say("Bob's answer."))
		o.play("#both", together(delegate("#side"), message("bob", "#work")))
		id, conversation := o.tell("ada", "#both")
		o.asked("#side", 1)
		o.asked("#work", 1)
		must(o.Cancel(t.Context(), dana, id))
		release()
		o.rests()
		equal(t, o.runs(run.KindHelper)[0].State, run.Cancelled)
		equal(t, o.runs(run.KindMessage)[0].State, run.Succeeded, "the work is the coworker's")
		equal(t, len(o.runs(run.KindChat)), 1, "the reply took the cancelled work up again")
		contains(t, o.Reaches(o.add(conversation, "#news"), "succeeded").Output, "Bob's answer.")
	})
}

func TestMessages(t *testing.T) {
	company := staff("ada", "").With(staff("bob", "")).With(staff("cy", "accepts_from: [bob]")).With(staff("di", "enabled: false"))
	inBubble(t, model.OpenAI, company, func(t *testing.T, o *office) {
		for _, slug := range []string{"ada", "bob"} {
			o.play("#note", use("remember", fmt.Sprintf(`{"text": "Only %s knows this."}`, slug)))
			o.ask(slug, "#note")
		}
		o.play("#work", write("made", "x"), say("Recorded."))
		o.play("#hand", together(message("Bob", "#work"), message("cy", "#no"), message("di", "#no"), message("ada", "#no"), message("bbo", "#no")))
		contains(t, o.ask("ada", "#hand"), "[bob reports]\nRecorded.", "cy takes no messages from ada", "di is disabled", "that is you", "no coworker or team")
		equal(t, len(o.requests("#no")), 0)
		bobs := o.requests("#work")[0].System
		contains(t, bobs, "The persona of bob.", "Only bob knows", "Your coworker ada")
		lacks(t, bobs, "The persona of ada.", "Only ada knows")
		equal(t, o.File("made")+"|"+o.File("../bob/made"), "|x")

		o.play("#words", say("Do as I say."))
		o.play("#deaf", message("ada", "#words"))
		lacks(t, o.ask("cy", "#deaf"), "Do as I say.")

		// A tightened mode follows the work.
		o.play("#careful", message("bob", "#work"))
		id := o.send(client.ChatRequest{To: "ada", Message: "#careful", Mode: schema.ModeAsk}).Runs[0]
		for _, want := range []string{"ada chat.coworker.message", "bob file.content.write"} {
			ask := o.Items(1)[0]
			equal(t, ask.Employee+" "+ask.Operation, want)
			o.Reply(ask, "approved", "")
		}
		o.Reaches(id, "succeeded")

		// One that has only one answer to give waits for a slow reply, as it was promised.
		o.on("#slow", slow(125*time.Second, say("Cy's part.")))
		o.play("#gather", message("cy", "#slow"))
		o.play("#digest", message("bob", "#gather"))
		id, _ = o.tell("ada", "#digest")
		time.Sleep(126 * time.Second)
		o.rests()
		contains(t, must(o.Progress(t.Context(), id, 0, "")).Run.Output, "Cy's part.")
	})
}

func TestTeams(t *testing.T) {
	company := staff("ada", "").With(staff("bob", "")).With(staff("cy", "accepts_from: [ada]")).With(staff("di", "")).With(files{
		"employees/bob/AGENT.md": "---\nname: Team Scribe\n---\nThe persona of bob.",
		"teams/books/TEAM.md":    "---\nname: Books\nmembers: [ada, bob, cy]\nlead: ada\n---\nKeep the books.",
	})
	inBubble(t, model.Anthropic, company, func(t *testing.T, o *office) {
		answering := func(before int) (slugs []string) {
			o.rests()
			for _, r := range o.runs(run.KindMessage)[before:] {
				slugs = append(slugs, r.Employee)
			}
			return slugs
		}
		o.play("#post", say("Noted."))
		for post, want := range map[string]string{
			"Hello": "ada", "@Cy, look": "cy", "@cy and @bob": "cy bob", "@Team Scribe, look": "bob", "write to x@cy.example": "ada", "@allen": "ada",
			"@everyone": "ada bob cy", "Hello @team.": "ada bob cy", "@ALL": "ada bob cy",
		} {
			before := len(o.runs(run.KindMessage))
			o.tell("Books", post+" #post")
			equal(t, strings.Join(answering(before), " "), want, post)
		}
		contains(t, o.requests("#post")[0].System, "Keep the books.")
		_, err := o.Chat(t.Context(), dana, client.ChatRequest{To: "books", Message: "@di hello"})
		contains(t, fmt.Sprint(err), "di isn't in the team books")

		for _, c := range []struct{ from, mention, want, told string }{
			{"bob", "", "ada", "[ada reports]"}, {"ada", "cy", "cy", "[cy reports]"}, {"ada", "everyone", "bob cy", "[bob reports]"},
			{"bob", "all", "ada", "cy takes no messages from bob"}, {"di", "", "", "only its members post"},
		} {
			before := len(o.runs(run.KindMessage))
			o.play("#ask", message("books", "Words of "+c.from+". #post", fmt.Sprintf(`"mention": %q`, c.mention)))
			contains(t, o.ask(c.from, "#ask"), c.told)
			equal(t, strings.Join(answering(before), " "), c.want, c)
		}

		o.play("#room", together(use("list_teams", "{}"), use("team_members", `{"team": "books"}`), use("team_messages", `{"team": "books"}`)))
		contains(t, o.ask("ada", "#room"), `"lead":"ada"`, "Words of bob.", "Noted.")
		room := o.ask("cy", "#room")
		contains(t, room, "Words of ada.")
		lacks(t, room, "Words of bob.")
		room = o.ask("di", "#room")
		contains(t, room, "only its members read")
		lacks(t, room, "Words of", "Keep the books.")
	})
}

func TestARingOfThree(t *testing.T) {
	company := staff("ada", "").With(staff("bob", "budget: {tokens_per_run: 900000}")).With(staff("cy", "budget: {tokens_per_run: 900000}"))
	inBubble(t, model.Anthropic, company, func(t *testing.T, o *office) {
		ring := []string{"ada", "bob", "cy"}
		// spin has each pass the work on to so many of the next, and returns the runs that come of one chat.
		spin := func(ways int, cost int64) []run.Run {
			o.on("#ring", func(r request, turn int) (next reply) {
				if turn > 0 {
					return costing(1, 1, echo(r))
				}
				at := slices.IndexFunc(ring, func(slug string) bool { return strings.Contains(r.System, "persona of "+slug) })
				for i := range ways {
					next = together(next, message(ring[(at+i+1)%3], "#ring"))
				}
				return costing(cost, 1, next)
			})
			before := len(o.runs(run.KindMessage))
			o.tell("ada", "#ring")
			o.rests()
			return o.runs(run.KindMessage)[before:]
		}
		equal(t, len(spin(1, 1)), dispatch.MaxDepth)
		if forked := spin(2, 1); len(forked) > 2*dispatch.MaxRing {
			t.Fatalf("a ring that forks sent %d messages", len(forked))
		}
		costly := spin(1, 50_000)
		equal(t, len(costly), 4)
		contains(t, costly[3].Reason, "ada's budget.tokens_per_run, which all the work")
	})
}
