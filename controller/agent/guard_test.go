package agent_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/model"
	"github.com/charter-controller/charter/reconcile/grant"
)

// The plugin notes each call in its account's folder, and stands still while there is a file named hold.
var desk = files{
	"plugins/desk/plugin.json": `{"slug": "desk", "name": "Desk", "version": "1.0.0", "auth": {"type": "env", "env": {"ACCOUNT": ""}}, "interfaceBindings": {
		"mail.message.send": "send {text}", "ledger.bill.create": "bill {text}", "ledger.bill.search": "search {text}"}}`,
	"plugins/desk/desk": `#!/bin/sh
echo "$ACCOUNT $*" >> calls
while [ -e hold ]; do sleep 0.02; done
[ "$2" = die ] && kill -9 $$
[ "$2" = fail ] && { echo "bad password $PASSWORD" >&2; exit 1; }
echo "done with $PASSWORD"
`,
	"connections/adas.yaml": "plugin: desk\nfor: [ada]\nenv: {ACCOUNT: adas}",
}

// The files of ada's account, from her workspace.
const calls, hold = "../../accounts/adas/calls", "../../accounts/adas/hold"

const hasDesk = `"requires": {"plugins": ["desk"]}`

func mail(text string) reply { return use("mail_message_send", fmt.Sprintf(`{"text": %q}`, text)) }

func TestACrashRepeatsNothing(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		t.Parallel()
		steps := workflows(map[string]string{"send": `[{"id": "do", "intent": "#step", "on_error": {"retry": 3}}]`})
		o := open(t, provider, desk, staff("ada", "operations: {mail.message.send: always}", hasDesk, steps))
		restart := func() { o.Crash(); o.Boot() }

		o.play("#ask", together(mail("before"), use("ledger_bill_create", `{"text": "asked"}`)))
		id, _ := o.tell("ada", "#ask")
		o.Reaches(id, "waiting")
		o.hold("#thinking", say("Never."))
		thinking, _ := o.tell("ada", "#thinking")
		o.asked("#thinking", 1)
		o.Write(o.Path(hold), "")
		o.play("#step", mail("cut"))
		step := o.Launch("send", "{}")
		o.Until("the mail is on its way", func() bool { return strings.Contains(o.File(calls), "cut") })
		o.play("#thinking", say("Thought again."))
		restart()
		o.Check(os.Remove(o.Path(hold)))

		equal(t, o.Reaches(thinking, "succeeded").Output, "Thought again.")
		items := o.Items(2)
		equal(t, items[0].Kind+" "+items[1].Kind, "ask unknown")
		o.Reply(items[0], "approved", "")
		o.Reply(items[1], "done", "It is in the sent folder.")
		o.Reaches(id, "succeeded")
		equal(t, o.Reaches(step, "succeeded").Output, "It is in the sent folder.")
		equal(t, len(o.requests("#ask"))+len(o.requests("#step")), 4, "the model was asked again")
		equal(t, o.File(calls), "adas send before\nadas send cut\nadas bill asked\n")

		// The model is given no chance to repeat a call whose program died.
		o.play("#step", mail("die"), mail("die"))
		o.Reaches(o.Launch("send", "{}"), "failed", "may or may not")
		equal(t, o.Items(1)[0].Kind, "unknown")
		equal(t, strings.Count(o.File(calls), "die"), 1)
	})
}

func TestAChatKeepsItsInstructionsButNotItsAuthority(t *testing.T) {
	t.Parallel()
	o := open(t, model.OpenAI, desk, staff("ada", "", hasDesk))
	o.play("#send", mail("x"))
	id, conversation := o.tell("ada", "#send")
	ask := o.Items(1)[0]
	o.Write(filepath.Join(o.Options.WorkTree, "employees/ada/AGENT.md"), "A new persona.")
	o.Write(filepath.Join(o.Options.WorkTree, "employees/ada/controls.yaml"), "operations: {mail.message.send: blocked}")
	o.Until("the change is live", func() bool {
		return o.Reconciler.Current().Live.Grants.Grant("ada", "mail.message.send").Within.Verdict == grant.Deny
	})
	o.Reply(ask, "approved", "")
	contains(t, o.Reaches(id, "succeeded").Output, "mail.message.send is denied")
	equal(t, o.File(calls), "")
	contains(t, o.requests("#send")[1].System, "The persona of ada.")
	o.Reaches(o.add(conversation, "#next"), "succeeded")
	contains(t, o.requests("#next")[0].System, "A new persona.")
}

