package connection

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/expr"
)

// appRequest is a call to one of an app's endpoints.
type appRequest struct {
	method, url string
	body        []byte
}

func (c *Connections) bindApp(r request, call *tool.Call) error {
	described, err := describe(r.in.Company, r.desk.Employee, r.Provider, r.operation)
	if err != nil {
		return err
	}
	endpoint, args := r.in.Company.EndpointsOf(r.Connection, r.desk.Employee)[described.own], r.ownArgs()
	if err := endpoint.InputSchema.Check(args); err != nil {
		return err
	}
	request, err := fillEndpoint(r.Connection.URL, endpoint, args)
	call.Run = func(ctx context.Context) ([]byte, error) {
		headers, err := c.settings(r.in, r.Provider)
		if err != nil {
			return nil, err
		}
		output, err := request.send(ctx, headers.httpClient(), r.Connection.Timeout)
		return output, c.failure("the app "+r.Name(), err)
	}
	return err
}

var pathSlot = regexp.MustCompile(`\{[\w-]+\}`)

// fillEndpoint puts values in the path, and the other fields in the body, or in the query of a method that has none.
func fillEndpoint(base string, endpoint schema.Endpoint, args json.RawMessage) (appRequest, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(args, &fields); err != nil {
		return appRequest{}, errors.New("the arguments must be one JSON object")
	}
	rest := maps.Clone(fields)
	var problem error
	fill := func(template string, escape func(string) string) string {
		return pathSlot.ReplaceAllStringFunc(template, func(slot string) string {
			name := strings.Trim(slot, "{}")
			value := gjson.ParseBytes(fields[name])
			// A server may unescape a path before it resolves its dots.
			climbs := slices.ContainsFunc(strings.FieldsFunc(value.String(), func(r rune) bool { return r == '/' || r == '\\' }), func(part string) bool { return part == "." || part == ".." })
			if delete(rest, name); value.String() == "" || value.Type == gjson.JSON || climbs {
				problem = fmt.Errorf("%q goes in the path, so it must be text or a number, and no part of it only dots", name)
			}
			return escape(value.String())
		})
	}
	path, fixedQuery, _ := strings.Cut(endpoint.Path, "?")
	base, baseQuery, _ := strings.Cut(base, "?")
	request := appRequest{method: endpoint.Method, url: expr.KeepEscapes(strings.TrimSuffix(base, "/") + fill(path, url.PathEscape))}
	query, err := url.ParseQuery(baseQuery + "&" + fill(fixedQuery, url.QueryEscape))
	if slices.Contains([]string{http.MethodPost, http.MethodPut, http.MethodPatch}, endpoint.Method) {
		request.body, _ = json.Marshal(rest) // it was decoded from JSON
		clear(rest)
	}
	for name, value := range rest {
		if query.Has(name) {
			problem = fmt.Errorf("%q can't be given: the endpoint sets it", name)
		}
		for _, item := range gjson.ParseBytes(value).Array() {
			query.Add(name, item.String())
		}
	}
	if len(query) > 0 {
		request.url += "?" + query.Encode()
	}
	return request, cmp.Or(problem, err)
}

func (a appRequest) send(ctx context.Context, web *http.Client, limit time.Duration) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it took too long: its limit is %s", limit))
	defer cancel()
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	request, err := http.NewRequestWithContext(ctx, a.method, a.url, bytes.NewReader(a.body))
	if err != nil {
		return nil, err
	}
	// On a connection that is used again, net/http may send a request twice.
	if request.Close = true; a.body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := web.Do(request)
	if err != nil && !connected.Load() {
		return nil, err
	} else if err != nil {
		return nil, tool.MayHaveActed(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, tool.MaxOutput+1))
	switch code := response.StatusCode; {
	case err != nil:
		return nil, tool.MayHaveActed(err)
	case len(body) > tool.MaxOutput:
		return nil, tool.MayHaveActed(fmt.Errorf("its answer is larger than %d MiB, which is the limit", tool.MaxOutput>>20))
	case code == http.StatusBadGateway, code == http.StatusGatewayTimeout:
		return nil, tool.MayHaveActed(fmt.Errorf("a proxy answered %s", response.Status))
	case code/100 != 2:
		return nil, fmt.Errorf("it answered %s: %s", response.Status, bytes.TrimSpace(body))
	}
	return body, nil
}

// reach only connects: an app declares no endpoint that is known to be safe to call.
func reach(ctx context.Context, address string) error {
	parsed, err := url.Parse(address)
	if err != nil {
		return err
	}
	dialer := net.Dialer{Timeout: 10 * time.Second}
	conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), parsed.Scheme)))
	if err != nil {
		return fmt.Errorf("the app can't be reached: %w", err)
	}
	return conn.Close()
}
