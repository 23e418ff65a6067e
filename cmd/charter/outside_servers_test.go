//go:build servers

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

func TestTheInspectorWorksAsAnEmployee(t *testing.T) {
	t.Parallel()
	dana := found(t)
	s := dana.host()
	token := dana.employeeToken("bookkeeper")
	inspect := func(era string, words ...string) string {
		return dana.must(append([]string{"mcp-inspector", "--cli", s.url + "/mcp", "--header", "Authorization: Bearer " + token, "--protocol-era", era, "--quiet", "--method"}, words...)...)
	}
	contains(t, inspect("legacy", "tools/list", "--strict"), "ledger_bill_create", `"readOnlyHint": true`)
	contains(t, inspect("modern", "prompts/get", "--prompt-name", "persona"), "(bookkeeper)")
	id := gjson.Get(inspect("modern", "tools/call", "--tool-name", "ledger_bill_create", "--tool-args-json", acmeBill), "structuredContent.id").Str
	dana.must("charter", "approve", dana.onlyAsk().ID)
	contains(t, inspect("legacy", "tools/call", "--tool-name", "get_result", "--tool-arg", "id="+id, "wait_seconds=20"), "Acme")
	contains(t, s.books(), "Acme", "42.05")
}

// conformanceTools has the tools that the suite's scenarios call by name.
func conformanceTools() *mcp.Server {
	text, picture := &mcp.TextContent{Text: "Hello."}, &mcp.ImageContent{Data: []byte("a picture"), MIMEType: "image/png"}
	resource := &mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "test://note", MIMEType: "text/plain", Text: "A note."}}
	peer := mcp.NewServer(&mcp.Implementation{Name: "suite"}, nil)
	for name, handler := range map[string]mcp.ToolHandler{
		"test_simple_text": answering(text), "test_image_content": answering(picture), "test_embedded_resource": answering(resource),
		"test_audio_content": answering(&mcp.AudioContent{Data: []byte("a sound"), MIMEType: "audio/wav"}), "test_multiple_content_types": answering(text, picture, resource),
		"test_error_handling": func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return nil, errors.New("it fails")
		},
	} {
		peer.AddTool(&mcp.Tool{Name: name, Description: "For the suite.", InputSchema: anyObject}, handler)
	}
	peer.AddTool(&mcp.Tool{Name: "json_schema_2020_12_tool", Description: "For the suite.", InputSchema: json.RawMessage(`{
		"$schema": "https://json-schema.org/draft/2020-12/schema", "type": "object", "additionalProperties": false,
		"$defs": {"address": {"type": "object", "properties": {"city": {"type": "string"}}}},
		"properties": {"name": {"type": "string"}, "address": {"$ref": "#/$defs/address"}}}`)}, answering(text))
	return peer
}

// suiteProxy does the two things that the suite can't: it sends a token, and it knows the prefix of a server's tools.
func suiteProxy(t *testing.T, s *server, token string) string {
	const prefix = "mcp__suite__"
	target, _ := url.Parse(s.url)
	replace := func(body io.Reader, old, replacement string) (io.ReadCloser, int64) {
		content, _ := io.ReadAll(body) // a short one fails its scenario
		content = bytes.ReplaceAll(content, []byte(old), []byte(replacement))
		return io.NopCloser(bytes.NewReader(content)), int64(len(content))
	}
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Transport: withToken(token),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			if r.Out.Host = r.In.Host; r.Out.Body != nil {
				r.Out.Body, r.Out.ContentLength = replace(r.Out.Body, `"name":"test_`, `"name":"`+prefix+"test_")
			}
		},
		ModifyResponse: func(r *http.Response) error {
			if r.Header.Get("Content-Type") == "application/json" {
				defer r.Body.Close()
				r.Header.Del("Content-Length")
				r.Body, r.ContentLength = replace(r.Body, prefix, "")
			}
			return nil
		},
	})
	t.Cleanup(proxy.Close)
	return proxy.URL + "/mcp"
}

func TestTheConformanceScenariosThatApply(t *testing.T) {
	t.Parallel()
	dana, s := hostClerk(t, "mode: full_access\n")
	dana.serveTools("suite", "", conformanceTools())
	// One run of them all takes less than starting Node for each. docs/mcp.md says why the rest don't apply.
	_, said, _ := dana.try("conformance", "server", "--suite", "all", "--url", suiteProxy(t, s, dana.employeeToken("clerk")))
	for scenario := range strings.FieldsSeq(`server-initialize ping tools-list tools-call-simple-text tools-call-image tools-call-audio
		tools-call-embedded-resource tools-call-mixed-content tools-call-error json-schema-2020-12 prompts-list dns-rebinding-protection`) {
		if !regexp.MustCompile(` ` + scenario + `: [1-9]\d* passed, 0 failed`).MatchString(said) {
			t.Errorf("%s didn't pass", scenario)
		}
	}
	// The scenario for text takes any text, even an error's.
	contains(t, dana.must("charter", "audit"), "mcp.suite.test_simple_text", "Hello.")
	if t.Failed() {
		t.Log(said)
	}
}
