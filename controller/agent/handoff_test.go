package agent_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/model"
	"github.com/charter-controller/charter/controller/run"
)

// listener gives the wiring of one workflow that hears an event.
func listener(event, rest string) string {
	return fmt.Sprintf(`"workflows": {"listen": {"trigger": {"type": "event", "sources": [%q]}, %s}}`, event, rest)
}

func TestWhoWakesAfterAModelStep(t *testing.T) {
	company := staff("ada", "", workflows(map[string]string{"qualify": `[{"id": "do", "intent": "{{inputs.cue}}"}], "emit": "lead.found"`})).
		With(staff("bob", "", listener("lead.found", `"description": "#follow"`))).
		With(staff("cy", "", listener("Lead.found", `"description": "#follow"`))).
		With(staff("di", "", listener("lead.found", `"activities": [{"id": "do", "intent": "#follow", "requires_tools": ["mail_message_send"]}]`)))
	inBubble(t, model.OpenAI, company, func(t *testing.T, o *office) {
		o.Reaches(o.cue("qualify", "#blank", say(" ")), "stopped", "had no output")
		equal(t, len(o.runs(run.KindWorkflow)), 1, "a branch that ended emitted")

		// An answer that has nothing to report is still an answer. A listener with no mail holds up no one.
		o.Reaches(o.cue("qualify", "#idle", say("Nothing to do.")), "succeeded")
		o.rests()
		var woken []string
		for _, r := range o.runs(run.KindWorkflow)[2:] {
			woken = append(woken, r.Employee+" "+string(r.State))
		}
		equal(t, strings.Join(woken, ", "), "bob succeeded, di failed")
		contains(t, o.requests("#follow")[0].Text(), "Nothing to do.")
	})
}

func TestAToolThatIsLoadedFromTheStartStillAsks(t *testing.T) {
	inBubble(t, model.OpenAI, staff("ada", "", `"requires": {"interfaces": ["kb"], "tools": ["kb_article_create"]}`), func(t *testing.T, o *office) {
		o.play("#publish", publish("Hours"))
		o.tell("ada", "#publish")
		equal(t, o.Items(1)[0].Operation, "kb.article.create")
		contains(t, strings.Join(o.requests("#publish")[0].Tools, " "), "kb_article_create")
	})
}

func TestAnInstalledSkillNeedsNoGrant(t *testing.T) {
	t.Parallel()
	o := open(t, model.OpenAI, staff("ada", ""), files{"skills/vat/SKILL.md": "---\nname: vat\ndescription: Works out tax.\n---\nAdd a fifth."})
	o.play("#tax", use("use_skill", `{"name": "vat"}`))
	contains(t, o.ask("ada", "#tax"), "Add a fifth.")
	contains(t, o.requests("#tax")[0].System, "vat: Works out tax.")
}

func TestAPasswordThatIsTypedIntoAChatIsNotKept(t *testing.T) {
	inBubble(t, model.OpenAI, staff("ada", ""), func(t *testing.T, o *office) {
		for _, message := range []string{"password: plum-orchard-91", "Log in at https://ann:plum-orchard-91@mail.alder.example"} {
			_, err := o.Chat(t.Context(), dana, client.ChatRequest{To: "ada", Message: message})
			contains(t, fmt.Sprint(err), "neither sent nor stored", "charter connect")
		}
		equal(t, len(o.runs("")), 0)
	})
}
