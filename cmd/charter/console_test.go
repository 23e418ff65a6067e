package main

import (
	"database/sql"
	"fmt"
	"html"
	"io"
	"maps"
	"mime/quotedprintable"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/mail"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/emersion/go-smtp"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/model/modeltest"
)

// visitor uses the console as a browser without scripts would, but follows no redirect.
type visitor struct {
	t      testing.TB
	url    string
	web    *http.Client
	header http.Header
	csrf   string
}

type webPage struct {
	status int
	header http.Header
	body   string
}

func newVisitor(t testing.TB, address string) *visitor {
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &visitor{t: t, url: address, header: http.Header{}, web: &http.Client{Jar: succeeded(cookiejar.New(nil))(t), CheckRedirect: stay}}
}

// visit signs in by the link that `charter open` gives.
func (p *person) visit(address string) *visitor {
	v := newVisitor(p.t, address)
	v.send("POST", "/signin", url.Values{"code": {codeIn(p.t, address, succeeded(p.api().NewLink(p.t.Context()))(p.t).URL)}})
	v.csrf = fieldIn(p.t, v.get("/account"), "csrf")
	return v
}

func (v *visitor) with(name, value string) *visitor {
	other := *v
	other.header = http.Header{name: {value}}
	return &other
}

func (v *visitor) send(method, path string, form url.Values) webPage {
	v.t.Helper()
	request := succeeded(http.NewRequestWithContext(v.t.Context(), method, v.url+path, strings.NewReader(form.Encode())))(v.t)
	request.Header = v.header.Clone()
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := v.web.Do(request)
	if err != nil {
		v.t.Fatal(err)
	}
	defer response.Body.Close()
	return webPage{response.StatusCode, response.Header, string(succeeded(io.ReadAll(response.Body))(v.t))}
}

func (v *visitor) get(path string) string {
	v.t.Helper()
	page := v.send("GET", path, nil)
	if page.status != http.StatusOK {
		v.t.Fatalf("%s: %d\n%s", path, page.status, page.body)
	}
	return page.body
}

// post sends a form, with the session's token in it.
func (v *visitor) post(path string, form url.Values) webPage {
	v.t.Helper()
	whole := url.Values{"csrf": {v.csrf}}
	maps.Copy(whole, form)
	return v.send("POST", path, whole)
}

// formOf takes names and values by turns.
func formOf(pairs ...string) url.Values {
	form := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		form.Set(pairs[i], pairs[i+1])
	}
	return form
}

func fieldIn(t testing.TB, page, name string) string {
	t.Helper()
	match := regexp.MustCompile(`name="` + name + `" value="([^"]*)"`).FindStringSubmatch(page)
	if match == nil {
		t.Fatalf("there is no field %s in:\n%s", name, page)
	}
	return html.UnescapeString(match[1])
}

// everything is the repository's refs, and all that is stored of what people can do.
func (s *server) everything() string {
	t := s.owner.t
	db := succeeded(sql.Open("sqlite", filepath.Join(s.state, "charter.db")+"?_pragma=busy_timeout(10000)"))(t)
	defer db.Close()
	var stored string
	if err := db.QueryRowContext(t.Context(), `SELECT json_array((SELECT json_group_array(id || answer) FROM inbox), (SELECT json_group_array(id || state) FROM runs),
		(SELECT json_group_array(hash || expires_at) FROM tokens), (SELECT json_group_array(employee) FROM pauses), (SELECT json_group_array(text) FROM notes),
		(SELECT count(*) FROM journal), (SELECT count(*) FROM revisions), (SELECT count(*) FROM messages), (SELECT count(*) FROM team_posts))`).Scan(&stored); err != nil {
		t.Fatal(err)
	}
	return stored + s.owner.must("git", "--git-dir", filepath.Join(s.state, "company.git"), "for-each-ref")
}

