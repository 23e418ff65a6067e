package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/sjson"

	"github.com/charter-controller/charter/controller/model/modeltest"
)

// employeeStories has a day's work for each of Charter's own employees.
var employeeStories = map[string]struct {
	needs []string // all that hire says is left to connect
	model func(modeltest.Request) modeltest.Reply
	play  func(*trial)
}{
	"billing-clerk":     {[]string{"ledger", "mail"}, noModel, billingStory},
	"chief-of-staff":    {nil, playChief, chiefStory},
	"content-writer":    {nil, playWriter, writerStory},
	"contract-reviewer": {[]string{"calendar"}, playReviewer, reviewerStory},
	"office-manager":    {[]string{"calendar", "mail"}, playOfficeManager, officeManagerStory},
	"onboarder":         {[]string{"calendar", "mail"}, playCorrespondent, onboarderStory},
	"sales-rep":         {[]string{"mail"}, playCorrespondent, salesStory},
	"site-monitor":      {[]string{"mail", "the web"}, noModel, monitorStory},
	"support-agent":     {[]string{"mail"}, playCorrespondent, supportStory},
}

func noModel(modeltest.Request) modeltest.Reply {
	return modeltest.Reply{Problem: "this employee's workflows should need no model"}
}

func choosing(question, choice string) modeltest.Reply {
	return modeltest.Use("answer", fmt.Sprintf(`{%q: {"choice": %q, "confidence": 0.9}}`, question, choice))
}

var kindMark = regexp.MustCompile(`\[(\w+)\]`)

// playCorrespondent sorts a text as the word in its brackets says, and writes after one search.
func playCorrespondent(r modeltest.Request) modeltest.Reply {
	switch task := r.Messages[0].Text; {
	case r.MustCall != "":
		return choosing("kind", kindMark.FindStringSubmatch(task)[1])
	case strings.Contains(task, "hasn't replied"):
		return modeltest.Say("Still interested?")
	case r.Turn() == 0:
		return modeltest.Use("kb_article_search", `{"query": "hours"}`)
	case strings.Contains(task, "Mars"):
		return modeltest.Say("NO ANSWER")
	}
	return modeltest.Say("We open at nine.")
}

func daysFromNow(days int) string { return time.Now().UTC().AddDate(0, 0, days).Format(time.DateOnly) }

func billingStory(tr *trial) {
	tr.open("")
	sheet := "\uFEFFnumber,amount,due,email,customer\r\n" +
		"A-1,1250.5," + daysFromNow(-30) + ",ap@acme.example,\"Acme, \"\"$(Inc)\"\"\"\r\n" +
		"B-1,80," + daysFromNow(-2) + ",ap@birch.example,Birch\r\n"
	tr.workspace().write("to-invoice/march.csv", sheet)
	tr.want(tr.nth("raise-invoices", 1), "succeeded", `"amountCents":125050`, `"amountCents":8000`, `Acme, \"$(Inc)\"`)

	tr.workspace().write("to-invoice/march.csv", sheet+"C-1,0.07,"+daysFromNow(30)+",ap@cedar.example,Cedar\n")
	tr.want(tr.nth("raise-invoices", 2), "succeeded", `"amountCents":7`)
	tr.workspace().write("to-invoice/bad.csv", "number,amount,due,email,customer\nD-1,5,2027-01-01,ap@dogwood.example,Dogwood\nD-2,1,200.00,2027-01-01,ap@dogwood.example,Dogwood\n")
	tr.want(tr.nth("raise-invoices", 3), "failed", "bad.csv, line 3")
	if books := tr.kept("accounts/ledger/books.journal", 1); strings.Count(books, "assets:receivable:") != 3 {
		tr.t.Fatalf("want three invoices, each once:\n%s", books)
	}

	tr.must("env", "LEDGER_DIR="+tr.s.state+"/accounts/ledger", "charter-ledger", "invoice", "create", "--customer=Elm", "--amountCents=100", "--due="+daysFromNow(-30))
	tr.want(tr.run("chase-overdue"), "succeeded", "days late, and the ledger has no address")
	contains(tr.t, tr.sent(1), "To: <ap@acme.example>", "Invoice A-1 is overdue", "1250.50 USD")
}

func playChief(r modeltest.Request) modeltest.Reply {
	switch {
	case strings.Contains(r.System, "You are porter."):
		return modeltest.Say("I carried 12 crates.")
	case r.Turn() == 0:
		return modeltest.Use("list_coworkers", `{}`)
	case r.Turn() == 1:
		return modeltest.Use("send_message", `{"to": "porter", "message": "How was your week?"}`)
	}
	return modeltest.Say("Done: " + r.Last().Results[0].Text)
}

func chiefStory(tr *trial) {
	tr.employ("porter", "{}", "")
	tr.open("")
	tr.want(tr.run("digest"), "succeeded", "12 crates")
}

