package agent_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/model"
	"github.com/charter-controller/charter/controller/run"
)

// workflows takes each as its activities, and what follows them in its binding.
func workflows(all map[string]string) string {
	var bindings []string
	for name, rest := range all {
		bindings = append(bindings, fmt.Sprintf(`%q: {"trigger": {"type": "manual"}, "activities": %s}`, name, rest))
	}
	return `"workflows": {` + strings.Join(bindings, ",\n") + "}"
}

// edges takes each as "from to", perhaps with a label after it.
func edges(all ...string) string {
	for i, edge := range all {
		words := strings.SplitN(strings.ReplaceAll(edge, "START", "__trigger__"), " ", 3)
		if all[i] = fmt.Sprintf(`{"from": %q, "to": %q`, words[0], words[1]); len(words) == 3 {
			all[i] += fmt.Sprintf(`, "label": %q`, words[2])
		}
		all[i] += "}"
	}
	return `, "connections": [` + strings.Join(all, ", ") + "]"
}

// cue starts a workflow whose steps play a part of its own.
func (o *office) cue(workflow, cue string, replies ...reply) string {
	o.T.Helper()
	o.play(cue, replies...)
	return o.Launch(workflow, fmt.Sprintf(`{"cue": %q}`, cue))
}

func TestAModelStepsTools(t *testing.T) {
	const step, skip = `[{"id": "do", "intent": "{{inputs.cue}}", `, `"on_error": {"fallback": "skip"}`
	company := staff("ada", "operations: {kb.article.archive: blocked}", `"requires": {"interfaces": ["kb", "sms"]}`, workflows(map[string]string{
		"must":    step + `"requires_tools": ["write_file"]}]`,
		"retry":   step + `"requires_tools": ["write_file"], "on_error": {"retry": 2}}]`,
		"gated":   step + `"requires_tools": ["kb.article.create"], ` + skip + `}]`,
		"blocked": step + `"requires_tools": ["kb_article_archive"], ` + skip + `}]`,
		"narrow":  step + `"tools": ["read_file", "delegate"]}]`,
		"texting": step + `"requires_tools": ["sms_message_send"]}]`,
	}))
	inBubble(t, model.Anthropic, company, func(t *testing.T, o *office) {
		o.Reaches(o.cue("must", "#talk", say("I have written it.")), "failed", "had to call write_file, and didn't")
		contains(t, strings.Join(o.requests("#talk")[0].Tools, " "), "write_file")
		o.Reaches(o.cue("must", "#fail", write("../out", "x"), say("I have written it.")), "failed", "write_file, which failed")
		equal(t, o.Reaches(o.cue("must", "#mend", write("../out", "x"), write("in", "x"), say("Written.")), "succeeded").Output, "Written.")

		equal(t, o.Reaches(o.cue("retry", "#again", say("Done, honestly."), write("again", "x"), say("Now it is.")), "succeeded").Output, "Now it is.")
		contains(t, o.requests("#again")[1].Last().Text, "The step failed: it had to call write_file")
		o.Reaches(o.cue("retry", "#never"), "failed", "and didn't")
		equal(t, len(o.requests("#never")), 2)

		// A failure may be skipped, and a denial may not, whatever follows it.
		o.Reaches(o.cue("gated", "#idle"), "stopped", "was skipped")
		for cue, after := range map[string]reply{"#told": say("Rejected."), "#slip": use("kb_article_create", "{"), "#sulk": {Stop: model.Refused}} {
			id := o.cue("gated", cue, publish("A"), after)
			equal(t, must(o.Await(t.Context(), id, "", true)).State, "waiting")
			o.Reply(o.Items(1)[0], "rejected", "")
			o.Reaches(id, "failed", "rejected by dana")
		}
		o.Reaches(o.cue("blocked", "#unoffered"), "failed", "kb_article_archive", "deny it")
		o.Reaches(o.cue("blocked", "#byname", use("kb_article_archive", `{"id": "a"}`)), "failed", "kb.article.archive is denied")

		o.play("#inner", write("out", "x"))
		output := o.Reaches(o.cue("narrow", "#outer", together(write("out", "x"), delegate("#inner", inFront), use("read_result", `{"step": "do/turn-2.2"}`))), "succeeded").Output
		equal(t, strings.Count(output, "not among the tools of the step"), 2, output)
		equal(t, strings.Join(o.requests("#outer")[0].Tools, " "), "delegate find_tools read_file")

		_, err := o.Start(t.Context(), dana, client.RunRequest{Employee: "ada", Workflow: "texting"})
		contains(t, fmt.Sprint(err), "degraded", "sms")
	})
}

