package main

import (
	"context"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type bearer string

func (token bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(request)
}

// mcp calls a server that does no work of its own, so that all of the difference is Charter's.
func (c *company) mcp() {
	type words struct {
		Message string `json:"message"`
	}
	echo := mcp.NewServer(&mcp.Implementation{Name: "echo"}, nil)
	mcp.AddTool(echo, &mcp.Tool{Name: "echo"}, func(_ context.Context, _ *mcp.CallToolRequest, in words) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: in.Message}}}, nil, nil
	})
	peer := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return echo }, nil))
	defer peer.Close()
	c.write("connections/echo.yaml", "mcp: {url: "+peer.URL+"}\nfor: everyone\ntools: {echo: drive.file.search}\n")
	c.write("employees/reader/AGENT.md", "You read.\n")
	c.write("employees/reader/agent.json", `{"requires": {"interfaces": ["drive"]}}`)
	c.run("git", "add", "-A")
	c.run("git", "commit", "-qm", "Connect a server")
	ours := c.host()
	defer ours.stop()
	for _, words := range [][]string{{"charter", "pin"}, {"git", "add", "-A"}, {"git", "commit", "-qm", "Pin it"}, {"charter", "sign", "--yes"}, {"git", "push", "-q"}} {
		c.run(words...)
	}

	ctx := context.Background()
	connect := func(address, token string) *mcp.ClientSession {
		transport := &mcp.StreamableClientTransport{Endpoint: address, HTTPClient: &http.Client{Transport: bearer(token)}}
		return must(mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx, transport, nil))
	}
	gated, direct := connect(ours.url+"/mcp", c.output("charter", "token", "--employee", "reader")), connect(peer.URL, "")
	defer gated.Close()
	defer direct.Close()
	call := func(session *mcp.ClientSession, tool string) func() {
		return func() {
			if result := must(session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: words{"hello"}})); result.IsError {
				log.Panicf("%s: %+v", tool, result.Content[0])
			}
		}
	}
	c.beside("An allowed read through `/mcp`, journalled", "the same server called directly", 2001, unprepared, call(gated, "drive_file_search"), call(direct, "echo"))
}
