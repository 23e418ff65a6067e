package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"database/sql"
	"database/sql/driver"
	_ "embed"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"modernc.org/sqlite"

	"github.com/charter-controller/charter/controller/memory"
	"github.com/charter-controller/charter/controller/store"
)

// newSprawl makes a company that is large in the ways in which newCompany's is small, and a state with its past.
// For each unit of scale it has 10 employees, 5 laws, a team, a branch and 100 commits, and the rows of sprawl.sql.
// Every persona, one graph in fifty, and the one chain of events through all employees grow with the scale too.
func newSprawl(home, bin string, scale int, peers string) (c *company, state string) {
	c = newCompany(home, bin, 0)
	check(os.CopyFS(filepath.Join(c.dir, "policy"), os.DirFS("../company-template/policy")))
	check(os.CopyFS(filepath.Join(c.dir, "tests"), os.DirFS("../company-template/tests")))
	check(os.Remove(filepath.Join(c.dir, "tests/roles.yaml")))
	c.replace("charter.yaml", `provider: anthropic, model: claude-sonnet-4-5, key: "env:ANTHROPIC_API_KEY"`, `provider: openai, model: echo, url: "`+peers+`/v1"`)
	c.write("connections/books.yaml", "plugin: ledger\nfor: ["+slug(0)+"]\n")
	c.write("connections/echo.yaml", "mcp: {url: "+peers+"/mcp}\nfor: ["+slug(0)+"]\ntools: {echo: drive.file.search}\n")
	catalog := "operations:\n"
	for i := range 5 * scale {
		catalog += fmt.Sprintf("  ledger.form%d.file: {mark: gated, does: file form %[1]d}\n", i)
		c.write(fmt.Sprintf("company/laws/form-%d.md", i), fmt.Sprintf("---\nlaw: Form %d is a person's to file\nceiling: [ledger.form%[1]d.file]\n%s---\n", i, []string{"", "reserved_to: owner\n"}[i%2]))
	}
	c.write("company/laws/refunds.md", "---\nlaw: No one refunds\nceiling: [ledger.refund.create]\n---\n")
	c.write("catalog.yaml", catalog)
	for i := range 10 * scale {
		folder := "employees/" + slug(i)
		c.write(folder+"/AGENT.md", fmt.Sprintf("---\nname: Clerk %d\n---\n\n%s", i, strings.Repeat(fmt.Sprintf("You check each entry for desk %05d twice, and say what you found in it.\n", i), 4*scale)))
		c.write(folder+"/agent.json", wiringOf(i, scale))
		c.write(folder+"/controls.yaml", controlsOf(i))
		if i%10 == 0 {
			c.write(fmt.Sprintf("teams/team-%d/TEAM.md", i/10), fmt.Sprintf("---\nname: Team %d\nmembers: [%s, %s, %s]\nlead: %[2]s\n---\n", i/10, slug(i), slug(i+1), slug(i+2)))
		}
	}
	c.run("git", "add", "-A")
	c.run("git", "-c", "gc.auto=0", "commit", "-qm", "Hire")
	c.addHistory(scale)

	state = filepath.Join(home, "state")
	first := c.serve("--host", ".", "--state", state)
	c.run("git", "push", "-q", first.url+"/company.git", "refs/heads/old-*")
	first.stop()
	c.addRows(state, scale)
	return c, state
}

// wiringOf has the first clerk take posts from outside, and each other hear the one before.
func wiringOf(i, scale int) string {
	trigger, needs, steps := fmt.Sprintf(`{"type": "event", "sources": ["desk-%d.closed"]}`, i-1), `"ledger"`, 1
	if i == 0 {
		trigger, needs = `{"type": "webhook"}`, `"ledger", "drive", "kb"`
	}
	if i%50 == 0 {
		steps = 10 * scale
	}
	// Each step of the graph joins the two before it.
	nodes, edges := []string{}, []string{`{"from": "__trigger__", "to": "s0"}`, fmt.Sprintf(`{"from": "s%d", "to": "__emit__", "label": "True"}`, steps-1)}
	for step := range steps {
		nodes = append(nodes, fmt.Sprintf(`{"id": "s%d", "type": "condition", "params": {"expression": "inputs.total > %d"}}`, step, i+step))
		for from := max(step-2, 0); from < step; from++ {
			edges = append(edges, fmt.Sprintf(`{"from": "s%d", "to": "s%d", "label": "True"}`, from, step))
		}
	}
	return fmt.Sprintf(`{"requires": {"interfaces": [%s]}, "workflows": {
"pass": {"trigger": %s, "emit": "desk-%d.closed", "activities": [{"id": "pause", "type": "wait", "params": {"duration": "1d"}}]},
"deep": {"trigger": {"type": "manual"}, "inputs": {"total": 1000000}, "activities": [%s], "connections": [%s]}%s}}
`, needs, trigger, i, strings.Join(nodes, ",\n"), strings.Join(edges, ",\n"), map[int]string{0: billing}[i])
}

