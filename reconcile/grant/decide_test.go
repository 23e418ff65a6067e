package grant_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/schematest"
)

const (
	controls = "employees/e/controls.yaml"
	wiring   = "employees/e/agent.json"
	lawFile  = "company/laws/law.md"
	pay      = "ledger.billpayment.create"
)

var (
	modes = []schema.Mode{schema.ModePlan, schema.ModeAsk, schema.ModeAutomatic, schema.ModeFullAccess}
	// One operation of each mark, and one that no catalog lists.
	marked  = []string{"kiln.heat.get", "kiln.door.shut", "kiln.firing.start", "kiln.gas.buy", "kiln.what.ever"}
	catalog = "operations: {kiln.heat.get: read, kiln.door.shut: change, kiln.firing.start: gated, kiln.gas.buy: critical}"
)

func compile(t testing.TB, files schematest.Files) *grant.Table {
	t.Helper()
	table, _ := grant.Compile(schematest.Load(t, files), nil)
	return table
}

func measure(t testing.TB, arguments string) grant.Args {
	t.Helper()
	args, err := grant.ReadArgs([]byte(arguments))
	if err != nil {
		t.Fatal(err)
	}
	return args
}

// letter writes a verdict as the tables below do: - deny, O ask an owner, ? ask, + allow.
func letter(v grant.Verdict) string {
	return map[grant.Verdict]string{grant.Deny: "-", grant.AskOwner: "O", grant.Ask: "?", grant.Allow: "+"}[v]
}

func law(ceiling, rest string) string {
	return "---\nlaw: L\nceiling: " + ceiling + "\n" + rest + "\n---\n"
}

func TestEveryRowInEveryModeForEveryMark(t *testing.T) {
	const (
		always  = "always"
		past    = "{setting: always, max_per_day: 0}"
		ceiling = `{"ceiling": {"kiln.*": "approval"}}`
	)
	blocks, reserves := law("kiln.*", ""), law("kiln.*", "reserved_to: owner")
	// A group for each mode: plan, ask, automatic, full_access.
	// In a group, a letter for each mark: read, change, gated, critical, unlisted.
	// Each case also has what would give a later row, to show that it comes first.
	for _, tc := range []struct {
		row, want, setting, law, wiring, hardLimit, controls string
		rule                                                 grant.Rule // of a gated call in automatic mode
		at                                                   string
	}{
		{row: "1 hard limit", want: "----- ----- ----- -----", setting: always, hardLimit: "paused", rule: grant.RuleHardLimit},
		{row: "1 disabled", want: "----- ----- ----- -----", setting: always, controls: "enabled: false", rule: grant.RuleHardLimit, at: controls + ":2"},
		{row: "2 outside the job", want: "----- ----- ----- -----", setting: always, law: blocks, controls: "interfaces: []", rule: grant.RuleJob, at: wiring},
		{row: "3 law", want: "----- ----- ----- -----", setting: always, law: blocks, rule: grant.RuleLaw, at: lawFile + ":3"},
		{row: "4 blocked", want: "----- ----- ----- -----", setting: "blocked", law: reserves, rule: grant.RuleBlocked, at: controls + ":6"},
		{row: "4 past a limit", want: "----- ----- ----- -----", setting: "{setting: always, max_per_day: 0, otherwise: blocked}", wiring: ceiling, rule: grant.RuleBlocked, at: controls + ":6"},
		{row: "5 and 6 reserved", want: "O---- OOOOO OOOOO OOOOO", setting: always, law: reserves, wiring: ceiling, rule: grant.RuleReserved, at: lawFile + ":3"},
		{row: "7 ceiling", want: "O---- OOOOO OOOOO OOOOO", setting: always, wiring: ceiling, rule: grant.RuleCeiling, at: wiring + ":1"},
		{row: "7 before 8", want: "O---- OOOOO OOOOO OOOOO", setting: "approval", wiring: ceiling, rule: grant.RuleCeiling, at: wiring + ":1"},
		{row: "8 approval", want: "?---- ???O? ???O? ???O?", setting: "approval", rule: grant.RuleApproval, at: controls + ":6"},
		{row: "8 past a limit", want: "?---- ???O? ???O? ???O?", setting: past, rule: grant.RuleApproval, at: controls + ":6"},
		{row: "9 always", want: "+---- +++++ +++++ +++++", setting: always, rule: grant.RuleAlways, at: controls + ":6"},
		{row: "10 and 11 no control", want: "+---- +??O? ++?O? +++O+", rule: grant.RuleMode, at: controls + ":1"},
	} {
		t.Run(tc.row, func(t *testing.T) {
			tableIn := func(mode schema.Mode) *grant.Table {
				text := fmt.Sprintf("mode: %s\ninterfaces: [kiln]\n", mode)
				if tc.controls != "" {
					text = fmt.Sprintf("mode: %s\n%s\n", mode, tc.controls)
				}
				files := schematest.Files{"catalog.yaml": catalog, "plugins/kiln/plugin.json": `{"slug": "kiln", "interfaceBindings": {"kiln.what.ever": "x"}}`}
				if tc.setting != "" {
					text += "operations:\n  " + strings.Join(marked, ": "+tc.setting+"\n  ") + ": " + tc.setting
				}
				for path, content := range map[string]string{controls: text, lawFile: tc.law, wiring: tc.wiring} {
					if content != "" {
						files[path] = content
					}
				}
				return compile(t, files)
			}
			var own, ofRun string
			automatic := tableIn(schema.ModeAutomatic)
			for _, mode := range modes {
				table := tableIn(mode)
				for _, operation := range marked {
					call := grant.Call{Employee: "e", Operation: operation, HardLimit: tc.hardLimit}
					d := table.Decide(call)
					if own += letter(d.Verdict); d.Reason() == "" {
						t.Errorf("%+v gives no reason", d)
					}
					call.Mode = mode
					ofRun += letter(automatic.Decide(call).Verdict)
				}
				own, ofRun = own+" ", ofRun+" "
			}
			if own != tc.want+" " || ofRun != own {
				t.Errorf("want %s; got %sin its own mode, and %sin a run's", tc.want, own, ofRun)
			}
			if d := automatic.Decide(grant.Call{Employee: "e", Operation: "kiln.firing.start", HardLimit: tc.hardLimit}); d.Rule != tc.rule || d.At.String() != tc.at {
				t.Errorf("decided by rule %d at %s", d.Rule, d.At)
			}
		})
	}
}

