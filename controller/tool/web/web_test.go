package web

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/charter-controller/charter/controller/tool"
)

// No connection is made to any of these.
func TestWhichAddressesArePublic(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: "1.1.1.1 100.128.0.1 172.32.0.1 2606:4700::1111 ::ffff:1.1.1.1 64:ff9b::101:101",
		false: `127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.1 198.18.0.1 224.0.0.1 255.255.255.255
			:: ::1 fe80::1 fe80::1%eth0 fd00::1 fec0::1 ff02::1 ::ffff:127.0.0.1 ::ffff:10.0.0.1 ::7f00:1 64:ff9b::7f00:1 64:ff9b:1::1 2002:7f00:1:: 2001::1`,
	} {
		for address := range strings.FieldsSeq(addresses) {
			if got := isPublic(netip.MustParseAddr(address)); got != want {
				t.Errorf("isPublic(%s) = %v", address, got)
			}
		}
	}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func send(t *testing.T, req Request, named ...string) (string, error) {
	if req.Timeout == 0 {
		req.Timeout = time.Minute
	}
	names := func(host string) bool { return strings.Contains(" "+strings.Join(named, " ")+" ", " "+host+" ") }
	body, err := Call("web.http.send", req, Hosts{Names: names}).Run(t.Context())
	return string(body), err
}

func TestLoopbackIsReachedOnlyUnderANameThatIsListed(t *testing.T) {
	var reached atomic.Int32
	byNumber := serve(t, func(w http.ResponseWriter, r *http.Request) {
		reached.Add(1)
		fmt.Fprintf(w, "key=%s referer=%s", r.Header.Get("X-Key"), r.Referer())
	})
	byName := strings.Replace(byNumber, "127.0.0.1", "localhost", 1)
	redirect := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, byName, http.StatusTemporaryRedirect)
	})

	for _, c := range []struct{ method, url, named, body, problem string }{
		{"GET", byNumber, "127.0.0.1", "key=k referer=", ""},
		{"GET", byName, "localhost", "key=k referer=", ""},
		{"GET", byNumber, "", "", "private address"},
		{"GET", byName, "127.0.0.1", "", "localhost is at a private address"},
		{"GET", strings.Replace(byNumber, "127.0.0.1", "[::ffff:127.0.0.1]", 1), "localhost", "", "private address"},
		{"GET", redirect, "127.0.0.1", "", "localhost is at a private address"},
		{"GET", redirect, "127.0.0.1 localhost", "key= referer=", ""},
		{"POST", redirect, "127.0.0.1 localhost", "", "a body is sent only where"},
	} {
		body, err := send(t, Request{Method: c.method, URL: c.url, Headers: map[string]string{"X-Key": "k"}}, c.named)
		if body != c.body || (err == nil) != (c.problem == "") || !strings.Contains(fmt.Sprint(err), c.problem) || (reached.Swap(0) > 0) != (err == nil) {
			t.Errorf("%+v: got %q, %v", c, body, err)
		}
	}
}

func TestFailuresSayWhetherTheRequestMayHaveActed(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/refuses":
			http.Error(w, "no stock", http.StatusConflict)
		case "/gateway":
			w.WriteHeader(http.StatusGatewayTimeout)
		case "/done-then-fails":
			http.Redirect(w, r, "/refuses", http.StatusSeeOther)
		case "/circle":
			http.Redirect(w, r, "/circle", http.StatusSeeOther)
		case "/drops":
			panic(http.ErrAbortHandler)
		case "/declares-too-much":
			w.Header().Set("Content-Length", fmt.Sprint(tool.MaxOutput+1))
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		case "/endless":
			for chunk, err := make([]byte, 1<<20), error(nil); err == nil; {
				_, err = w.Write(chunk)
			}
		case "/silent":
			<-r.Context().Done()
		}
	})
	for _, c := range []struct {
		path, problem string
		uncertain     bool
		timeout       time.Duration
	}{
		{"/refuses", "409 Conflict: no stock", false, 0},
		{"/gateway", "504", true, 0},
		{"/done-then-fails", "409", true, 0},
		{"/circle", "more than 5 times", true, 0},
		{"/drops", "EOF", true, 0},
		{"/declares-too-much", "larger than 16 MiB", true, 0},
		{"/endless", "larger than 16 MiB", true, 0},
		{"/silent", "no whole response came in 1s", true, time.Second},
	} {
		_, err := send(t, Request{Method: "POST", URL: url + c.path + "?token=private", Timeout: c.timeout}, "127.0.0.1")
		if said := fmt.Sprint(err); !strings.Contains(said, c.problem) || strings.Contains(said, "token") || errors.As(err, new(tool.Uncertain)) != c.uncertain {
			t.Errorf("%+v: got %#v: %[2]v", c, err)
		}
	}
}