const billing = `,
"bill": {"trigger": {"type": "manual"}, "activities": [{"id": "record", "type": "operation",
  "params": {"operation": "ledger.bill.create", "input": {"vendor": "Acme", "amountCents": 100}}}]}`

func controlsOf(i int) string {
	return fmt.Sprintf("department: %s\nabilities: [chat, file, system%s]\naccepts_from: [%s]\noperations:\n  ledger.bill.create: approval\n  ledger.invoice.create: %s\n",
		[]string{"accounting", "sales", "legal", "marketing"}[i%4], map[int]string{0: ", contacts"}[i], slug(i/10*10), []string{"approval", "always"}[i%2])
}

// addHistory makes commits that each touch one employee, and leaves a branch behind at every hundredth.
func (c *company) addHistory(scale int) {
	var stream bytes.Buffer
	fmt.Fprintf(&stream, "reset refs/heads/main\nfrom %s\n", c.output("git", "rev-parse", "HEAD"))
	commit := func(branch, from string, n int) {
		clerk := n % (10 * scale)
		content := fmt.Sprintf("# Edit %d, on %s\n%s", n, branch, controlsOf(clerk))
		fmt.Fprintf(&stream, "commit refs/heads/%s\ncommitter dana <dana@alder.example> %d +0000\ndata 4\nEdit\n%sM 644 inline employees/%s/controls.yaml\ndata %d\n%s\n",
			branch, time.Now().Unix()-int64(100*scale-n)*600, from, slug(clerk), len(content), content)
	}
	for n := range 100 * scale {
		if commit("main", "", n); n%100 == 50 {
			commit(fmt.Sprint("old-", n/100), "from refs/heads/main\n", n)
		}
	}
	load := c.command("git", "fast-import", "--quiet")
	load.Stdin = &stream
	check(load.Run())
	c.run("git", "reset", "-q", "--hard")
}

//go:embed sprawl.sql
var rows string

// addRows writes to the database of a stopped controller, since a million real calls would take an hour.
func (c *company) addRows(state string, scale int) {
	// The journal's seal is made here as it is stored, and `charter audit --verify` says whether the two agree.
	var previous string
	sealing := &sqlite.Driver{}
	check(sealing.RegisterFunction("seal", &sqlite.FunctionImpl{NArgs: -1, Scalar: func(_ *sqlite.FunctionContext, fields []driver.Value) (driver.Value, error) {
		text := fmt.Appendf(nil, "%d:%s", len(previous), previous)
		for _, field := range fields {
			shown := fmt.Sprint(field)
			text = fmt.Appendf(text, "%d:%s", len(shown), shown)
		}
		sum := sha256.Sum256(text)
		previous = hex.EncodeToString(sum[:])
		return previous, nil
	}}))
	sql.Register(state, sealing)
	db := must(sql.Open(state, filepath.Join(state, store.File)+"?_pragma=journal_mode(OFF)&_pragma=synchronous(OFF)&_pragma=cache_size(-500000)"))
	commits := `["` + strings.Join(strings.Fields(c.output("git", "rev-list", "--reverse", "HEAD^")), `","`) + `"]`
	must(db.Exec(rows, sql.Named("scale", scale), sql.Named("now", time.Now().UnixMilli()), sql.Named("commits", commits)))
	check(db.Close())

	ctx := context.Background()
	opened := must(store.Open(ctx, state))
	check(opened.Update(ctx, func(tx *store.Tx) error { return memory.Reindex(ctx, tx) }))
	check(opened.Close())
}

// newPeers serves a model and an MCP server that do no work of their own.
func newPeers() *httptest.Server {
	mux, echo := http.NewServeMux(), mcp.NewServer(&mcp.Implementation{Name: "echo"}, nil)
	mcp.AddTool(echo, &mcp.Tool{Name: "echo"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "Echoed."}}}, nil, nil
	})
	mux.Handle("/mcp", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return echo }, nil))
	mux.HandleFunc("/v1/chat/completions", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, `data: {"choices": [{"delta": {"content": "Noted."}, "finish_reason": "stop"}]}`+"\n\ndata: [DONE]\n\n")
	})
	return httptest.NewServer(mux)
}