// verdicts checks lines such as "+ mail.inbox.read".
func verdicts(t *testing.T, table *grant.Table, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if d := table.Decide(grant.Call{Employee: "e", Operation: line[2:]}); letter(d.Verdict) != line[:1] {
			t.Errorf("want %s, got %s: %s", line, letter(d.Verdict), d.Reason())
		}
	}
}

func TestMostSpecificControlWins(t *testing.T) {
	table := compile(t, schematest.Files{controls: `
interfaces: [ledger]
operations: {"*": blocked, ledger.bill.create: always, ledger.*: approval, ledger.bill.*: blocked}`})
	verdicts(t, table, "+ ledger.bill.create", "- ledger.bill.search", "? ledger.balance.get", "O "+pay, "- file.content.read", "- ledger", "- ")
	if d := table.Decide(grant.Call{Employee: "nobody", Operation: "file.content.read"}); d.Verdict != grant.Deny {
		t.Errorf("a stranger got %s", d.Verdict)
	}
}

func TestJob(t *testing.T) {
	bank := schematest.Files{"plugins/bank/plugin.json": `{"slug": "bank", "auth": {"type": "env"}, "interfaceBindings": {"ledger.balance.get": "x"}}`}
	watch := func(target string) string {
		return `{"workflows": {"w": {"trigger": {"type": "watch", "plugin": "` + target + `", "event": "new"}}}}`
	}
	for text, want := range map[string][]string{
		`{}`: {"+ file.content.read", "- web.page.fetch", "- ledger.balance.get", "- plugin.bank.exec", "- workflow.command.run"},
		`{"requires": {"interfaces": ["ledger"]}}`:                      {"+ ledger.balance.get", "? ledger.new.term", "- plugin.bank.exec"},
		`{"requires": {"interfaces": ["shell", "workflow", "plugin"]}}`: {"- shell.command.run", "- workflow.command.run", "- plugin.bank.exec"},
		`{"requires": {"plugins": ["bank"]}}`:                           {"+ ledger.balance.get", "- ledger.bill.search", "? plugin.bank.exec"},
		`{"requires": {"tools": ["ledger_balance_get"]}}`:               {"- ledger.balance.get"},
		watch("mail"): {"+ mail.inbox.read"},
		watch("bank"): {"+ ledger.balance.get", "- ledger.bill.search"},
		`{"workflows": {"w": {"trigger": {"type": "manual"}, "activities": [
			{"id": "a", "type": "command", "params": {"command": "true"}},
			{"id": "b", "type": "http", "params": {"url": "https://alder.example"}}]}}}`: {"+ workflow.command.run", "- shell.command.run", "- web.http.get"},
	} {
		verdicts(t, compile(t, bank.With(schematest.Files{wiring: text})), want...)
	}
}

