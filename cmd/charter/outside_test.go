package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/charter-controller/charter/controller/agent"
	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/model/modeltest"
)

const acmeBill = `{"vendor": "Acme", "amountCents": 4205, "number": "A-1"}`

// outsider is an agent at /mcp, on the SDK's own client.
type outsider struct {
	t testing.TB
	*mcp.ClientSession
	changes atomic.Int32
}

type withToken string

func (token withToken) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

func (p *person) employeeToken(employee string, flags ...string) string {
	p.t.Helper()
	return strings.TrimSpace(p.must(append([]string{"charter", "token", "--employee", employee}, flags...)...))
}

// letIn connects in a revision of the protocol, or else in the newest.
func (s *server) letIn(token, revision string) *outsider {
	return connectMCP(s.owner.t, &mcp.StreamableClientTransport{Endpoint: s.url + "/mcp", HTTPClient: &http.Client{Transport: withToken(token)}}, revision)
}

func connectMCP(t testing.TB, transport mcp.Transport, revision string) *outsider {
	t.Helper()
	o := &outsider{t: t}
	peer := mcp.NewClient(&mcp.Implementation{Name: "outsider"}, &mcp.ClientOptions{
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { o.changes.Add(1) },
	})
	var err error
	if o.ClientSession, err = peer.Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: revision}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { o.Close() })
	return o
}

func (o *outsider) call(name, args string) (*mcp.CallToolResult, error) {
	return o.CallTool(o.t.Context(), &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(args)})
}

// text returns a result's text, after "error: " if it is one.
func (o *outsider) text(name, args string) (text string) {
	o.t.Helper()
	result, err := o.call(name, args)
	if err != nil {
		o.t.Fatalf("%s: %v", name, err)
	} else if result.IsError {
		text = "error: "
	}
	return text + result.Content[0].(*mcp.TextContent).Text
}

func (o *outsider) pending(name, args string) string {
	o.t.Helper()
	text := o.text(name, args)
	contains(o.t, text, `{"status":"pending"`)
	return gjson.Get(text, "id").Str
}

func (o *outsider) await(id string) (text string) {
	o.t.Helper()
	eventually(o.t, id+" has a result", func() bool {
		text = o.text("get_result", fmt.Sprintf(`{"id": %q, "wait_seconds": 20}`, id))
		return !strings.Contains(text, `"pending"`)
	})
	return text
}

func (o *outsider) tools() map[string]*mcp.Tool {
	o.t.Helper()
	tools := map[string]*mcp.Tool{}
	for tool, err := range o.Tools(o.t.Context(), nil) {
		if err != nil {
			o.t.Fatal(err)
		}
		tools[tool.Name] = tool
	}
	return tools
}

func (p *person) journal() (entries []client.Entry) {
	p.t.Helper()
	for entry, err := range p.api().Audit(p.t.Context(), client.AuditFilter{}) {
		if err != nil {
			p.t.Fatal(err)
		}
		entries = append(entries, entry)
	}
	return entries
}

func TestAnOutsideAgentWorksUnderItsEmployeesControls(t *testing.T) {
	t.Parallel()
	for _, revision := range []string{"2025-06-18", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			dana := found(t)
			s := dana.host()
			o := s.letIn(dana.employeeToken("bookkeeper"), revision)
			prompt, err := o.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "persona"})
			if err != nil {
				t.Fatal(err)
			}
			contains(t, o.InitializeResult().ProtocolVersion, revision)
			contains(t, o.InitializeResult().Instructions, "(bookkeeper)", prompt.Messages[0].Content.(*mcp.TextContent).Text)
			tools := o.tools()
			if read, bill := tools["ledger_balance_get"].Annotations, tools["ledger_bill_create"].Annotations; !read.ReadOnlyHint || *read.DestructiveHint || bill.ReadOnlyHint || !*bill.DestructiveHint {
				t.Errorf("the hints are %+v for a read, and %+v for a bill", read, bill)
			}

			for name, want := range map[string]string{
				"mail_message_send": "mail.message.send is denied", "ledger_bil_create": `did you mean "ledger_bill_create"`,
				"delegate": "own conversations", "find_tools": "own conversations", "read_result": "own conversations",
			} {
				if contains(t, o.text(name, "{}"), "error: ", want); tools[name] != nil {
					t.Errorf("%s is listed", name)
				}
			}
			contains(t, o.text("list_files", "[1]"), "error: ", "JSON object")
			if text := o.text("list_files", "null"); strings.HasPrefix(text, "error") {
				t.Error(text)
			}
			var outcomes []string
			for _, entry := range dana.journal() {
				if entry.Person == "dana" && strings.Contains(entry.Detail, "dana's token") {
					outcomes = append(outcomes, entry.Event+entry.Outcome)
				}
			}
			if slices.Sort(outcomes); len(outcomes) != 6 || outcomes[0] != "allowedsucceeded" {
				t.Errorf("under dana's name the journal has %q", outcomes)
			}
			contains(t, dana.must("charter", "runs"), "bookkeeper", "succeeded")

			id := o.pending("ledger_bill_create", acmeBill)
			dana.replace("employees/bookkeeper/controls.yaml", "ledger.bill.create: approval", "ledger.bill.create: blocked")
			dana.deploy("Block bills")
			eventually(t, "the agent is told", func() bool { return o.changes.Load() > 0 })
			if o.tools()["ledger_bill_create"] != nil {
				t.Error("a blocked tool is still listed")
			}
			dana.try("charter", "approve", dana.onlyAsk().ID)
			if contains(t, o.await(id), "error: ", "denied"); s.books() != "" {
				t.Errorf("the books have %s", s.books())
			}
			dana.must("charter", "pause", "bookkeeper")
			contains(t, o.text("list_files", "{}"), "error: ", "dana paused bookkeeper")
			dana.must("charter", "audit", "--verify")
		})
	}
}

