package mcpserver

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/charter-controller/charter/controller/agent"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/tool"
)

// pending is the result of a call that hasn't ended.
type pending struct {
	Status string `json:"status"`
	ID     string `json:"id"`
	Reason string `json:"reason"`
	Next   string `json:"next"`
}

func resultOf(reply agent.Reply) *mcp.CallToolResult {
	switch {
	case !reply.State.Ended():
		status := pending{"pending", reply.Run, cmp.Or(reply.Reason, "it is under way"), "Don't make the call again. " + getResult + " with this id gives its result."}
		text, _ := tool.Encode(status) // strings always encode
		result := complete(&mcp.TextContent{Text: string(text)})
		result.StructuredContent = status
		return result
	case reply.State != run.Succeeded:
		return failure(reply.Reason)
	}
	return complete(contentOf(reply)...)
}

func failure(reason string) *mcp.CallToolResult {
	result := complete(&mcp.TextContent{Text: reason})
	result.IsError = true
	return result
}

// complete has the resultType that the newest revision requires, and that the SDK lets others set only by decoding.
func complete(content ...mcp.Content) *mcp.CallToolResult {
	var result mcp.CallToolResult
	_ = result.UnmarshalJSON([]byte(`{"resultType":"complete"}`)) // a constant
	result.Content = content
	return &result
}

func contentOf(reply agent.Reply) []mcp.Content {
	output := reply.Output
	if content := serversContent(reply); content != nil {
		return content
	} else if len(bytes.TrimSpace(output)) == 0 {
		return []mcp.Content{&mcp.TextContent{Text: "Done, with no output."}}
	}
	// Text can start as a picture does, and is still text.
	switch mediaType := http.DetectContentType(output); {
	case utf8.Valid(output) && mediaType != "application/pdf":
		return []mcp.Content{&mcp.TextContent{Text: string(output)}}
	case strings.HasPrefix(mediaType, "image/"):
		return []mcp.Content{&mcp.ImageContent{Data: output, MIMEType: mediaType}}
	case strings.HasPrefix(mediaType, "text/"):
		return []mcp.Content{&mcp.TextContent{Text: strings.ToValidUTF8(string(output), "\uFFFD")}}
	default:
		return []mcp.Content{&mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "charter://runs/" + reply.Run, MIMEType: mediaType, Blob: output}}}
	}
}

// serversContent gives back a server's result of more than text, which a run keeps as JSON.
func serversContent(reply agent.Reply) []mcp.Content {
	if !reply.FromServer || !bytes.HasPrefix(reply.Output, []byte(`[{"type":"`)) {
		return nil
	}
	var result mcp.CallToolResult
	if json.Unmarshal(slices.Concat([]byte(`{"content":`), reply.Output, []byte(`}`)), &result) != nil {
		return nil
	}
	// Text that only looks like content doesn't come out the same, or has nothing but text in it.
	again, _ := json.Marshal(result.Content) // it was just decoded
	if !bytes.Equal(again, reply.Output) || !slices.ContainsFunc(result.Content, func(c mcp.Content) bool { _, isText := c.(*mcp.TextContent); return !isText }) {
		return nil
	}
	return result.Content
}