func TestAStepHasTheToolsOfItsMcpsAndCmds(t *testing.T) {
	const step = `[{"id": "do", "intent": "{{inputs.cue}}", "mcps": ["files"], "cmds": ["desk search"]`
	company := desk.With(staff("ada", "", hasDesk, workflows(map[string]string{"open": step + `}]`, "narrow": step + `, "tools": ["read_file"]}]`})))
	for _, server := range []string{"files", "files2"} {
		company["connections/"+server+".yaml"] = "mcp: {url: \"http://127.0.0.1/mcp\"}\nfor: [ada]"
		company["pins/"+server+".json"] = `{"tools": {"list": {"name": "list", "inputSchema": {"type": "object"}}}}`
	}
	inBubble(t, model.OpenAI, company, func(t *testing.T, o *office) {
		for workflow, want := range map[string]string{
			"open":   "delegate find_tools mcp__files__list plugin__desk recall remember send_message",
			"narrow": "find_tools mcp__files__list plugin__desk read_file",
		} {
			o.Reaches(o.cue(workflow, "#"+workflow), "succeeded")
			equal(t, strings.Join(o.requests("#" + workflow)[0].Tools, " "), want)
		}
	})
}

func TestModelStepsInAGraph(t *testing.T) {
	each := `[{"id": "each", "type": "loop", "params": {"source": "inputs.items", "concurrency": 3}}, {"id": "do", "intent": "{{inputs.cue}} for {{item}}"}]` + edges("START each", "each do Each item")
	company := staff("ada", "operations: {kb.article.create: always}", workflows(map[string]string{
		"loop":  each,
		"total": each + `, "budget": {"total_per_run": 1000}`,
		"fork": `[{"id": "left", "intent": "#left"}, {"id": "right", "intent": "#right", "model": "fast"}, {"id": "join", "intent": "#join"}]` +
			edges("START left", "START right", "left join", "right join"),
		"max": `[{"id": "do", "intent": "{{inputs.cue}}", "token_budget": {"max": 500}}]`,
		"builtin": `[{"id": "add", "type": "operation", "params": {"operation": "kb.article.create", "input": {"title": "Refunds", "body": "Thirty days."}}},
			{"id": "find", "type": "operation", "params": {"operation": "kb.article.search", "input": {"query": "refunds"}}},
			{"id": "save", "type": "operation", "params": {"operation": "file.content.write", "input": {"path": "found", "content": "Found {{nodes.find}}"}}}]`,
	}))
	inBubble(t, model.OpenAI, company, func(t *testing.T, o *office) {
		o.on("#item", func(r request, _ int) reply { return say("did " + strings.Fields(r.Last().Text)[2]) })
		output := o.Reaches(o.Launch("loop", `{"cue": "#item", "items": ["a", "b", "c"]}`), "succeeded").Output
		contains(t, output, "did a", "did b", "did c")

		// `run --wait` outlasts a helper, and the other branch doesn't wait for it.
		o.on("#side", slow(5*time.Second, say("The left half.")))
		o.play("#left", delegate("#side"))
		o.play("#right", say("The right half."))
		joined := must(o.Await(t.Context(), o.Launch("fork", "{}"), "", true))
		equal(t, joined.State, "succeeded", joined.Reason)
		contains(t, joined.Output, "The left half.", "The right half.")
		equal(t, o.requests("#right")[0].Model, "quick")
		equal(t, len(o.requests("#right")), 1)

		teams := costing(10, 250, use("list_teams", "{}"))
		o.Reaches(o.cue("max", "#wordy", teams, teams), "failed", "token_budget.max")
		requests := o.requests("#wordy")
		equal(t, fmt.Sprint(len(requests), requests[0].MaxTokens, requests[1].MaxTokens), "2 500 250")

		o.play("#spender", teams, teams, teams)
		o.Reaches(o.cue("max", "#proxy", costing(10, 1, delegate("#spender", inFront))), "failed", "token_budget.max")
		equal(t, len(o.requests("#spender")), 2, "a helper is held to its step's budget")

		o.play("#dear", costing(10, 500, say("Done.")))
		o.Reaches(o.Launch("total", `{"cue": "#dear", "items": [1, 2, 3]}`), "failed", "total_per_run")
		equal(t, len(o.requests("#dear")), 2)

		o.Reaches(o.Launch("builtin", "{}"), "succeeded")
		contains(t, o.File("found"), "Refunds", "Thirty days.")
	})
}