func TestAPendingCallOutlivesAKillAndIsMadeOnce(t *testing.T) {
	t.Parallel()
	dana := found(t)
	s := dana.host()
	token := dana.employeeToken("bookkeeper", "--context", "acme")
	id := s.letIn(token, "").pending("ledger_bill_create", acmeBill)
	s.kill()
	s.start()
	o, poll := s.letIn(token, ""), fmt.Sprintf(`{"id": %q}`, id)
	o.pending("get_result", poll)
	for _, other := range []string{dana.employeeToken("bookkeeper"), dana.employeeToken("receptionist", "--context", "acme")} {
		contains(t, s.letIn(other, "").text("get_result", poll), "error: there is no such run")
	}
	contains(t, o.text("get_result", `{"id": "x", "wait_seconds": 600}`), "error: ", "from 0 to 25")
	dana.must("charter", "approve", dana.onlyAsk().ID)
	eventually(t, "the bill is recorded, with no one polling", func() bool { return s.books() != "" })
	if first, books := o.await(id), s.books(); strings.HasPrefix(first, "error") || first != o.await(id) || books != s.books() || strings.Count(books, "A-1") != 1 {
		t.Errorf("the result is %s, and the books have:\n%s", first, s.books())
	}

	for range agent.MaxPending {
		id = o.pending("ledger_bill_create", acmeBill)
	}
	contains(t, o.text("ledger_bill_create", acmeBill), "error: 20 calls already wait")
	contains(t, o.text("ledger_balance_get", "{}"), "42")
	if items := ask[[]client.Item](dana, "inbox"); len(items) != agent.MaxPending {
		t.Errorf("the inbox has %d items", len(items))
	}
	dana.must("charter", "cancel", id)
	contains(t, o.await(id), "error: cancelled by dana")
	o.pending("ledger_bill_create", acmeBill)
}

// serveTools connects the clerk to a server, and pins its tools.
func (p *person) serveTools(name, settings string, peer *mcp.Server) {
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return peer }, nil))
	p.t.Cleanup(func() { web.CloseClientConnections(); web.Listener.Close() }) // Close would wait for the controller's stream
	p.connectServer(name, fmt.Sprintf("mcp: {url: %q}\n%s", web.URL, settings))
}

func (p *person) connectServer(name, settings string) {
	p.write("connections/"+name+".yaml", "for: [clerk]\n"+settings)
	p.deploy("Connect " + name)
	p.must("charter", "pin", name)
	p.deploy("Pin " + name)
}

func hostClerk(t testing.TB, controls string) (*person, *server) {
	dana := found(t)
	dana.employ("clerk", `{"requires": {"interfaces": ["drive"]}, "scopes": {"look": {"tools": ["list_files"]}}}`, controls)
	dana.commit("Hire a clerk")
	return dana, dana.host()
}

var anyObject = json.RawMessage(`{"type":"object"}`)

func answering(content ...mcp.Content) mcp.ToolHandler {
	return func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: content}, nil
	}
}

