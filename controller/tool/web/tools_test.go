package web_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/charter-controller/charter/controller/tool/calltest"
	"github.com/charter-controller/charter/controller/tool/web"
	"github.com/charter-controller/charter/schema/schematest"
)

func TestWebTools(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch body, _ := io.ReadAll(r.Body); r.URL.Path {
		case "/page":
			fmt.Fprint(w, `<!doctype html><title>Prices</title><script>a<b</script><p>Tea &amp;
				<a href="/cake">cake</a><ul><li>one<li>two</ul><table><tr><td>a<td><td>c</table>`)
		case "/search":
			fmt.Fprintf(w, `{"results": [{"title": %q, "url": "https://alder.example", "content": %q}]}`, r.FormValue("q"), r.FormValue("format"))
		default:
			fmt.Fprintf(w, "%s %s", r.Method, body)
		}
	}))
	defer server.Close()
	at := func(path, more string) string { return fmt.Sprintf(`{"url": %q%s}`, server.URL+path, more) }
	type call = [3]string

	ada := calltest.Hire(t, schematest.Files{
		"charter.yaml":                schematest.Charter + "search: {url: '" + server.URL + "/search'}\n",
		"employees/ada/controls.yaml": "{abilities: [web], operations: {web.page.fetch: {setting: always, hosts: [127.0.0.1]}, web.http.send: {setting: always, hosts: [127.0.0.1]}}}",
	})
	ada.Tools = web.Tools()
	ada.Want(
		call{"fetch_page", at("/page", ""), "Prices\n\nTea & cake </cake>\n- one\n- two\n\n| a | | c"},
		call{"fetch_page", `{"url": "alder.example"}`, "isn't an http"},
		call{"http_get", at("/", ""), "private address"},
		call{"http_send", at("/", `, "method": "put", "body": "hi"`), "PUT hi"},
		call{"http_send", at("/", `, "method": "CONNECT"`), "the method must be"},
		call{"search_web", `{"query": "a&format=csv"}`, "a&format=csv\nhttps://alder.example\njson"},
	)
	ada = calltest.Hire(t, nil)
	ada.Tools = web.Tools()
	ada.Want(call{"search_web", `{"query": "tea"}`, "no search server"})
}
