package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/controller/tool/page"
	"github.com/charter-controller/charter/schema"
)

const (
	operationFetch  = "web.page.fetch"
	operationSearch = "web.page.search"

	toolTimeout = 30 * time.Second
)

// Tools returns the tools of the `web` ability.
func Tools() []tool.Tool {
	searchWeb := tool.New("search_web", operationSearch, "Search the web, and get titles, addresses and excerpts. Read a result with fetch_page.", search)
	searchWeb.Lacks = lacksSearch
	return []tool.Tool{
		searchWeb,
		tool.New("fetch_page", operationFetch, "Read a web page as plain text, with its links. Long text comes in pages. A picture or a PDF is shown to you. The page's scripts aren't run.", fetch),
		tool.New("http_get", schema.OperationHTTPGet, "Send a GET request to a web service, and get the body of its answer as it is. Long text comes in pages.", get),
		tool.New("http_send", schema.OperationHTTPSend, "Send a POST, PUT, PATCH or DELETE request to a web service, and get the body of its answer.", submit),
	}
}

type fetchArgs struct {
	URL    string `json:"url" jsonschema:"An http or https address"`
	Offset int    `json:"offset,omitempty" jsonschema:"Where to go on from, as the page before gave it"`
}

func fetch(c tool.Caller, args fetchArgs) tool.Call {
	call := callFor(c, operationFetch, Request{Method: http.MethodGet, URL: args.URL})
	return then(call, func(body []byte) ([]byte, error) { return page.Of(readable(body), args.Offset) })
}

// getArgs has no other header, since one such as X-HTTP-Method-Override could make a read a write.
type getArgs struct {
	fetchArgs
	Accept string `json:"accept,omitempty" jsonschema:"The Accept header, such as application/json"`
}

func get(c tool.Caller, args getArgs) tool.Call {
	call := callFor(c, schema.OperationHTTPGet, Request{Method: http.MethodGet, URL: args.URL, Headers: map[string]string{"Accept": cmp.Or(args.Accept, "*/*")}})
	return then(call, func(body []byte) ([]byte, error) { return page.Of(body, args.Offset) })
}

type sendArgs struct {
	Method  string            `json:"method" jsonschema:"POST, PUT, PATCH or DELETE"`
	URL     string            `json:"url" jsonschema:"An http or https address"`
	Headers map[string]string `json:"headers,omitempty" jsonschema:"Such as Content-Type"`
	Body    string            `json:"body,omitempty"`
}

func submit(c tool.Caller, args sendArgs) tool.Call {
	call := callFor(c, schema.OperationHTTPSend, Request{Method: strings.ToUpper(args.Method), URL: args.URL, Headers: args.Headers, Body: args.Body})
	if !slices.Contains([]string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}, strings.ToUpper(args.Method)) {
		call.Unusable = fmt.Errorf("the method must be POST, PUT, PATCH or DELETE, not %.20q", args.Method)
	}
	return call
}

func callFor(c tool.Caller, operation string, req Request) tool.Call {
	req.Timeout = toolTimeout
	call := Call(operation, req, HostsOf(c.Live.Grants, c.Desk.Employee, operation))
	if address, err := url.Parse(req.URL); err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		call.Unusable = fmt.Errorf("%.200q isn't an http:// or https:// address", req.URL)
	}
	return call
}

// then passes the body of a call's answer through shape.
func then(call tool.Call, shape func(body []byte) ([]byte, error)) tool.Call {
	request := call.Run
	call.Run = func(ctx context.Context) ([]byte, error) {
		body, err := request(ctx)
		if err != nil {
			return nil, err
		}
		return shape(body)
	}
	return call
}
