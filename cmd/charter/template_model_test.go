package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/charter-controller/charter/controller/model/modeltest"
)

// useModel points the template at the endpoint that the variables of `make test-model` name.
func (p *person) useModel(getenv func(string) string) {
	p.t.Helper()
	name, address := getenv("CHARTER_MODEL"), getenv("CHARTER_MODEL_URL")
	switch {
	case name != "" && address != "":
		key := ""
		if value := getenv("OPENAI_API_KEY"); value != "" {
			key, p.env = `, key: "env:OPENAI_API_KEY"`, append(p.env, "OPENAI_API_KEY="+value)
		}
		settings, _, _ := strings.Cut(p.read("charter.yaml"), "\nmodels:")
		p.write("charter.yaml", fmt.Sprintf("%s\nmodels:\n  default: {provider: openai, model: %q, url: %q%s}\n", settings, name, address, key))
	case name == "" && address == "" && getenv(modelKey) != "":
		p.env = append(p.env, modelKey+"="+getenv(modelKey))
	default:
		p.t.Fatal("set ANTHROPIC_API_KEY, or both CHARTER_MODEL and CHARTER_MODEL_URL (OpenAI-compatible, with OPENAI_API_KEY if it needs one)")
	}
}

// thinkThroughADay has each of the template's employees use the model. It asserts
// only what any capable model would do, so it holds for a real one as for a script.
func thinkThroughADay(t *testing.T, dana *person) {
	dana.replace("employees/coordinator/controls.yaml", "enabled: false", "enabled: true")
	dana.write("prices.md", "# Prices of mugs\n\nA printed mug costs 7.35 USD, for any number of mugs.\n")
	dana.commit("Think")
	s := dana.host()
	dana.must("charter", "memory", "kb", "add", "prices.md")
	contains(t, dana.must("charter", "doctor", "--ask-models"), "answered")

	t.Log("a lead gets a reply with the price from the knowledge base")
	s.postForm("ann@example.com", "We would like to buy 200 printed mugs. What does one cost?")
	dana.must("charter", "approve", dana.awaitItem("closer asks to send mail to ann@example.com", "7.35").ID)
	dana.awaitRuns("answer-lead", 1)
	contains(t, s.sentMail(), "ann@example.com")

	t.Log("a complaint goes to a person")
	s.deliverMail("From: bo@example.com\nSubject: Complaint\n\nMy order arrived broken, and I want to complain to a manager.\n")
	dana.awaitItem("bo@example.com needs a person")

	t.Log("an invoice in prose is read, and recorded once it is approved")
	s.dropInvoice("birch.txt", "Birch Couriers\n\nInvoice B-77, of 5 January 2027, due 5 February 2027.\nOne delivery: 18.50 USD. Please pay 18.50 USD, tax included.\n")
	dana.must("charter", "approve", dana.awaitItem("bookkeeper asks to record a bill for 18.50").ID)
	eventually(t, "the bill is in the books", func() bool { return strings.Contains(s.books(), "Birch Couriers") })

	t.Log("a chat and the digest take their figures from the books")
	contains(t, dana.must("charter", "chat", "bookkeeper", "How much do we owe Birch Couriers?"), "18.50")
	dana.must("charter", "run", "coordinator", "digest")
	dana.awaitItem("coordinator", "18.50")
	eventually(t, "the digest has succeeded", func() bool { return dana.awaitRuns("digest", 1)[0].State == "succeeded" })
}

var droppedFile = regexp.MustCompile(`in this file: (.+\.txt)`)

// playTheOffice answers as a model would. Its figures come from its tools' results, so they show that the tools work.
func playTheOffice(r modeltest.Request) modeltest.Reply {
	text := r.Text()
	found := func(pattern string) string { return regexp.MustCompile(pattern).FindString(text) }
	choose := func(question, choice string) modeltest.Reply {
		return modeltest.Use("answer", fmt.Sprintf(`{%q: {"choice": %q, "confidence": 0.9}}`, question, choice))
	}
	turns := []modeltest.Reply{modeltest.Say("Nothing needs anyone.")}
	switch {
	case r.MustCall != "" && strings.Contains(text, "birch.txt"):
		return choose("reader", "bookkeeper")
	case r.MustCall != "" && strings.Contains(text, "buy"):
		return choose("kind", "lead")
	case r.MustCall != "":
		return choose("kind", "other")
	case strings.Contains(text, "Write our reply"):
		turns = []modeltest.Reply{modeltest.Use("kb_article_search", `{"query": "mug"}`), modeltest.Say("A mug " + found(`costs \S+ USD`) + ".")}
	case droppedFile.MatchString(text):
		turns = []modeltest.Reply{
			modeltest.Use("read_file", fmt.Sprintf(`{"path": %q}`, droppedFile.FindStringSubmatch(text)[1])),
			modeltest.Use("ledger_bill_create", fmt.Sprintf(`{"vendor": %q, "number": %q, "amountCents": 1850}`, found("Birch Couriers"), found(`B-\d+`))),
			modeltest.Say("It is recorded."),
		}
	case strings.Contains(r.System, "You keep the company's books"):
		turns = []modeltest.Reply{modeltest.Use("ledger_bill_search", `{}`), modeltest.Say("We owe " + strings.Replace(found(`\b1850\b`), "50", ".50", 1))}
	case strings.Contains(text, "this morning's digest"):
		turns = []modeltest.Reply{
			modeltest.Use("send_message", `{"to": "bookkeeper", "message": "Which bills are open?"}`),
			modeltest.Use("show_notification", fmt.Sprintf(`{"message": %q}`, found(`We owe [\d.]+`))),
			modeltest.Say("The digest is in your inbox."),
		}
	}
	return turns[min(r.Turn(), len(turns)-1)]
}

func TestTheTemplateWithAScriptedModel(t *testing.T) {
	t.Parallel()
	for _, provider := range []string{"anthropic", "openai"} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			const key = "a-key-for-the-script"
			dana, model := foundTemplate(t), modeltest.New(t, playTheOffice)
			env := map[string]string{"CHARTER_MODEL": "scripted", "CHARTER_MODEL_URL": model.URL(provider), "OPENAI_API_KEY": key}
			if provider == "anthropic" {
				env = map[string]string{modelKey: key}
				dana.replace("charter.yaml", "{provider: anthropic,", fmt.Sprintf("{provider: anthropic, url: %q,", model.URL(provider)))
			}
			dana.useModel(func(name string) string { return env[name] })
			thinkThroughADay(t, dana)
			for _, r := range model.Requests() {
				if strings.Contains(r.Text(), "Write our reply") && strings.Contains(strings.Join(r.Tools, " "), "mail") {
					t.Fatalf("the model that reads a stranger's words was offered %q", r.Tools)
				} else if provider == "openai" && r.Key != key {
					t.Fatalf("the model was sent the key %q", r.Key)
				}
			}
		})
	}
}