func playWriter(r modeltest.Request) modeltest.Reply {
	if _, proof, editing := strings.Cut(r.Messages[0].Text, "the output of the step proof\n"); editing {
		return modeltest.Say("# Mugs\n" + proof)
	} else if r.Turn() == 0 {
		return modeltest.Use("kb_article_list", `{}`)
	}
	return modeltest.Say("We are Thrilled about mugs.")
}

func writerStory(tr *trial) {
	tr.open("inputs: {audience: potters}\n")
	r := tr.run("newsletter")
	tr.want(r, "succeeded", "drafts/newsletter-")
	contains(tr.t, tr.workspace().read(r.Output), "# Mugs", "It has 5 words, and may have 400.", `without "thrilled"`)
}

func playReviewer(r modeltest.Request) modeltest.Reply {
	if _, path, _ := strings.Cut(r.Messages[0].Text, "the item to work on\n"); r.Turn() == 0 {
		return modeltest.Use("read_file", fmt.Sprintf(`{"path": %q}`, strings.TrimSpace(path)))
	}
	return modeltest.Say("Show a lawyer: " + r.Last().Results[0].Text)
}

func reviewerStory(tr *trial) {
	tr.open("")
	tr.workspace().write("contracts/-the $(lease).txt", "9. Liability is unlimited.")
	tr.want(tr.nth("review", 1), "succeeded")
	contains(tr.t, tr.workspace().read("reviews/-the $(lease).txt.md"), "Show a lawyer: 9. Liability is unlimited.")

	tr.want(tr.run("note-deadline", "contract=the lease", "ends=2028-03-31", "notice_days=31"), "succeeded")
	tr.want(tr.run("note-deadline", "contract=the van", "ends=2027-02-29", "notice_days=31"), "failed", "there is no day 2027-02-29")
	contains(tr.t, tr.kept("accounts/calendar/*.ics", 1), "Notice is due by 2028-02-29", "DTSTART;VALUE=DATE:20280215")
}

func playOfficeManager(r modeltest.Request) modeltest.Reply {
	return modeltest.Say("This week: " + strings.Join(regexp.MustCompile(`Kiln \w+`).FindAllString(r.Messages[0].Text, -1), ", ") + ".")
}

func officeManagerStory(tr *trial) {
	tr.write("connections/calendar.yaml", tr.read("connections/calendar.yaml")+"env: {CALENDAR_EMAIL: office@alder.example}\n")
	tr.open("inputs: {brief_to: dana@alder.example}\n")
	book := func(title string, days int, want string) {
		day := daysFromNow(days)
		tr.want(tr.run("book-meeting", "title="+title, "start="+day+"T10:00", "end="+day+"T11:00", "guest=ann@acme.example"), "succeeded", want)
	}
	book("Kiln repair", 2, "ann@acme.example")
	book("Kiln tour", 2, "Not booked")
	book("Kiln sale", 20, "Kiln sale")
	tr.kept("accounts/calendar/*.ics", 2)
	tr.want(tr.run("week-ahead"), "succeeded")
	contains(tr.t, tr.sent(1), "To: <dana@alder.example>", "This week: Kiln repair.")
}

func onboarderStory(tr *trial) {
	tr.open("")
	tr.want(tr.run("welcome", "name=Sam", "email=sam@home.example", "first_day=2027-12-06"), "succeeded")
	contains(tr.t, tr.kept("accounts/calendar/*.ics", 3), "DTSTART;VALUE=DATE:20271213", "DTSTART;VALUE=DATE:20280103", "DTSTART;VALUE=DATE:20280306")
	contains(tr.t, tr.sent(1), "To: <sam@home.example>", "We open at nine.")
}

func salesStory(tr *trial) {
	tr.open("configure: {workflows.follow-up.activities.pause.params.duration: 1s}\n")
	tr.receive("From: bo@birch.example\nSubject: Re: Your enquiry\n\nYes, please.\n")
	for i, form := range [][2]string{
		{"a@spam.example, b@spam.example", "[lead]"}, {"seo@spam.example", "[junk]"}, {"ann@acme.example", "[lead]"}, {"bo@birch.example", "[lead]"},
	} {
		if status, reply := tr.s.request(http.MethodPost, "/hooks/sales-rep/web-form", "", fmt.Sprintf(`{"from": %q, "text": %q}`, form[0], form[1])); status != http.StatusAccepted {
			tr.t.Fatalf("the form got %d: %s", status, reply)
		}
		tr.want(tr.nth("web-form", i+1), "succeeded")
	}
	tr.want(tr.nth("follow-up", 1), "succeeded", "ann@acme.example")
	tr.want(tr.nth("follow-up", 2), "succeeded", "Yes, please.")
	if sent := tr.sent(3); strings.Count(sent, "To: <ann@acme.example>") != 2 || strings.Count(sent, "Still interested?") != 1 || strings.Contains(sent, "spam") {
		tr.t.Fatalf("want a reply to each lead, and a nudge for the silent one:\n%s", sent)
	}
}