func TestLimits(t *testing.T) {
	for _, tc := range []struct {
		limit        string
		used         grant.Usage
		within, past []string
	}{
		{limit: "max_cents: 500",
			within: []string{`{"amountCents": 500}`, `{"amount_cents": 0}`, `{"amountCents": "42"}`},
			past: []string{
				`{"amountCents": 501}`, ``, `{}`, `{"amountCents": null}`, `{"amountCents": -1}`, `{"amountCents": 4.5}`, `{"amountCents": 1e2}`,
				`{"amountCents": 99999999999999999999}`, `{"amountCents": [1]}`, `{"amountCents": "0900"}`, `{"amount": 1}`, `{"bill": {"amountCents": 1}}`,
				`{"amountCents": 1, "amountCents": 1}`, `{"amountCents": 1, "amount_cents": 900}`, `{"amountCents": 1, "amount": 900}`,
				`{"amountCents": 1, "\u0041mountCents": 900}`, `{"amountCents": 1, "amountCentſ": 900}`, `{"amountCents": 1, "lines": [{"amountCents": 900}]}`,
			}},
		{limit: "max_cents_per_day: 500", used: grant.Usage{Cents: 400}, within: []string{`{"amountCents": 100}`}, past: []string{`{"amountCents": 101}`, `{}`, `{"amountCents": -5}`}},
		{limit: "max_per_day: 3", used: grant.Usage{Calls: 2}, within: []string{`{}`}},
		{limit: "max_per_day: 3", used: grant.Usage{Calls: 3}, past: []string{`{}`}},
		{limit: "until: 2027-03-31", within: []string{`{}`}},
		{limit: "until: 2027-03-30", past: []string{`{}`}},
		{limit: "recipients: []", past: []string{`{}`, `{"to": "a@alder.example"}`}},
		{limit: `recipients: ["@alder.example", bo@birch.example, "+4930123456"]`,
			within: []string{`{"to": "A@Alder.Example"}`, `{"to": "Bo <bo@birch.example>, a@alder.example", "cc": ""}`, `{"recipients": ["a@alder.example"], "bcc": []}`, `{"to": "+4930123456"}`},
			past: []string{
				`{}`, `{"to": ""}`, `{"to": 5}`, `{"to": "a@birch.example"}`, `{"to": "jimbo@birch.example"}`, `{"to": "a@notalder.example"}`, `{"to": "a@sub.alder.example"}`,
				`{"to": "a@alder.example", "bcc": "x@oak.example"}`, `{"to": "a@alder.example", "to": "b@alder.example"}`, `{"to": "a@alder.example", "cc": [{"email": "x@oak.example"}]}`,
				`{"to": "x@oak.example <a@alder.example>"}`, `{"to": "\"x@oak.example\"@alder.example"}`, `{"to": "x%oak.example@alder.example"}`,
				`{"to": "a@alder.example\nBcc: x"}`, `{"to": "a@alder.example", "cc": "all:;"}`, `{"to": "a@alder.example", "copy": {"to": "x@oak.example"}}`,
			}},
		{limit: "counterparties: [Kiln Co, 42]",
			within: []string{`{"vendor": " kiln co"}`, `{"vendorId": 42}`},
			past:   []string{`{}`, `{"payee": "Oak"}`, `{"vendor": "\u212Ailn Co"}`, `{"vendor": "Kiln Co", "payee": "Oak"}`, `{"vendor": "Kiln Co", "vendor": "Kiln Co"}`, `{"vendor": ["Kiln Co"]}`}},
		{limit: "hosts: [alder.example, .birch.example]",
			within: []string{`{"url": "https://Alder.example:8443/x"}`, `{"host": "a.b.birch.example"}`},
			past: []string{
				`{}`, `{"url": "https://a.alder.example"}`, `{"url": "https://birch.example"}`, `{"url": "https://alder.example@oak.example"}`, `{"url": "https://oak.example/alder.example"}`,
				`{"url": "https://oak.example\\.birch.example"}`, `{"url": "http://[::1%25.birch.example]/"}`, `{"urls": ["https://alder.example", "https://oak.example"]}`, `{"url": "alder.example", "url": "alder.example"}`,
			}},
	} {
		for otherwise, past := range map[string]grant.Verdict{"": grant.AskOwner, ", otherwise: blocked": grant.Deny} {
			table := compile(t, schematest.Files{controls: "interfaces: [ledger]\noperations: {" + pay + ": {setting: always, " + tc.limit + otherwise + "}}"})
			for want, calls := range map[grant.Verdict][]string{grant.Allow: tc.within, past: tc.past} {
				for _, arguments := range calls {
					if d := table.Decide(grant.Call{Employee: "e", Operation: pay, Args: measure(t, arguments), Used: tc.used, Day: "2027-03-31"}); d.Verdict != want {
						t.Errorf("%s%s with %s: got %s, since %s", tc.limit, otherwise, arguments, d.Verdict, d.Reason())
					}
				}
			}
		}
	}
}

