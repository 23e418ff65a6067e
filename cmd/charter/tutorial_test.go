package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/charter-controller/charter/controller/model/modeltest"
)

// TestTheTutorialDoesWhatItSays types each command of docs/tutorial.md, and looks for each line that the page shows under it.
func TestTheTutorialDoesWhatItSays(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	dana := newPerson(t, "dana")
	dana.dir = dana.home
	var s *server
	var model *modeltest.Server
	ours := map[string]string{} // what stands here for an address, a folder or an id on the page
	for _, step := range consoleSteps(string(page)) {
		for theirs, here := range ours {
			step.command = strings.ReplaceAll(step.command, theirs, here)
		}
		switch words := strings.Fields(step.command); {
		case words[0] == "cd":
			dana.dir = filepath.Join(dana.dir, words[1])
			model = dana.think("anthropic", playTheTutorial)
			dana.must("git", "commit", "-qa", "--amend", "--no-edit")
			continue
		case strings.HasPrefix(step.command, "charter serve "):
			s = dana.serve(words...) // whose own --state and --listen come last, and count
			ours["../state"], ours["http://127.0.0.1:7420"] = s.state, s.url
			continue
		}
		// A reader is slower than a trigger, so a command that only looks may be repeated.
		looks := step.command == "charter inbox" || step.command == "charter status"
		for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
			output := dana.must("sh", "-c", step.command)
			if missing := step.missingFrom(output, ours); missing == "" {
				break
			} else if !looks || time.Now().After(deadline) {
				t.Fatalf("the page says that `%s` shows %q, but it shows:\n%s", step.command, missing, output)
			}
		}
		if step.command == "charter status" {
			s.awaitWatch()
		}
	}
	for _, given := range []string{`You never write "unfortunately".`, "Write in British English", "500 mugs a month"} {
		if !slices.ContainsFunc(model.Requests(), func(r modeltest.Request) bool { return strings.Contains(r.System, given) }) {
			t.Errorf("no prompt had %q", given)
		}
	}
}

// consoleStep is a command in a console block, and lines of its output in their order.
type consoleStep struct {
	command string
	shows   []string
}

func consoleSteps(page string) (steps []consoleStep) {
	for _, block := range regexp.MustCompile("(?s)```console(\n.*?)\n```").FindAllStringSubmatch(page, -1) {
		for _, text := range strings.Split(block[1], "\n$ ")[1:] {
			if lines := strings.Split(text, "\n"); strings.HasSuffix(lines[0], "<<'END'") {
				steps = append(steps, consoleStep{command: text})
			} else {
				steps = append(steps, consoleStep{lines[0], lines[1:]})
			}
		}
	}
	return steps
}

var exampleID = regexp.MustCompile(`\b(ask|proposal|run)-[a-z0-9]{12}\b`)

// missingFrom returns the first line that the output lacks. Spacing doesn't count, and
// … is any text. Each id on the page is noted in ids, with the one that stood in its place.
func (step consoleStep) missingFrom(output string, ids map[string]string) string {
	squeeze := func(line string) string { return strings.Join(strings.Fields(line), " ") }
	lines := strings.Split(output, "\n")
	for _, shown := range step.shows {
		pattern := strings.NewReplacer(" … ", " .*", "… ", ".* ", "…", ".*").Replace(regexp.QuoteMeta(squeeze(shown)))
		form := regexp.MustCompile("^" + exampleID.ReplaceAllString(pattern, `($1-[a-z0-9]+)`) + "$")
		i := slices.IndexFunc(lines, func(line string) bool { return form.MatchString(squeeze(line)) })
		if i < 0 {
			return shown
		}
		for n, id := range exampleID.FindAllString(shown, -1) {
			ids[id] = form.FindStringSubmatch(squeeze(lines[i]))[n+1]
		}
		lines = lines[i+1:]
	}
	return ""
}

func playTheTutorial(r modeltest.Request) modeltest.Reply {
	task := r.Messages[0].Text
	follow := func(replies ...modeltest.Reply) modeltest.Reply { return replies[min(r.Turn(), len(replies)-1)] }
	search, done := modeltest.Use("kb_article_search", `{"query": "open"}`), modeltest.Say("Done.")
	switch {
	case r.MustCall != "" && strings.Contains(task, "quote"):
		return choosing("kind", "lead")
	case r.MustCall != "":
		return choosing("kind", "question")
	case strings.Contains(task, "from Ann"):
		return follow(modeltest.Use("mail_inbox_read", `{}`), search,
			modeltest.Use("mail_message_send", `{"body": "We are open from 9 to 5.", "subject": "Re: Hours", "to": "ann@acme.example"}`), done)
	case strings.Contains(task, "named gaps"):
		return follow(modeltest.Use("create_workflow", `{"name": "gaps", "definition": {"trigger": {"type": "manual"},
			"activities": [{"id": "list", "intent": "List the gaps.", "requires_tools": ["mail_inbox_read"]}]}}`), done)
	case strings.Contains(task, "List the gaps."):
		return follow(modeltest.Use("mail_inbox_read", `{}`), done)
	case strings.Contains(r.System, "You are Chief of Staff"):
		return follow(modeltest.Use("list_coworkers", `{}`), modeltest.Use("send_message", `{"to": "sales-rep", "message": "Your week?"}`), done)
	}
	return follow(search, modeltest.Say("Thank you for writing."))
}