func monitorStory(tr *trial) {
	var down atomic.Bool
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprint(w, "Alder")
	}))
	defer site.Close()
	_, advice, _ := strings.Cut(tr.read("employees/site-monitor/README.md"), "```yaml\n")
	advice, _, _ = strings.Cut(advice, "```")
	tr.open(strings.Replace(advice, "www.alder.example", "127.0.0.1", 1) + "inputs: {alert_to: dana@alder.example, site_url: " + site.URL + "}\n")
	for _, check := range []struct {
		down   bool
		says   string
		alerts int
	}{{false, "still up", 0}, {true, "Z down", 1}, {true, "still down", 1}, {false, "Z up", 2}} {
		down.Store(check.down)
		tr.want(tr.run("check-site"), "succeeded", check.says)
		tr.sent(check.alerts)
	}
	contains(tr.t, tr.sent(2), "Subject: The website is down", "Subject: The website is up")
}

func supportStory(tr *trial) {
	tr.open("inputs: {escalate_to: dana@alder.example}\n")
	tr.s.awaitWatch()
	for i, c := range []struct{ mail, output string }{
		{"Auto-Submitted: auto-replied\n\n[question] I am away.", ""},
		{"Reply-To: eve@evil.example\n\n[question] When do you open?", `"recipients":["ann@acme.example"]`},
		{"\n[question] Do you ship to Mars?", `"recipients":["dana@alder.example"]`},
		{"\n[person] I want my money back.", `"recipients":["dana@alder.example"]`},
		{"\n[nonsense] The model's answer won't fit.", `"recipients":["dana@alder.example"]`},
		{"\n[lead] Quote me 200 mugs.", "200 mugs"},
	} {
		tr.receive("From: ann@acme.example\nSubject: Hello\n" + c.mail + "\n")
		tr.want(tr.nth("answer-mail", i+1), "succeeded", c.output)
	}
	contains(tr.t, tr.sent(4), "Subject: Re: Hello", "We open at nine.", "ship to Mars", "money back")
}

func TestTheCollectionsEmployeesWorkTogether(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, func(r modeltest.Request) modeltest.Reply {
		switch {
		case r.MustCall != "" && strings.Contains(r.Text(), `"owedCents":4205`):
			return choosing("terms", "prepay")
		case !strings.Contains(r.System, "You are Billing Clerk"):
			return playCorrespondent(r)
		case r.Turn() == 0:
			return modeltest.Use("ledger_invoice_search", `{"customer": "Acme"}`)
		}
		return modeltest.Say(r.Last().Results[0].Text)
	})
	tr.employee = "sales-rep"
	tr.hire(ownCode(t, "collections/quote-to-cash"), "--input", "escalate_to=dana@alder.example")
	tr.must("charter", "connect", "mail", "--for", "support-agent")
	tr.must("charter", "connect", "mail", "--for", "sales-rep,billing-clerk", "--name", "sales")
	tr.must("charter", "connect", "ledger", "--for", "billing-clerk")
	agent, err := sjson.SetRaw(tr.read("employees/sales-rep/agent.json"), "workflows.credit-check", `{"trigger": {"type": "manual"}, "ref": "credit-check"}`)
	if err != nil {
		t.Fatal(err)
	}
	tr.write("employees/sales-rep/agent.json", agent)
	tr.open("configure: {workflows.follow-up.activities.pause.params.duration: 1s}\n")

	tr.s.awaitWatch()
	tr.receive("From: ann@acme.example\nSubject: Mugs\n\n[lead] Quote me 200.\n")
	tr.want(tr.nth("follow-up", 1), "succeeded", "ann@acme.example")
	tr.kept("accounts/sales/sent/*/*", 2)

	tr.files("accounts/ledger").write("books.journal", "2026-01-05 (A-1) Acme\n    assets:receivable:Acme  42.05 USD\n    income:sales\n")
	tr.want(tr.run("credit-check", "customer=Acme"), "succeeded", `"choice":"prepay"`)
}

func TestTheDateScriptAgreesWithGo(t *testing.T) {
	t.Parallel()
	days := func(args ...string) (string, error) {
		output, err := exec.Command("sh", append([]string{ownMarketplace + "/packages/skills/date-math/days.sh"}, args...)...).Output()
		return string(output), err
	}
	for _, from := range []string{"2000-02-28", "2027-08-09", "2027-12-31", "2028-03-01", "2100-02-28"} {
		start, _ := time.Parse(time.DateOnly, from)
		for way, sign := range map[string]int{"after": 1, "before": -1} {
			for _, n := range []int{0, 1, 366, 99999} {
				if got, err := days(way, from, fmt.Sprint(n)); got != start.AddDate(0, 0, sign*n).Format(time.DateOnly) {
					t.Errorf("%d days %s %s is %q (%v)", n, way, from, got, err)
				}
			}
		}
	}
	for _, bad := range [][]string{{"since", "2027-13-01"}, {"since", "2027-00-10"}, {"since", "soon"}, {"after", "today", "1+1"}, {"after", "today", "010"}, {"after", "today"}} {
		if got, err := days(bad...); err == nil {
			t.Errorf("%q gives %q", bad, got)
		}
	}
}