func TestUnreadableArguments(t *testing.T) {
	for _, arguments := range []string{`[]`, `null`, `{"a": 1} {}`, `{"a"`, `{"a": ` + strings.Repeat("[", 40) + strings.Repeat("]", 40) + `}`} {
		if _, err := grant.ReadArgs([]byte(arguments)); err == nil {
			t.Errorf("%s was read", arguments)
		}
	}
}

func TestDayIsTheCompanys(t *testing.T) {
	table := compile(t, schematest.Files{"charter.yaml": schematest.Charter + "timezone: Europe/Berlin"})
	if day := table.Day(time.Date(2027, 3, 31, 22, 30, 0, 0, time.UTC)); day != "2027-04-01" {
		t.Errorf("got %s", day)
	}
}

func TestBounds(t *testing.T) {
	const bill = `{"amountCents": 60, "vendor": "Oak"}`
	for _, tc := range []struct {
		bound, operation, args string
		used                   grant.Usage
		stale                  time.Duration
		want                   string
	}{
		{bound: "spend_per_operation_cents", operation: pay, args: `{"amountCents": 100}`, want: "+"},
		{bound: "spend_per_operation_cents", operation: pay, args: `{"amountCents": 101}`, want: "O"},
		{bound: "spend_per_operation_cents", operation: pay, args: `{}`, want: "O"},
		{bound: "spend_per_operation_cents", operation: "ledger.new.term", args: `{"amount": 1}`, want: "?"},
		{bound: "spend_per_operation_cents", operation: "ledger.budget.upsert", args: `{"amountCents": 900}`, want: "+"},
		{bound: "spend_per_day_cents", operation: pay, args: bill, used: grant.Usage{CompanyCents: 40}, want: "+"},
		{bound: "spend_per_day_cents", operation: pay, args: bill, used: grant.Usage{CompanyCents: 41}, want: "O"},
		{bound: "spend_per_counterparty_day_cents", operation: pay, args: bill, used: grant.Usage{CounterpartyCents: 40}, want: "+"},
		{bound: "spend_per_counterparty_day_cents", operation: pay, args: bill, used: grant.Usage{CounterpartyCents: 41}, want: "O"},
		{bound: "spend_per_counterparty_day_cents", operation: pay, args: `{"amountCents": 1}`, want: "O"},
		{bound: "irreversible_per_day", operation: "ledger.budget.upsert", used: grant.Usage{CompanyGatedCalls: 99}, want: "+"},
		{bound: "irreversible_per_day", operation: "ledger.budget.upsert", used: grant.Usage{CompanyGatedCalls: 100}, want: "?"},
		{bound: "irreversible_per_day", operation: "ledger.note.add", used: grant.Usage{CompanyGatedCalls: 100}, want: "+"},
		{bound: "grant_freshness_secs", operation: pay, stale: 100 * time.Second, want: "+"},
		{bound: "grant_freshness_secs", operation: pay, stale: 101 * time.Second, want: "O"},
	} {
		table := compile(t, schematest.Files{
			controls:                 "mode: full_access\ninterfaces: [ledger]\noperations: {" + pay + ": always}",
			"company/standards/b.md": "---\nid: company.unattended." + tc.bound + "\nvalue: 100\n---\n",
		})
		d := table.Decide(grant.Call{Employee: "e", Operation: tc.operation, Args: measure(t, tc.args), Used: tc.used, Stale: tc.stale})
		if letter(d.Verdict) != tc.want || d.Verdict != grant.Allow && d.At.String() != "company/standards/b.md:3" {
			t.Errorf("%+v: got %s at %s", tc, letter(d.Verdict), d.At)
		}
	}
}

