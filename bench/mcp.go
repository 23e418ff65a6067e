package main

import (
	"context"
	"log"
	"net/http"
	"net/http/httptest"
	"os/exec"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type bearer string

func (token bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(request)
}

type words struct {
	Message string `json:"message"`
}

// mcp calls servers that do no work of their own, so that all of the difference is Charter's.
func (c *company) mcp() {
	echo := mcp.NewServer(&mcp.Implementation{Name: "echo"}, nil)
	mcp.AddTool(echo, &mcp.Tool{Name: "echo"}, func(_ context.Context, _ *mcp.CallToolRequest, in words) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: in.Message}}}, nil, nil
	})
	peer := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return echo }, nil))
	defer peer.Close()
	c.write("connections/http.yaml", "mcp: {url: "+peer.URL+"}\nfor: everyone\ntools: {echo: drive.file.search}\n")
	c.write("connections/stdio.yaml", "mcp: {command: ["+referenceServer+"]}\nfor: everyone\ntools: {echo: drive.file.get}\n")
	c.write("employees/reader/AGENT.md", "You read.\n")
	c.write("employees/reader/agent.json", `{"requires": {"interfaces": ["drive"]}}`)
	c.run("git", "add", "-A")
	c.run("git", "commit", "-qm", "Connect two servers")
	ours := c.host()
	defer ours.stop()
	for _, words := range [][]string{{"charter", "pin"}, {"git", "add", "-A"}, {"git", "commit", "-qm", "Pin them"}, {"charter", "sign", "--yes"}, {"git", "push", "-q"}} {
		c.run(words...)
	}

	gated := connectMCP(overHTTP(ours.url+"/mcp", c.output("charter", "token", "--employee", "reader")))
	defer gated.Close()
	compare := func(connection, server string, transport mcp.Transport) {
		direct := connectMCP(transport)
		defer direct.Close()
		c.beside("An allowed read through `/mcp`, journalled", server+", called directly", 2001, unprepared, echoing(gated, "mcp__"+connection+"__echo"), echoing(direct, "echo"))
	}
	compare("http", "a Go server over HTTP", overHTTP(peer.URL, ""))
	compare("stdio", "the reference server on stdio", &mcp.CommandTransport{Command: exec.Command(referenceServer)})
}

const referenceServer = "mcp-server-everything"

func overHTTP(address, token string) mcp.Transport {
	return &mcp.StreamableClientTransport{Endpoint: address, HTTPClient: &http.Client{Transport: bearer(token)}}
}

func connectMCP(transport mcp.Transport) *mcp.ClientSession {
	return must(mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(context.Background(), transport, nil))
}

func echoing(session *mcp.ClientSession, tool string) func() {
	return func() {
		if result := must(session.CallTool(context.Background(), &mcp.CallToolParams{Name: tool, Arguments: words{"hello"}})); result.IsError {
			log.Panicf("%s: %+v", tool, result.Content[0])
		}
	}
}
