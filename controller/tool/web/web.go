// Package web makes the calls that send one HTTP request. It reaches a private
// or loopback address only under a name that the owner has listed, and checks
// that on the address that it really connects to.
package web

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/reconcile/grant"
)

const maxRedirects = 5

// Request is one request, as its arguments show it.
type Request struct {
	Method  string            `json:"method"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    string            `json:"body,omitempty"`
	Timeout time.Duration     `json:"-"`
}

// Hosts is what the owner's `hosts` limit says about where a request may go.
type Hosts struct {
	Limited bool                   // there is such a limit, so a redirect must keep to it
	Names   func(host string) bool // whether it lists a host
}

// HostsOf reads the limit that an employee has on an operation.
func HostsOf(grants *grant.Table, employee, operation string) Hosts {
	limits := grants.Grant(employee, operation).Limits
	return Hosts{
		Limited: limits != nil && limits.Hosts != nil,
		Names:   func(host string) bool { return grants.NamesHost(employee, operation, host) },
	}
}

// Call returns the request as the given operation. Its output is the body of a 2xx response.
func Call(operation string, req Request, hosts Hosts) tool.Call {
	args, _ := tool.Encode(req) // strings always encode
	return tool.Call{Operation: operation, Args: args, Run: func(ctx context.Context) ([]byte, error) {
		ctx, cancel := context.WithTimeoutCause(ctx, req.Timeout, fmt.Errorf("no whole response came in %s", req.Timeout))
		defer cancel()
		return (&exchange{hosts: hosts}).send(ctx, req)
	}}
}

type exchange struct {
	hosts     Hosts
	connected atomic.Bool
}

func (x *exchange) send(ctx context.Context, req Request) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, req.Method, req.URL, strings.NewReader(req.Body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "charter")
	for name, value := range req.Headers {
		request.Header.Set(name, value)
	}
	// A transport of its own: no proxy, and no connection that was checked for someone else.
	client := http.Client{Transport: &http.Transport{DialContext: x.dial, DisableKeepAlives: true, MaxResponseHeaderBytes: 1 << 20}, CheckRedirect: x.checkRedirect}
	response, err := client.Do(request)
	if err != nil {
		return nil, x.failure(ctx, request, err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		start, _ := io.ReadAll(io.LimitReader(response.Body, 512))
		said := string(bytes.ToValidUTF8(bytes.TrimSpace(start), nil))
		err := errors.New(strings.TrimSuffix(fmt.Sprintf("%s answered %s: %s", response.Request.URL.Host, response.Status, said), ": "))
		// Neither a gateway nor the page after a redirect speaks for the server that got the request.
		if response.StatusCode == http.StatusBadGateway || response.StatusCode == http.StatusGatewayTimeout || response.Request.Response != nil {
			err = tool.MayHaveActed(err)
		}
		return nil, err
	}
	var body []byte
	if response.ContentLength <= tool.MaxOutput || req.Method == http.MethodHead {
		if body, err = io.ReadAll(io.LimitReader(response.Body, tool.MaxOutput+1)); err != nil {
			return nil, x.failure(ctx, request, err)
		} else if len(body) <= tool.MaxOutput {
			return body, nil
		}
	}
	return nil, x.failure(ctx, request, fmt.Errorf("the response is larger than %d MiB, which is the limit", tool.MaxOutput>>20))
}

// failure leaves out the URL, whose query may hold what doesn't belong in a log.
func (x *exchange) failure(ctx context.Context, request *http.Request, err error) error {
	var withURL *url.Error
	if errors.As(err, &withURL) {
		err = withURL.Err
	}
	if err = fmt.Errorf("%s %s: %w", request.Method, request.URL.Host, cmp.Or(context.Cause(ctx), err)); x.connected.Load() {
		return tool.MayHaveActed(err)
	}
	return err
}

func (x *exchange) dial(ctx context.Context, network, address string) (net.Conn, error) {
	host, _, _ := net.SplitHostPort(address)
	dialer := net.Dialer{Control: func(_, resolved string, _ syscall.RawConn) error {
		if to, err := netip.ParseAddrPort(resolved); err != nil || !isPublic(to.Addr()) && !x.hosts.Names(host) {
			return fmt.Errorf("%s is at a private address, and `hosts` in controls.yaml doesn't name it", host)
		}
		return nil
	}}
	conn, err := dialer.DialContext(ctx, network, address)
	if err == nil {
		x.connected.Store(true)
	}
	return conn, err
}

func (x *exchange) checkRedirect(next *http.Request, earlier []*http.Request) error {
	first := earlier[0]
	switch host := next.URL.Hostname(); {
	case len(earlier) > maxRedirects:
		return fmt.Errorf("it was redirected more than %d times", maxRedirects)
	case next.URL.Scheme == first.URL.Scheme && next.URL.Host == first.URL.Host:
		return nil
	case next.Method != http.MethodGet && next.Method != http.MethodHead:
		return fmt.Errorf("it was redirected to %s, and a body is sent only where it was allowed to go", next.URL.Host)
	case x.hosts.Limited && host != first.URL.Hostname() && !x.hosts.Names(host):
		return fmt.Errorf("it was redirected to %s, which `hosts` in controls.yaml doesn't name", host)
	}
	// Any header may be a credential, not only those that net/http knows of.
	next.Header = http.Header{"User-Agent": {"charter"}}
	return nil
}

// notPublic lists the special-purpose ranges that netip doesn't know as such.
var notPublic = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"), netip.MustParsePrefix("100.64.0.0/10"), netip.MustParsePrefix("192.0.0.0/24"),
	netip.MustParsePrefix("198.18.0.0/15"), netip.MustParsePrefix("240.0.0.0/4"),
	netip.MustParsePrefix("::/96"), netip.MustParsePrefix("64:ff9b:1::/48"), netip.MustParsePrefix("2001::/32"),
	netip.MustParsePrefix("2002::/16"), netip.MustParsePrefix("fec0::/10"),
}

var nat64 = netip.MustParsePrefix("64:ff9b::/96")

func isPublic(address netip.Addr) bool {
	if address = address.Unmap().WithZone(""); nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() &&
		!slices.ContainsFunc(notPublic, func(p netip.Prefix) bool { return p.Contains(address) })
}
