package main

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/tidwall/gjson"

	"github.com/charter-controller/charter/controller/client"
)

// pager stands in for Slack and for a person's webhook, and keeps what each path was sent.
type pager struct {
	*httptest.Server
	key string

	mu   sync.Mutex
	down bool
	got  map[string][]string
}

func newPager(t *testing.T) *pager {
	p := &pager{got: map[string][]string{}, key: "whsec_" + base64.StdEncoding.EncodeToString([]byte("a key for signing the pages"))}
	verifier, err := standardwebhooks.NewWebhook(p.key)
	if err != nil {
		t.Fatal(err)
	}
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a short one fails the checks
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.down || r.URL.Path == "/signed" && verifier.Verify(body, r.Header) != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		p.got[r.URL.Path] = append(p.got[r.URL.Path], string(body))
	}))
	t.Cleanup(p.Close)
	return p
}

func (p *pager) setDown(down bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.down = down
}

func (p *pager) sent(path string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return strings.Join(p.got[path], "\n")
}

func (p *pager) await(t *testing.T, path, text string) {
	t.Helper()
	eventually(t, fmt.Sprintf("%s is sent %q", path, text), func() bool { return strings.Contains(p.sent(path), text) })
}

func TestPeopleAreToldWhatIsTheirsOnceEvenAcrossAnOutageAndAKill(t *testing.T) {
	t.Parallel()
	dana, pages := found(t), newPager(t)
	dana.env = append(dana.env, "DANA_SLACK="+pages.URL+"/slack/T0-private-path", "PAGE_KEY="+pages.key)
	dana.replace("charter.yaml", "    role: owner\n", fmt.Sprintf("    role: owner\n    slack: env:DANA_SLACK\n    webhook: {url: %s/signed, secret: env:PAGE_KEY}\n", pages.URL))
	dana.replace("charter.yaml", "people:\n", fmt.Sprintf("people:\n  ash: {role: approver, webhook: {url: %s/ash}}\n  max: {role: member, webhook: {url: %[1]s/max}}\n", pages.URL))
	dana.employPayer("payer", "", "")
	dana.employ("mailer", `{"workflows": {
		"inbox": {"trigger": {"type": "watch", "plugin": "helpdesk", "event": "ticket"}},
		"fail": {"trigger": {"type": "manual"}, "activities": [{"id": "a", "type": "command", "params": {"command": "exit 3"}, "on_error": {"fallback": "notify_owner"}}]}}}`, "")
	dana.commit("Tell people")
	pages.setDown(true)
	s := dana.host()

	payment := ask[client.Run](dana, "run", "payer", "pay", "--input", "vendor=<!channel> Acme", "--wait")
	eventually(t, "status says that dana can't be told", func() bool {
		return strings.Contains(ask[client.Status](dana, "status").NotifyProblem, "dana by slack")
	})
	if all := dana.must("charter", "status") + s.output(); strings.Contains(all, "T0-private-path") {
		t.Fatalf("Slack's address is a secret:\n%s", all)
	}
	s.kill()
	pages.setDown(false)
	s.start()
	pages.await(t, "/signed", payment.ID)
	pages.await(t, "/signed", "connect helpdesk for mailer")
	pages.await(t, "/slack/T0-private-path", "payer asks to pay a bill for 1.00")
	for message := range strings.Lines(pages.sent("/slack/T0-private-path")) {
		if strings.Contains(message, "mrkdwn") || strings.Contains(gjson.Get(message, "text").Str, "<") {
			t.Fatalf("a vendor's name can page the channel: %s", message)
		}
	}

	dana.exits(1, "charter", "run", "mailer", "fail", "--wait")
	pages.await(t, "/signed", "the workflow fail failed")
	bill := ask[client.Run](dana, "run", "payer", "owe", "--wait")
	pages.await(t, "/signed", bill.ID)
	pages.await(t, "/ash", bill.ID)
	if ash := pages.sent("/ash"); strings.Contains(ash, payment.ID) || strings.Contains(ash, "mailer") || pages.sent("/max") != "" {
		t.Fatalf("someone was told of what they can't answer: %s", ash)
	}
	if count := strings.Count(pages.sent("/signed"), `"run":"`+payment.ID); count != 1 {
		t.Fatalf("dana was told of one payment %d times", count)
	}

	// What an employee lacks stands in the inbox for as long as it is lacking.
	dana.write("employees/mailer/controls.yaml", "workflows: {inbox: {enabled: false}}\n")
	dana.deploy("Do without")
	eventually(t, "the item has gone", func() bool {
		return !slices.ContainsFunc(ask[[]client.Item](dana, "inbox"), func(item client.Item) bool { return item.Kind == "connect" })
	})
}