func TestScriptStaysTextInTheConsole(t *testing.T) {
	t.Parallel()
	const script = `"'><img src=x onerror=alert(1)><script>alert(2)</script>`
	const markdown = script + "\n\n[link](javascript:alert(3)) ![picture](/pause) <https://odd.example>\n\n| a |\n|---|\n| " + script + " |\n\n```" + script + "\nx\n```\n"
	dana := foundTemplate(t)
	dana.write("employees/closer/AGENT.md", fmt.Sprintf("---\nname: %q\ndescription: %[1]q\n---\n\n%s", script, markdown))
	dana.commit(script)
	s := dana.host()
	s.postForm("ann@example.com", script+"\u202e")
	ask := dana.awaitItem("asks", "ann@example.com")
	sorted := dana.awaitRuns("sort", 1)[0] // its command prints the message
	dana.think("anthropic", func(modeltest.Request) modeltest.Reply { return modeltest.Say(markdown) })
	dana.deploy("Add a model")
	dana.write("notes.txt", script)
	dana.commit(script)
	dana.must("git", "push", "-q", s.url+"/company.git", "HEAD:refs/heads/odd")

	v := dana.visit(s.url)
	v.post("/memory", formOf("employee", "closer", "text", script))
	chat, _, _ := strings.Cut(v.post("/chat/closer", formOf("message", script)).header.Get("Location"), "#")
	eventually(t, "the model has answered", func() bool { return strings.Contains(v.get(chat), "javascript:") })
	inQuery := url.QueryEscape(script)
	markup := regexp.MustCompile(`<img src=x|<script>|href="(javascript|https://odd)|src="/pause|\x{202e}`)
	for _, path := range []string{
		"/", "/employees", "/employees?q=" + inQuery, "/employees/" + url.PathEscape(script), "/employees/closer", "/employees/closer/workflows", "/employees/closer/controls",
		"/employees/closer/memory", "/permissions", "/permissions/closer/mail.message.send", "/permissions/handoffs", "/permissions/handoffs?employee=closer",
		"/changes", "/changes/1", "/changes/review?ref=refs/heads/odd", "/runs", "/runs/" + ask.Run, "/runs/" + sorted.ID, "/audit", "/audit?counterparty=" + inQuery,
		"/chat", chat, "/market?q=" + inQuery,
	} {
		page := v.send("GET", path, nil)
		if found := markup.FindString(page.body); found != "" || !strings.Contains(page.body, "onerror=alert(1)") {
			t.Errorf("%s must show the script as text, and has %q:\n%s", path, found, page.body)
		}
		contains(t, page.header.Get("Content-Security-Policy"), "default-src 'none'; script-src 'self';", "frame-ancestors 'none'")
	}
	output := v.send("GET", "/runs/"+sorted.ID+"/output?step=note", nil)
	contains(t, output.body, "onerror=alert(1)")
	contains(t, fmt.Sprint(output.header), "attachment", "application/octet-stream", "nosniff")
}

// postbox is a mail server that hands on the text of each mail.
type postbox chan string

func (postbox) Mail(string, *smtp.MailOptions) error { return nil }
func (postbox) Rcpt(string, *smtp.RcptOptions) error { return nil }
func (postbox) Reset()                               {}
func (postbox) Logout() error                        { return nil }

func (b postbox) Data(r io.Reader) error {
	letter, err := mail.ReadMessage(r)
	if err != nil {
		return err
	}
	text, err := io.ReadAll(quotedprintable.NewReader(letter.Body))
	b <- string(text)
	return err
}

func TestAMailedLinkLeadsToThePageThatWasWanted(t *testing.T) {
	t.Parallel()
	letters, listener := make(postbox, 8), succeeded(net.Listen("tcp", "127.0.0.1:0"))(t)
	post := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return letters, nil }))
	go post.Serve(listener) //nolint:errcheck // it returns when it is closed
	defer post.Close()
	dana := found(t)
	dana.replace("charter.yaml", "people:\n", "people:\n  mia: {role: member, email: mia@alder.example}\n")
	dana.write("charter.yaml", dana.read("charter.yaml")+fmt.Sprintf("\nsmtp: {host: 127.0.0.1, port: %d, from: charter@alder.example}\n", listener.Addr().(*net.TCPAddr).Port))
	dana.commit("Invite mia by mail")
	s := dana.host()

	mia := newVisitor(t, s.url)
	contains(t, mia.send("GET", "/runs?state=failed", nil).body, "Mail me a link")
	for _, address := range []string{"eve@odd.example", "mia@alder.example"} {
		mia.send("POST", "/signin/mail", formOf("email", address))
		contains(t, mia.get("/signin"), "If that address belongs to someone")
	}
	eventually(t, "the mail has come", func() bool { return len(letters) > 0 })
	code := codeIn(t, s.url, <-letters)
	contains(t, newVisitor(t, s.url).get("/signin?code="+code), "Continue as mia") // as a mail scanner does
	entered := mia.send("POST", "/signin", formOf("code", fieldIn(t, mia.get("/signin?code="+code), "code")))
	contains(t, entered.header.Get("Location")+entered.header.Get("Set-Cookie"), "/runs?state=failed", "HttpOnly", "SameSite=Lax")
	contains(t, mia.get("/account"), "<h1>mia</h1>")
	contains(t, newVisitor(t, s.url).send("POST", "/signin", formOf("code", code)).body, "has been used")

	mia.csrf = fieldIn(t, mia.get("/"), "csrf")
	for back, want := range map[string]string{
		"/runs?state=failed": "/runs?state=failed", "": "/", "https://odd.example/": "/", "//odd.example": "/", "///odd.example": "/", `/\odd.example`: "/",
		"/%2fodd.example": "/", "/\t/odd.example": "/", "/.//odd.example": "/odd.example", "javascript:alert(1)": "/", "odd.example": "/",
	} {
		if got := mia.post("/pause", formOf("employee", "*", "back", back)).header.Get("Location"); got != want {
			t.Errorf("back=%q leads to %q, want %q", back, got, want)
		}
	}
}