func TestACallThatACrashCutsOffIsNotRepeated(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	bank := mcp.NewServer(&mcp.Implementation{Name: "bank"}, nil)
	bank.AddTool(&mcp.Tool{Name: "pay", InputSchema: anyObject}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		calls.Add(1)
		<-t.Context().Done()
		return nil, t.Context().Err()
	})
	dana, s := hostClerk(t, "mode: full_access\n")
	dana.serveTools("bank", "", bank)
	token := dana.employeeToken("clerk")
	o := s.letIn(token, "")
	go o.call("mcp__bank__pay", "{}") //nolint:errcheck // the kill cuts it off
	eventually(t, "the call is under way", func() bool { return calls.Load() == 1 })
	s.kill()
	s.start()
	var items []client.Item
	eventually(t, "a person is asked what came of it", func() bool { items, _ = dana.api().Inbox(t.Context()); return len(items) == 1 })
	if _, err := dana.api().Answer(t.Context(), items[0].ID, client.Answer{Answer: "done", Note: "It was paid."}); err != nil {
		t.Fatal(err)
	}
	if contains(t, s.letIn(token, "").await(items[0].Run), "It was paid."); calls.Load() != 1 {
		t.Errorf("it was called %d times", calls.Load())
	}
}

func TestAnOutsidersReadsKeepToLimitsAndCarryPictures(t *testing.T) {
	t.Parallel()
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))); err != nil {
		t.Fatal(err)
	}
	shelf := mcp.NewServer(&mcp.Implementation{Name: "shelf"}, nil)
	shelf.AddTool(&mcp.Tool{Name: "find", InputSchema: anyObject}, answering(&mcp.TextContent{Text: "the lease"}))
	shelf.AddTool(&mcp.Tool{Name: "scan", InputSchema: anyObject}, answering(&mcp.ImageContent{Data: picture.Bytes(), MIMEType: "image/png"}))
	dana, s := hostClerk(t, "mode: full_access\noperations:\n  drive.file.search: {setting: always, max_per_day: 3, otherwise: blocked}\n")
	dana.setSecret("shelf", "the-shelf-password")
	dana.serveTools("shelf", "tools: {find: drive.file.search}\nsecrets: {Authorization: 'age:shelf'}\n", shelf)
	o := s.letIn(dana.employeeToken("clerk"), "")

	var allowed atomic.Int32
	var readers sync.WaitGroup
	for range 20 {
		readers.Go(func() {
			if result, err := o.call("drive_file_search", "{}"); err == nil && !result.IsError {
				allowed.Add(1)
			}
		})
	}
	if readers.Wait(); allowed.Load() != 3 {
		t.Errorf("%d reads were allowed, with a limit of 3", allowed.Load())
	}

	o.text("write_file", `{"path": "scan.png", "content": "to be replaced"}`)
	files, _ := filepath.Glob(filepath.Join(s.state, "*", "clerk", "scan.png"))
	if len(files) != 1 || os.WriteFile(files[0], picture.Bytes(), 0o600) != nil {
		t.Fatalf("the workspace has %q", files)
	}
	for name, args := range map[string]string{"read_file": `{"path": "scan.png"}`, "mcp__shelf__scan": "{}"} {
		result, err := o.call(name, args)
		if err != nil {
			t.Fatal(err)
		} else if got, ok := result.Content[0].(*mcp.ImageContent); !ok || got.MIMEType != "image/png" || !bytes.Equal(got.Data, picture.Bytes()) {
			t.Errorf("%s gave %+v", name, result.Content[0])
		}
	}

	contains(t, o.text("mcp__shelf__scan", `{"q": "the-shelf-passwor\u0064"}`), "error: ", "a secret's value")
	stored, _ := filepath.Glob(filepath.Join(s.state, "charter.db*"))
	for _, file := range stored {
		if content, _ := os.ReadFile(file); bytes.Contains(content, []byte("the-shelf-passwor")) {
			t.Errorf("%s holds the secret", file)
		}
	}

	scoped := s.letIn(dana.employeeToken("clerk", "--scope", "look"), "")
	if contains(t, scoped.text("read_file", `{"path": "scan.png"}`), "error: ", "outside the scope look"); len(scoped.tools()) != 2 {
		t.Errorf("the scope has %v", scoped.tools())
	}
}