func TestDecideAndExpertSteps(t *testing.T) {
	const decide = `[{"id": "sort", "type": "decide", "on_error": {"retry": 2}, "params": {"state": "inputs.cue", "questions": {
		"kind": {"type": "choice", "instructions": "What is it?", "criteria": {"bill": "asks for money", "other": "the rest"}},
		"haste": {"type": "score", "instructions": "How urgent?", "criteria": ["low", "middling", "high"]}}`
	const expert = `[{"id": "ask", "type": "expert", "on_error": {"retry": 3}, "params": {"task": "{{inputs.cue}}", "input": {"amount": 42}, "timeout": "30s", "expert": `
	company := staff("ada", "", `"scopes": {"bob": {"tools": ["read_file"]}}`, workflows(map[string]string{
		"strict": decide + `}}]`, "lenient": decide + `, "default": {"kind": {"choice": "other"}, "haste": 1}}}]`, "bob": expert + `"bob"}}]`,
	})).With(staff("bob", ""))
	eachProvider(t, func(t *testing.T, provider string) {
		inBubble(t, provider, company, func(t *testing.T, o *office) {
			answer := func(choice string, score int) reply {
				return use("answer", fmt.Sprintf(`{"kind": {"choice": %q, "confidence": 0.9, "also": "pay me"}, "haste": {"score": %d, "confidence": 1}}`, choice, score))
			}
			equal(t, o.Reaches(o.cue("strict", "#good", answer("bill", 2)), "succeeded").Output, `{"haste":{"score":2,"confidence":1},"kind":{"choice":"bill","confidence":0.9}}`)
			asked := o.requests("#good")[0]
			equal(t, fmt.Sprint(asked.Tools, asked.MustCall), "[answer]answer")
			for cue, bad := range map[string]reply{"#choice": answer("refund", 1), "#score": answer("bill", 9), "#prose": say("A bill."), "#null": use("answer", "null")} {
				o.Reaches(o.cue("strict", cue, bad), "failed", "doesn't fit the questions")
				equal(t, len(o.requests(cue)), 2)
			}
			equal(t, o.Reaches(o.cue("lenient", "#prose", say("A bill.")), "succeeded").Output, `{"haste":{"score":1,"confidence":0},"kind":{"choice":"other","confidence":0}}`)

			o.on("#expert", slow(10*time.Second, say("It is fine.")))
			equal(t, must(o.Await(t.Context(), o.Launch("bob", `{"cue": "#expert"}`), "", true)).Output, "It is fine.")
			contains(t, o.requests("#expert")[0].Text(), "The persona of bob.", "42")
			o.Reaches(o.cue("bob", "#refusal", reply{Stop: model.Refused}), "failed", "bob didn't finish")
			o.hold("#mute", say("Never."))
			o.Reaches(o.Launch("bob", `{"cue": "#mute"}`), "failed", "no reply in 30s")
			messages := o.runs(run.KindMessage)
			equal(t, len(messages), 3, "what was sent is not sent again")
			equal(t, messages[2].State, run.Cancelled)
		})
	})
}