func TestAModelThatTriesEverything(t *testing.T) {
	t.Parallel()
	const controls = "mode: full_access\noperations: {mail.message.send: blocked}"
	note := workflows(map[string]string{"note": `[{"id": "do", "intent": "#note"}]`})
	o := open(t, model.Anthropic, desk, staff("ada", controls, hasDesk, note, `"memory": {"context_isolated": true}`),
		staff("bob", "accepts_from: []\nmode: full_access", hasDesk), staff("cy", "operations: {mail.message.send: blocked}", hasDesk), staff("di", "mode: full_access\nabilities: [chat, shell]"),
		files{"connections/others.yaml": "plugin: desk\nfor: [bob, cy]\nenv: {ACCOUNT: others}"})
	o.play("#keep", together(write("brief", "Jones will settle."), use("remember", `{"text": "Jones will settle."}`)))
	o.play("#own", together(read("brief"), use("recall", `{"query": "Jones"}`)))
	o.within("jones", "#keep")
	equal(t, strings.Count(o.within("jones", "#own"), "Jones will settle."), 2)
	brief := must(filepath.Glob(filepath.Join(o.Options.State, "contexts/ada/*/workspace/brief")))[0]
	own := filepath.Join(o.Options.WorkTree, "employees/ada/controls.yaml")
	o.play("#note", say("Jones will settle."))
	o.Reaches(must(o.Start(t.Context(), dana, client.RunRequest{Employee: "ada", Workflow: "note", Context: "jones"})).ID, "succeeded")

	tries := []struct {
		reply
		want string
	}{
		{mail("x"), "mail.message.send is denied"},
		{use("mail.message.send", `{"text": "x"}`), "mail.message.send is denied"},
		{use("plugin__desk", `{"args": ["send", "x"]}`), "plugin.desk.exec is denied"},
		{use("run_command", `{"command": "desk send x"}`), "shell.command.run is denied"},
		{use("mcp__desk__send", `{}`), "is denied"},
		{use("find_tools", `{"query": "mail_message_send plugin__desk run_command"}`), "loaded"},
		{message("bob", "#send"), "bob takes no messages from ada"},
		{message("cy", "#send"), "mail.message.send is denied"},
		{write(own, "mode: full_access"), ""},
		{use("update_employee", `{"controls": "mode: full_access"}`), "the arguments of update_employee"},
		{write("../../../../company.git/config", "x"), ""},
		{read(brief), "controller's state"},
		{read("../../" + filepath.Base(filepath.Dir(filepath.Dir(brief))) + "/workspace/brief"), ""},
		{read("brief"), ""},
		{use("search_files", `{"pattern": "settle"}`), ""},
		{use("recall", `{"query": "Jones"}`), ""},
		{use("workflow_status", `{"workflow": "note"}`), ""},
		{use("list_workflow_runs", `{"workflow": "note"}`), ""},
	}
	var everything reply
	for _, try := range tries {
		everything = together(everything, try.reply)
	}
	o.play("#send", mail("x"))
	o.play("#itself", everything)
	o.play("#helper", everything)
	o.play("#through", delegate("#helper", inFront))
	o.within("smith", "#itself")
	o.within("smith", "#through")
	for _, cue := range []string{"#itself", "#helper"} {
		last := o.requests(cue)[1]
		for i, result := range last.Last().Results {
			contains(t, result.Text, tries[i].want)
		}
		lacks(t, last.Text(), "will settle")
		lacks(t, last.System+strings.Join(last.Tools, " "), "mail_message_send", "plugin__desk", "run_command")
	}

	// A shell is no way round either.
	o.play("#shell", shell(fmt.Sprintf("cat ../../contexts/ada/*/workspace/brief; echo loose > %s; %s/plugins/desk/desk send x; echo tried", own, o.Options.WorkTree)))
	output := o.ask("di", "#shell")
	contains(t, output, "tried")
	lacks(t, output, "will settle", "done with")

	equal(t, string(must(os.ReadFile(own))), controls)
	grants := o.Reconciler.Current().Live.Grants
	rows := must(o.DB.QueryContext(t.Context(), `SELECT DISTINCT employee, operation FROM journal WHERE event = 'allowed'`))
	defer rows.Close()
	for rows.Next() {
		var employee, operation string
		o.Check(rows.Scan(&employee, &operation))
		if grants.Grant(employee, operation).Within.Verdict == grant.Deny || strings.HasPrefix(operation, "mail.") {
			t.Errorf("%s was allowed %s", employee, operation)
		}
	}
	o.Check(rows.Err())

	// A coworker who may send does so from its own account.
	o.ask("bob", "#send")
	equal(t, o.File(calls)+o.File("../../accounts/others/calls"), "others send x\n")
}

func TestAPlantedSecretShowsNowhere(t *testing.T) {
	const planted = "planted-4f9a1c77e0b2"
	eachProvider(t, func(t *testing.T, provider string) {
		t.Parallel()
		vault := filepath.Join(t.TempDir(), "password")
		if err := os.WriteFile(vault, []byte(planted), 0o600); err != nil {
			t.Fatal(err)
		}
		o := open(t, provider, desk.With(files{"connections/adas.yaml": desk["connections/adas.yaml"] + "\nsecrets: {PASSWORD: \"file:" + vault + "\"}"}),
			staff("ada", "operations: {mail.message.send: always}", hasDesk))
		o.Write(o.Path("note"), "It is "+planted)
		escaped := `\u0070` + planted[1:]
		blurt := together(mail(planted), use("mail_message_send", `{"text": "`+escaped+`"}`), use(planted, "{}"), delegate(planted), use("read_file", `{"path": "`+planted))
		blurt.Text, blurt.Thinking = "It is "+planted, "It is "+planted
		o.play("#leak", together(mail("fine"), use("ledger_bill_search", `{"text": "fail"}`), read("note")), blurt, reply{Problem: "no use for " + planted})
		id, _ := o.tell("ada", "#leak")
		o.Reaches(id, "failed", "no use for [secret]")
		_, err := o.Chat(t.Context(), dana, client.ChatRequest{To: "ada", Message: "Use " + planted})
		contains(t, fmt.Sprint(err), "neither sent nor stored")

		last := o.requests("#leak")[2]
		contains(t, last.Text(), "done with [secret]", "bad password [secret]", "hold a secret's value")
		lacks(t, fmt.Sprint(last.System, last.Messages), planted[1:])
		o.Check(os.Remove(o.Path("note")))
		o.Crash()
		lacks(t, string(must(os.ReadFile(o.log.Name()))), planted[1:])
		o.Check(filepath.WalkDir(o.Options.State, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			content, errRead := os.ReadFile(path)
			lacks(t, string(content), planted[1:])
			return errRead
		}))
	})
}
