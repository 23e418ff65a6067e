package main

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/console"
	"github.com/charter-controller/charter/controller/model/modeltest"
	"github.com/charter-controller/charter/reconcile/hire/market"
	"github.com/charter-controller/charter/schema"
)

type routeList []string

func (l *routeList) Handle(pattern string, _ http.Handler) { *l = append(*l, pattern) }

// consoleForm is a POST that would succeed for someone who has the least role.
type consoleForm struct {
	route string
	least schema.Role
	fill  func() (path string, form url.Values)
}

func TestEveryRouteOfTheConsoleWithEveryKindOfToken(t *testing.T) {
	t.Parallel()
	dana, ctx := found(t), t.Context()
	ash, mia := dana.invite("ash", "approver"), dana.invite("mia", "member")
	dana.think("anthropic", func(modeltest.Request) modeltest.Reply { return modeltest.Say("Hello.") })
	dana.employ("forms", `{"workflows": {"contact": {"trigger": {"type": "webhook"}, "activities": [{"id": "a", "type": "wait", "params": {"duration": 1}}]}}}`, "")
	dana.commit("Grow")
	s := dana.host()
	ash.must("charter", "login", s.url)
	mia.must("charter", "login", s.url)
	owner, api := dana.visit(s.url), dana.api()
	people := map[schema.Role]*person{schema.RoleMember: mia, schema.RoleApprover: ash, schema.RoleOwner: dana}

	var bills int
	newAsk := func() client.Item {
		bills++
		return dana.askForBill(fmt.Sprintf("Vendor%dth", bills), 100)
	}
	ask := newAsk()
	dana.write("notes.txt", "A note.\n")
	dana.must("git", "remote", "add", "origin", s.url+"/company.git")
	ref := dana.pushBranch("notes")
	pages := map[string]string{
		"GET /{$}": "/", "GET /permissions/{slug}/{operation}": "/permissions/bookkeeper/ledger.bill.create", "GET /changes/{seq}": "/changes/1",
		"GET /changes/review": "/changes/review?ref=" + ref, "GET /chat/{to}": "/chat/bookkeeper", "GET /runs/{id}": "/runs/" + ask.Run, "GET /runs/{id}/output": "/runs/" + ask.Run + "/output",
	}
	for _, path := range strings.Fields(`/inbox /employees /employees/{slug} /employees/{slug}/workflows /employees/{slug}/controls /employees/{slug}/memory
		/permissions /permissions/handoffs /changes /runs /audit /chat /market /account`) {
		pages["GET "+path] = strings.Replace(path, "{slug}", "bookkeeper", 1)
	}

	fixed := func(path string, pairs ...string) func() (string, url.Values) {
		return func() (string, url.Values) { return path, formOf(pairs...) }
	}
	control := func(operation, setting string) url.Values {
		return formOf("employee", "bookkeeper", "operation", operation, "setting", setting)
	}
	offers := succeeded(market.Search(ctx, nil, market.Query{Words: "chief-of-staff", Department: "executive"}))(t)
	forms := []consoleForm{
		{"POST /inbox/{id}", schema.RoleApprover, func() (string, url.Values) { return "/inbox/" + newAsk().ID, formOf("answer", "rejected") }},
		{"POST /runs/{id}/cancel", schema.RoleMember, func() (string, url.Values) { return "/runs/" + newAsk().Run + "/cancel", nil }},
		{"POST /memory", schema.RoleOwner, fixed("/memory", "employee", "bookkeeper", "text", "Acme pays late.")},
		{"POST /changes/sign", schema.RoleOwner, func() (string, url.Values) {
			return "/changes/sign", formOf("ref", ref, "digest", dana.review(ref).Digest)
		}},
		{"POST /controls/plan", schema.RoleMember, func() (string, url.Values) { return "/controls/plan", control("ledger.bill.create", "blocked") }},
		{"POST /controls", schema.RoleOwner, func() (string, url.Values) {
			widening := control("ledger.bill.create", "always")
			widening.Set("digest", fieldIn(t, owner.post("/controls/plan", widening).body, "digest"))
			return "/controls", widening
		}},
		{"POST /market", schema.RoleMember, fixed("/market", "code", offers[0].Code)},
		{"POST /employees/{slug}/workflows", schema.RoleMember, fixed("/employees/receptionist/workflows", "workflow", "take-bill", "input.amountCents", "5")},
		{"POST /chat/{to}", schema.RoleMember, fixed("/chat/bookkeeper", "message", "Hello.")},
		{"POST /pause", schema.RoleMember, fixed("/pause", "employee", "forms")},
		{"POST /resume", schema.RoleOwner, fixed("/resume", "employee", "forms")},
		{"POST /tokens/{id}/revoke", schema.RoleOwner, func() (string, url.Values) {
			succeeded(api.NewToken(ctx, client.TokenRequest{Hook: "forms/contact"}))(t)
			return "/tokens/" + succeeded(api.Tokens(ctx))(t)[0].ID + "/revoke", nil
		}},
		{"POST /signout", schema.RoleMember, fixed("/signout")},
	}

	var mounted routeList
	console.New(nil, nil).Mount(&mounted)
	tested := append(slices.Collect(maps.Keys(pages)), "GET /signin", "POST /signin", "POST /signin/mail", "GET /static/{file}")
	for _, form := range forms {
		tested = append(tested, form.route)
	}
	if slices.Sort(mounted); !slices.Equal(mounted, slices.Sorted(slices.Values(tested))) {
		t.Fatalf("the console has\n%q\nand this test has\n%q", mounted, tested)
	}

	nobody := newVisitor(t, s.url)
	strangers := []*visitor{nobody}
	cookie := owner.web.Jar.Cookies(succeeded(url.Parse(s.url))(t))[0]
	for _, request := range []client.TokenRequest{{Hook: "forms/contact"}, {Employee: "bookkeeper"}} {
		token := succeeded(api.NewToken(ctx, request))(t).Token
		strangers = append(strangers, nobody.with("Authorization", "Bearer "+token), nobody.with("Cookie", cookie.Name+"="+token))
	}
	sessions := map[schema.Role]*visitor{}
	for role, p := range people {
		sessions[role] = p.visit(s.url)
	}
	wants := func(status int, what string, got webPage) {
		if t.Helper(); got.status != status {
			t.Errorf("%s: %d, want %d\n%s", what, got.status, status, got.body)
		}
	}
	changesNothing := func(what string, do func()) {
		dana.awaitRuns("", 0)
		before := s.everything()
		if do(); s.everything() != before {
			t.Errorf("%s changed\n%s\ninto\n%s", what, before, s.everything())
		}
	}

	link := codeIn(t, s.url, succeeded(api.NewLink(ctx))(t).URL)
	changesNothing("a GET", func() {
		for _, path := range pages {
			for _, v := range strangers {
				wants(http.StatusUnauthorized, fmt.Sprint(path, v.header), v.send("GET", path, nil))
			}
			for role, v := range sessions {
				wants(http.StatusOK, fmt.Sprint(path, " as ", role), v.send("GET", path, nil))
			}
		}
		for _, v := range slices.AppendSeq(slices.Clone(strangers), maps.Values(sessions)) {
			contains(t, v.get("/signin?code="+link)+v.get("/static/console.css"), "Continue as dana", "color-scheme")
			wants(http.StatusUnauthorized, "a guessed link", v.send("POST", "/signin", formOf("code", "guess")))
			wants(http.StatusBadRequest, "mail with no smtp", v.send("POST", "/signin/mail", formOf("email", "mia@alder.example")))
		}
		wants(http.StatusForbidden, "a link from elsewhere", nobody.with("Origin", "https://odd.example").send("POST", "/signin", formOf("code", link)))
	})

	for _, f := range forms {
		path, form := f.fill()
		changesNothing("a refused "+f.route, func() {
			for _, v := range strangers {
				wants(http.StatusUnauthorized, fmt.Sprint(f.route, v.header), v.post(path, form))
			}
			borrowed := *owner
			borrowed.csrf = sessions[schema.RoleMember].csrf
			wants(http.StatusForbidden, f.route+" with another session's token", borrowed.post(path, form))
			wants(http.StatusForbidden, f.route+" with no form token", owner.send("POST", path, form))
			wants(http.StatusForbidden, f.route+" from another origin", owner.with("Origin", "https://odd.example").post(path, form))
			wants(http.StatusForbidden, f.route+" from another port", owner.with("Sec-Fetch-Site", "same-site").post(path, form))
			owner.send("GET", path+"?csrf="+owner.csrf+"&"+form.Encode(), nil)
			for role, v := range sessions {
				// Another's token is, to them, not there.
				if role >= f.least {
					continue
				} else if got := v.post(path, form); got.status != http.StatusNotFound || !strings.HasPrefix(path, "/tokens") {
					wants(http.StatusForbidden, fmt.Sprint(f.route, " as ", role), got)
				}
			}
		})
		for role := f.least; role <= schema.RoleOwner; role++ {
			if role > f.least {
				path, form = f.fill()
			}
			status := http.StatusSeeOther
			if path == "/controls/plan" {
				status = http.StatusOK
			}
			wants(status, fmt.Sprint(f.route, " as ", role), sessions[role].post(path, form))
		}
	}
	wants(http.StatusUnauthorized, "a session that has signed out", sessions[schema.RoleOwner].send("GET", "/", nil))
}