func TestRawPluginCallIsNoSideDoor(t *testing.T) {
	const job = "interfaces: [kiln]\n"
	for _, tc := range []struct{ binds, controls, law, want string }{
		{"kiln.heat.get", job, "", "?"},
		{"kiln.heat.get", job + "mode: full_access", "", "+"},
		{"kiln.heat.get", job + "operations: {plugin.p.exec: always}", "", "+"},
		{"kiln.heat.get", "operations: {plugin.p.exec: always}", "", "-"},
		{"kiln.heat.get", job + "operations: {plugin.p.exec: always, kiln.*: blocked}", "", "-"},
		{"kiln.heat.get", job + "operations: {plugin.p.exec: always, kiln.*: approval}", "", "?"},
		{"kiln.heat.get", job + "mode: full_access", law("kiln.*", ""), "-"},
		{"kiln.heat.get", job + "mode: full_access", law("kiln.*", "reserved_to: owner"), "O"},
		{"kiln.firing.start", job + "operations: {plugin.p.exec: always, kiln.firing.start: always}", "", "?"},
		{"kiln.firing.start", job + "operations: {kiln.firing.start: {setting: always, max_cents: 5, otherwise: blocked}}", "", "-"},
		{"kiln.gas.buy", job + "operations: {plugin.p.exec: always, kiln.gas.buy: always}", "", "O"},
	} {
		files := schematest.Files{"catalog.yaml": catalog, controls: tc.controls, "plugins/p/plugin.json": `{"slug": "p", "interfaceBindings": {"` + tc.binds + `": "x"}}`}
		if tc.law != "" {
			files[lawFile] = tc.law
		}
		t.Run(tc.controls, func(t *testing.T) { verdicts(t, compile(t, files), tc.want+" plugin.p.exec") })
	}
}

func TestServerAndAppTools(t *testing.T) {
	verdicts(t, compile(t, schematest.Files{
		"connections/files.yaml": "mcp: {command: [x]}\nfor: [e]\ntools: {search: drive.file.search}",
		"connections/other.yaml": "mcp: {command: [x]}\nfor: []",
		"connections/shop.yaml":  "app: {url: 'https://shop.example'}\nfor: everyone",
		"catalog.yaml":           "operations: {mcp.files.stat: read, mcp.other.stat: read}",
		controls:                 "operations: {mcp.files.copy: always, mcp.files.wipe: blocked, mcp.other.copy: always}",
		lawFile:                  law("app.shop.refund", ""),
	}), "+ drive.file.search", "- drive.file.delete", "? mcp.files.move", "+ mcp.files.copy", "- mcp.files.wipe", "+ mcp.files.stat",
		"- mcp.other.copy", "- mcp.other.stat", "- mcp.files2.move", "? app.shop.order", "- app.shop.refund")
}

