package workflow_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
)

func TestAPayloadStaysData(t *testing.T) {
	t.Parallel()
	type seen struct{ Path, Query, Header, Body string }
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body map[string]string
		if err := json.NewDecoder(r.Body).Decode(&body); err != nil || len(body) != 2 || body["in"] != "<"+body["x"]+">" || len(r.URL.Query()) != 1 || r.Header.Get("Evil") != "" {
			http.Error(w, fmt.Sprint("the request has another shape: ", r.URL, body, err), http.StatusBadRequest)
			return
		}
		_ = json.NewEncoder(w).Encode(seen{r.URL.Path, r.URL.Query().Get("q"), r.Header.Get("Note"), body["x"]})
	}))
	defer server.Close()
	o := open(t, trusted, map[string]string{"w": steps(
		sh("command", `printf '%s|' {{inputs.x}} "{{inputs.x}}" '{{inputs.x}}'`),
		node("plugin", "operation", `"operation": "ledger.account.list", "input": {"text": "{{inputs.x}}"}`),
		node("http", "http", `"method": "POST", "url": "`+server.URL+`/at/{{inputs.x}}/end?q={{inputs.x}}"`,
			`"headers": {"Note": "<{{inputs.x}}>"}`, `"body": {"x": "{{inputs.x}}", "in": "<{{inputs.x}}>"}`),
	)})
	for _, payload := range []string{
		"$(touch ran) `touch ran` ${HOME} *", `'; touch ran; ' "; touch ran; " \`, "a\r\nEvil: 1\ntouch ran", "-rf", "--memo=x",
		`", "admin": "1`, "../up?a=1&b=2#c", "{{inputs.x}} {text} %s ünï",
	} {
		id := o.Reaches(o.Launch("w", string(must(json.Marshal(map[string]string{"x": payload})))), "succeeded").ID
		output := func(step string) string { return string(must(o.Output(t.Context(), id, step))) }
		equal(t, output("command"), strings.Repeat(payload+"|", 3))
		equal(t, output("plugin"), "words\x00--text="+payload+"\x00")
		var got seen
		o.Check(json.Unmarshal([]byte(output("http")), &got))
		equal(t, got, seen{"/at/" + payload + "/end", payload, "<" + strings.NewReplacer("\r", "%0D", "\n", "%0A").Replace(payload) + ">", payload})
	}
	if _, err := os.Stat(o.Path("ran")); err == nil {
		t.Fatal("a payload was run")
	}
}

func TestAnHTTPNodeKeepsToItsHostsAndItsLimits(t *testing.T) {
	t.Parallel()
	inner := newSite(t)
	inner.open()
	byName := strings.Replace(inner.URL, "127.0.0.1", "localhost", 1)
	outer := httptest.NewServer(http.RedirectHandler(byName+"/redirected", http.StatusFound))
	defer outer.Close()
	workflows := map[string]string{
		"get":  steps(node("a", "http", `"url": "{{inputs.url}}"`)),
		"post": steps(sh("big", "head -c 1100000 /dev/zero | tr '\\0' x"), node("a", "http", `"method": "POST", "url": "{{inputs.url}}", "body": "{{nodes.big}}"`)),
	}
	o := open(t, trusted, workflows, employee("bo", "abilities: [web]", workflows), employee("cy", "", workflows))
	to := func(url string) string { return fmt.Sprintf(`{"url": %q}`, url) }

	o.Reaches(o.Launch("bo/get", to(inner.URL+"/a")), "failed", "private address")
	o.Reaches(o.Launch("bo/get", to(byName+"/b")), "failed", "private address")
	o.Reaches(o.Launch("cy/get", to(inner.URL+"/c")), "failed", "is denied")
	o.Reaches(o.Launch("get", to(outer.URL)), "failed", "redirected to localhost")
	o.Reaches(o.Launch("post", to(inner.URL+"/d")), "failed", "larger than 1 MiB")
	// An approval is for the call, and doesn't open the network.
	asked := o.Launch("get", to(byName+"/e"))
	o.Reply(o.Items(1)[0], "approved", "")
	o.Reaches(asked, "failed", "private address")

	o.Reaches(o.Launch("get", to(inner.URL+"/named")), "succeeded")
	equal(t, strings.Join(inner.requests(), " "), "named")
}

func TestASecretNeverReachesARunsRecord(t *testing.T) {
	t.Parallel()
	const secret = "planted-4f9a1c77"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/fail" {
			w.WriteHeader(http.StatusForbidden)
		}
		_, _ = io.WriteString(w, "token "+secret)
	}))
	defer server.Close()
	o := open(t, trusted, map[string]string{"w": steps(
		node("a", "http", `"url": "`+server.URL+`"`), onError(node("b", "http", `"url": "`+server.URL+`/fail"`), `"fallback": "notify_owner"`),
	)})
	o.Gate.Secrets.Remember(secret)
	r := o.Reaches(o.Launch("w"), "failed", "403 Forbidden: token [secret]")
	if all := fmt.Sprintf("%+v %+v", r, o.Items(1)); strings.Contains(all, secret) {
		t.Fatal(all)
	}
}