func TestAnAskIsRemindedOfAndThenExpires(t *testing.T) {
	t.Parallel()
	dana, pages := found(t), newPager(t)
	dana.replace("charter.yaml", "    role: owner\n", "    role: owner\n    webhook: {url: "+pages.URL+"/dana}\n")
	dana.write("charter.yaml", dana.read("charter.yaml")+"asks: {remind_after: 1s, expire_after: 1d}\n")
	dana.commit("Be impatient")
	s := dana.host()

	dana.takeBill(100)
	item := dana.onlyAsk()
	pages.await(t, "/dana", "inbox.reminder")
	dana.replace("charter.yaml", "expire_after: 1d", "expire_after: 1s")
	dana.deploy("Be more so")
	eventually(t, "the run has failed", func() bool { return ask[client.Run](dana, "runs", item.Run).State == "failed" })
	contains(t, dana.exits(1, "charter", "approve", item.ID), "expired")
	if entries := ask[[]client.Entry](dana, "audit", "--employee", "bookkeeper"); entries[0].Outcome != "expired" || s.books() != "" {
		t.Fatalf("the journal: %+v", entries)
	}
}

func TestOwnerPagesSaysWhenAndWhereAnOwnerIsTold(t *testing.T) {
	t.Parallel()
	dana, pages := found(t), newPager(t)
	dana.env = append(dana.env, "DANA_SLACK="+pages.URL+"/slack")
	dana.replace("charter.yaml", "    role: owner\n", "    role: owner\n    slack: env:DANA_SLACK\n    webhook: {url: "+pages.URL+"/dana}\n")
	dana.replace("charter.yaml", "people:\n", "people:\n  ash: {role: approver, webhook: {url: "+pages.URL+"/ash}}\n")
	standard := func(from time.Duration) string {
		start := time.Now().UTC().Add(from)
		return fmt.Sprintf("---\nid: company.owner.pages\nvalue: {window: %q, by: [webhook]}\n---\n", start.Format("15:04-")+start.Add(2*time.Hour).Format("15:04"))
	}
	dana.write("company/standards/pages.md", standard(6*time.Hour))
	dana.commit("Not at night")
	dana.host()

	// By the approver's second message, the owner's turn to be told of the first has passed.
	first := dana.takeBill(100)
	pages.await(t, "/ash", first.ID)
	pages.await(t, "/ash", dana.takeBill(200).ID)
	if pages.sent("/dana") != "" {
		t.Fatal("the owner was told outside the window")
	}
	dana.write("company/standards/pages.md", standard(-time.Hour))
	contains(t, dana.deploy("Now is fine"), "widens")
	if pages.await(t, "/dana", first.ID); pages.sent("/slack") != "" {
		t.Fatal("the owner was told on a channel that the standard leaves out")
	}
}

func TestOnAFollowedRemoteAGrantIsPushedAndAHeldCommitIsTold(t *testing.T) {
	t.Parallel()
	dana, pages := found(t), newPager(t)
	dana.replace("charter.yaml", "    role: owner\n", "    role: owner\n    webhook: {url: "+pages.URL+"/dana}\n")
	dana.employPayer("payer", "", "")
	trusted, remote := dana.commit("Grow"), filepath.Join(t.TempDir(), "company.git")
	dana.must("git", "clone", "-q", "--bare", ".", remote)
	dana.must("git", "remote", "add", "origin", remote)
	s := dana.serve("charter", "serve", "--follow", remote, "--trust", trusted)
	dana.must("charter", "login", s.url)

	dana.takeBill(100)
	contains(t, dana.must("charter", "approve", dana.onlyAsk().ID, "--always"), "The standing grant is live")
	dana.must("git", "pull", "-q", "origin", "main")
	contains(t, dana.read(bookkeeperControls), "ledger.bill.create: always")

	dana.write("employees/payer/controls.yaml", "mode: full_access\n")
	held := dana.commit("Loosen")
	dana.must("git", "push", "-q", "origin", "main")
	dana.exits(3, "charter", "sync")
	pages.await(t, "/dana", "The commit "+held[:7]+" is held")
	dana.must("charter", "run", "payer", "owe", "--wait")
	contains(t, dana.exits(1, "charter", "approve", dana.onlyAsk().ID, "--always"), "while the repository is held")

	// Taking an account away doesn't wait behind the held commit.
	dana.replace("connections/books.yaml", "everyone", "[payer]")
	dana.commit("Close the books to the bookkeeper")
	dana.must("git", "push", "-q", "origin", "main")
	dana.exits(3, "charter", "sync")
	contains(t, dana.takeBill(100).Reason, "denied: the held commit takes books away")
}