func TestAnOutsiderFollowsTheWorkThatItSetsOff(t *testing.T) {
	t.Parallel()
	dana := found(t)
	dana.think("anthropic", func(modeltest.Request) modeltest.Reply { return modeltest.Say("The rent is paid.") })
	dana.employ("clerk", `{"workflows": {`+oneStepEach("look", "file.folder.list", "{}")+`}}`, "mode: full_access\naccepts_from: [friend]\n")
	dana.employ("friend", "{}", "")
	dana.employ("stranger", "{}", "")
	dana.commit("Hire three")
	s := dana.host()
	o := s.letIn(dana.employeeToken("clerk", "--context", "rent"), "")
	message := func(to string) string {
		return o.await(gjson.Get(o.text("send_message", `{"to": "`+to+`", "message": "Is the rent paid?"}`), "runs.0").Str)
	}
	contains(t, message("friend"), "The rent is paid.")
	if reply := message("stranger"); !strings.Contains(reply, "accepts_from") || strings.Contains(reply, "paid") {
		t.Errorf("a stranger's reply came back as %s", reply)
	}
	contains(t, o.await(gjson.Get(o.text("run_workflow", `{"workflow": "look"}`), "id").Str), "[clerk reports]")
	byHand, err := dana.api().Start(t.Context(), client.RunRequest{Employee: "clerk", Workflow: "look", Context: "rent"})
	if err != nil {
		t.Fatal(err)
	}
	contains(t, o.await(byHand.ID), "error: there is no such run")
}

func TestAnEmployeesTokenIsGoodForNothingElse(t *testing.T) {
	t.Parallel()
	dana := found(t)
	omar, mia := dana.invite("omar", "owner"), dana.invite("mia", "approver")
	dana.employ("clerk", "{}", "")
	dana.commit("Invite two, and hire a clerk")
	s := dana.host()
	omar.join(s)
	mia.join(s)
	contains(t, mia.exits(1, "charter", "token", "--employee", "clerk"), "only an owner")
	for flags, want := range map[string]string{
		"--employee clerc": `did you mean "clerk"`, "--employee clerk --days 366": "from 1 to 365", "--employee clerk --scope x": "no scope",
		"--context x": "only an employee's token", "--employee clerk --hook a/b": "not both",
	} {
		_, said, _ := dana.try(append([]string{"charter", "token"}, strings.Fields(flags)...)...)
		contains(t, said, want)
	}

	const ping = `{"jsonrpc": "2.0", "id": 1, "method": "ping"}`
	want := func(status int, token, body string, change ...func(*http.Request)) {
		t.Helper()
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, s.url+"/mcp", strings.NewReader(body))
		request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
		for _, do := range change {
			do(request)
		}
		response, err := withToken(token).RoundTrip(request)
		if err != nil {
			t.Fatal(err)
		} else if response.Body.Close(); response.StatusCode != status {
			t.Errorf("the status is %d, want %d", response.StatusCode, status)
		}
	}
	token := dana.employeeToken("clerk")
	want(http.StatusOK, token, ping)
	want(http.StatusUnauthorized, "", ping)
	want(http.StatusUnauthorized, dana.api().Token, ping)
	want(http.StatusForbidden, token, ping, func(r *http.Request) { r.Host = "evil.example" })
	want(http.StatusForbidden, token, ping, func(r *http.Request) { r.Header.Set("Origin", "https://evil.example") })
	want(http.StatusRequestEntityTooLarge, token, ping+strings.Repeat(" ", 2<<20))
	for _, path := range []string{"/api/v1/inbox", "/company.git/info/refs?service=git-upload-pack"} {
		if status, _ := s.request(http.MethodGet, path, token, ""); status != http.StatusUnauthorized {
			t.Errorf("%s answers an employee's token with %d", path, status)
		}
	}

	contains(t, mia.exits(1, "charter", "tokens", "revoke", "--employee", "clerk"), "no token that you may end")
	contains(t, omar.must("charter", "tokens", "revoke", "--employee", "clerk"), "Ended 1 token.")
	want(http.StatusUnauthorized, token, ping)

	token, omars := dana.employeeToken("clerk"), omar.employeeToken("bookkeeper")
	want(http.StatusOK, omars, ping)
	dana.replace("charter.yaml", "omar: {role: owner", "omar: {role: member")
	dana.must("git", "rm", "-rq", "employees/clerk")
	dana.deploy("Demote omar, and retire the clerk")
	want(http.StatusUnauthorized, omars, ping)
	dana.employ("clerk", "{}", "")
	dana.deploy("Hire another clerk")
	want(http.StatusUnauthorized, token, ping)
}