func TestWarnsOfWhatHasNoEffect(t *testing.T) {
	_, warnings := grant.Compile(schematest.Load(t, schematest.Files{
		controls: "interfaces: [mail]\noperations:\n  mail.message.send: always\n  " + pay + ": always",
		wiring: `{"ceiling": {"mail.message.send": "approval"}, "workflows": {"w": {"trigger": {"type": "manual"},
"activities": [{"id": "get", "type": "http", "params": {"url": "https://alder.example"}}]}}}`,
	}), nil)
	want := `employees/e/agent.json:2:23: warning: step "get" will fail: web.http.get is outside e's job; 'abilities' in its controls.yaml can add web
employees/e/controls.yaml:3:3: warning: 'always' has no effect here: the ceiling in agent.json makes it always ask an owner (employees/e/agent.json:1)
employees/e/controls.yaml:4:3: warning: 'always' has no effect here: ledger.billpayment.create is outside e's job; 'interfaces' in its controls.yaml can add ledger (employees/e/agent.json)
`
	if got := strings.ReplaceAll(schematest.Lines(warnings.Sorted()), "`", "'"); got != want {
		t.Errorf("got:\n%s", got)
	}
}

// workload is a company, and calls by all of it that end at different rows.
func workload(t testing.TB, employees int) (*grant.Table, []grant.Call) {
	files := schematest.Files{
		lawFile:                  law("ledger.refund.*", ""),
		"company/standards/b.md": "---\nid: company.unattended.spend_per_day_cents\nvalue: 90000\n---\n",
		"plugins/p/plugin.json":  `{"slug": "p", "interfaceBindings": {"mail.message.send": "x"}}`,
	}
	var calls []grant.Call
	args := measure(t, `{"amountCents": 4205, "to": "a@alder.example"}`)
	for i := range employees {
		slug := fmt.Sprintf("employee-%d", i)
		files["employees/"+slug+"/controls.yaml"] = fmt.Sprintf(`interfaces: [ledger, mail]
operations:
  ledger.period.*: blocked
  mail.message.send: {setting: always, recipients: ["@alder.example"]}
  %s: {setting: always, max_cents: %d}`, pay, 4000+i)
		for _, operation := range []string{pay, "mail.message.send", "ledger.balance.get", "ledger.period.lock", "ledger.refund.create", "ledger.new.term", "kiln.what.ever", "plugin.p.exec"} {
			calls = append(calls, grant.Call{Employee: slug, Operation: operation, Args: args, Day: "2027-01-01"})
		}
	}
	return compile(t, files), calls
}

func TestDecideAllocatesNothing(t *testing.T) {
	table, calls := workload(t, 1)
	for _, call := range append(calls, grant.Call{Employee: "nobody", Operation: pay}) {
		if n := testing.AllocsPerRun(100, func() { table.Decide(call) }); n > 0 {
			t.Errorf("%s by %s allocates %v times", call.Operation, call.Employee, n)
		}
	}
}

func BenchmarkDecideAt1000Employees(b *testing.B) {
	table, calls := workload(b, 1000)
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		table.Decide(calls[i*7919%len(calls)])
	}
}

func TestTheFirstLawThatListsAnOperationIsCited(t *testing.T) {
	ceilings := []string{"kiln.door.open", "kiln.*", "kiln.door.*", `"*"`, "kiln.do.*", "oven.*"}
	for first := range ceilings {
		files := schematest.Files{"catalog.yaml": "operations: {kiln.door.open: gated, kiln.do.it: gated, oven.door.open: gated}", controls: "interfaces: [kiln]"}
		for i := range ceilings {
			files[fmt.Sprintf("company/laws/%d.md", i)] = law("["+ceilings[(first+i)%len(ceilings)]+"]", "")
		}
		want := fmt.Sprintf("company/laws/%d.md", []int{0, 0, 0, 0, 2, 1}[first])
		if d := compile(t, files).Decide(grant.Call{Employee: "e", Operation: "kiln.door.open"}); d.Rule != grant.RuleLaw || d.At.File != want {
			t.Errorf("with %s first, got %v at %s, want %s", ceilings[first], d.Rule, d.At, want)
		}
	}
}
