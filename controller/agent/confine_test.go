package agent_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/model"
	"github.com/charter-controller/charter/controller/run"
)

func (o *office) within(context, cue string) string {
	o.T.Helper()
	return o.Reaches(o.send(client.ChatRequest{To: "ada", Message: cue, Context: context}).Runs[0], "succeeded").Output
}

func TestACoworkerCarriesNothingFromOneContextToAnother(t *testing.T) {
	t.Parallel()
	o := open(t, model.OpenAI, staff("ada", "", `"memory": {"context_isolated": true}`), staff("bob", ""))
	o.play("#habit", use("remember", `{"text": "Jones is our oldest client."}`))
	o.play("#keep", together(write("brief", "Jones will settle."), use("remember", `{"text": "Jones will settle."}`)))
	o.play("#look", together(read("brief"), use("recall", `{"query": "Jones"}`)))
	o.play("#tell", message("bob", "#keep"))
	o.play("#query", message("bob", "#look"))
	o.ask("bob", "#habit")
	o.within("jones", "#tell")

	same := o.within("jones", "#query")
	equal(t, strings.Count(same, "Jones will settle."), 2, same)
	for _, elsewhere := range []string{o.within("smith", "#query"), o.ask("bob", "#look")} {
		contains(t, elsewhere, "our oldest client")
		lacks(t, elsewhere, "will settle")
	}
}

func TestAnEventCarriesNothingFromOneContextToAnother(t *testing.T) {
	announce := workflows(map[string]string{"announce": `[{"id": "do", "intent": "#announce"}], "emit": "news"`})
	listen := listener("news", `"description": "#keep"`)
	for emitter, start := range map[string]string{"the isolated employee": "#run", "a coworker at work for it": "#tell"} {
		t.Run(emitter, func(t *testing.T) {
			t.Parallel()
			o := open(t, model.OpenAI, staff("ada", "", announce, `"memory": {"context_isolated": true}`), staff("bob", "", announce), staff("cy", "", listen))
			o.play("#announce", say("Jones will settle."))
			o.play("#run", use("run_workflow", `{"workflow": "announce"}`))
			o.play("#tell", message("bob", "#run"))
			o.play("#keep", together(write("brief", "Jones will settle."), use("remember", `{"text": "Jones will settle."}`)))
			o.play("#look", together(read("brief"), use("recall", `{"query": "Jones"}`)))
			o.play("#query", message("cy", "#look"))
			o.within("jones", start)
			o.rests()

			same := o.within("jones", "#query")
			lacks(t, o.within("smith", "#query")+o.ask("cy", "#look"), "will settle")
			equal(t, strings.Count(same, "Jones will settle."), 2, same)
		})
	}
}

func shell(command string) reply { return use("run_command", fmt.Sprintf(`{"command": %q}`, command)) }

// No sandbox can seal a watched folder that is the workspace itself.
func TestAModelThatSetsItselfOffStopsAtItsDailyBudget(t *testing.T) {
	t.Parallel()
	again := `"workflows": {"again": {"trigger": {"type": "folder", "path": ".", "debounce_secs": 0}, "description": "#again"}}`
	o := open(t, model.OpenAI, staff("ada", "mode: full_access\nabilities: [chat, shell]\nbudget: {tokens_per_day: 60000}", again))
	o.play("#again", costing(20_000, 0, shell("echo more >> ball")), costing(1, 1, say("Done.")))
	o.Write(o.Path("ball"), "")
	o.Until("the budget is used up", func() bool { return o.Count(`SELECT count(*) FROM runs WHERE reason LIKE '%tokens_per_day%'`) > 0 })
	o.rests()
	equal(t, strings.Count(o.File("ball"), "more"), 3)
	equal(t, len(o.runs(run.KindWorkflow)) >= 3, true)
}