func TestTheMarketplacePageFetchesOnce(t *testing.T) {
	t.Parallel()
	shop := newPerson(t, "sam")
	shop.write("index.json", `{"name": "shop", "packages": [{"code": "AGNT-7K2M-9XQ4", "name": "potter", "version": "1.0.0", "description": "Throws mugs.",
		"department": "sales", "path": "packages/potter", "hash": "sha256:`+strings.Repeat("0", 64)+`"}]}`)
	shop.must("git", "init", "-q", "-b", "main")
	shop.commit("Open")
	dana := found(t)
	dana.write("charter.yaml", dana.read("charter.yaml")+fmt.Sprintf("\nmarketplaces: [%q]\n", "file://"+shop.dir))
	dana.commit("List a shop")
	v := dana.visit(dana.host().url)
	contains(t, v.get("/market"), "Throws mugs.")
	if err := os.RemoveAll(shop.dir); err != nil {
		t.Fatal(err)
	}
	for query, want := range map[string]bool{"q=MUGS+potter": true, "department=sales": true, "q=mugs+plates": false, "department=legal": false} {
		if strings.Contains(v.get("/market?"+query), "Throws mugs.") != want {
			t.Errorf("%s should find the potter: %t", query, want)
		}
	}
}

func TestTheConsolesFiltersFindWhatIsRare(t *testing.T) {
	t.Parallel()
	dana, c := hostCrowd(t, 10)
	v := dana.visit(c.URL())
	next := regexp.MustCompile(`href="([^"]+)" rel="next"`)
	for first, want := range map[string]int{
		"/audit?operation=mail.message.send": 10, "/audit?operation=mail.*": 10, "/audit?operation=ledger.*": 490, "/audit?operation=kb.*": 0,
		"/audit?counterparty=Birch": 10, "/audit?employee=clerk-0&operation=ledger.bill.create": 40, "/audit?employee=clerk-0&operation=mail.*": 10,
		"/runs?state=failed": 10, "/runs?state=succeeded": 90, "/runs?state=running": 0,
	} {
		var rows int
		for link := []string{"", first}; link != nil; {
			page := v.get(html.UnescapeString(link[1]))
			rows, link = rows+strings.Count(page, `scope="row"`), next.FindStringSubmatch(page)
		}
		if rows != want {
			t.Errorf("%s has %d rows, want %d", first, rows, want)
		}
	}
}

func (p *person) askForBill(vendor string, cents int) client.Item {
	p.t.Helper()
	p.must("charter", "run", "receptionist", "take-bill", "--input", "vendor="+vendor, "--input", fmt.Sprint("amountCents=", cents), "--wait")
	return p.awaitItem("bookkeeper asks", vendor)
}

func TestTheMatrixPagesThroughTheOperationsOfACapability(t *testing.T) {
	t.Parallel()
	dana := found(t)
	catalog := "operations:\n"
	for i := range 70 {
		catalog += fmt.Sprintf("  kiln.shelf%d.load: gated\n", i)
	}
	dana.write("catalog.yaml", catalog)
	dana.employ("potter", `{"requires": {"interfaces": ["kiln"]}}`, "")
	dana.commit("Hire a potter")
	v := dana.visit(dana.hostHere().URL())
	first := v.get("/permissions?capability=kiln")
	contains(t, first, "These are operations 1 to 50 of 70.", `href="/permissions?capability=kiln&amp;column=50">More`)
	if shown := [2]int{strings.Count(first, `scope="col"`), strings.Count(v.get("/permissions?capability=kiln&column=50"), `scope="col"`)}; shown != [2]int{50, 20} {
		t.Errorf("the pages have %d columns", shown)
	}
}
