package hook_test

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/trigger/hook"
	"github.com/charter-controller/charter/controller/trigger/triggertest"
	"github.com/charter-controller/charter/controller/workspace"
)

const form = "application/x-www-form-urlencoded"

type rig struct {
	*triggertest.World
	t     *testing.T
	hooks *hook.Hooks
}

func open(t *testing.T, fields string) rig {
	w := triggertest.New(t, triggertest.Ada(`{"type": "webhook", `+fields+`}`))
	r := rig{w, t, &hook.Hooks{DB: w.DB, Dispatcher: w.Dispatcher, Layout: w.Layout, Current: w.Current, Token: w.HookToken}}
	status, trigger := w.Job()
	r.hooks.Start(status, trigger.Webhook)
	return r
}

// send takes headers as names and values in turn.
func (r rig) send(want int, method, workflow, body string, headers ...string) *httptest.ResponseRecorder {
	r.t.Helper()
	request, response := httptest.NewRequest(method, "/hooks/ada/"+workflow, strings.NewReader(body)), httptest.NewRecorder()
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	if r.hooks.ServeHTTP(response, request); response.Code != want {
		r.t.Fatalf("%.40q: status %d, want %d: %s", body, response.Code, want, response.Body)
	}
	return response
}

func (r rig) post(want int, body string, headers ...string) *httptest.ResponseRecorder {
	r.t.Helper()
	return r.send(want, http.MethodPost, "job", body, headers...)
}

// The vectors are from GitHub's manual and the Standard Webhooks library; Gitea
// signs as GitHub does. Stripe's was made by stripe-go's GenerateTestSignedPayload.
func TestSchemes(t *testing.T) {
	const hello, everybody = "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17", "It's a Secret to Everybody"
	for scheme, c := range map[string]struct {
		secret, body string
		signedAt     int64
		headers      []string
	}{
		"token":  {"hunter22", "x", 0, []string{"Authorization", "Bearer hunter22", "Idempotency-Key", "1"}},
		"gitlab": {"hunter22", "x", 0, []string{"X-Gitlab-Token", "hunter22", "X-Gitlab-Event-UUID", "1"}},
		"github": {everybody, "Hello, World!", 0, []string{"X-Hub-Signature-256", "sha256=" + hello}},
		"gitea":  {everybody, "Hello, World!", 0, []string{"X-Gitea-Signature", hello}},
		"stripe": {"whsec_test_secret", `{"id":"evt_test_webhook","object":"event"}`, 1700000000, []string{"Stripe-Signature", "t=1700000000,v1=00,v1=d95c6b7477fbd7e9f90b1b0ef5f9c7ac25abca5382460e0d988c2b2a5b71b990"}},
		"standard": {"whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", `{"test": 2432232314}`, 1614265330, []string{
			"Webhook-Id", "msg_p5jXN8AQM9LWM0D4loKWxJek", "Webhook-Timestamp", "1614265330", "Webhook-Signature", "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=",
		}},
	} {
		t.Run(scheme, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				time.Sleep(time.Until(time.Unix(c.signedAt, 0)))
				r := open(t, fmt.Sprintf(`"scheme": %q, "secret": "env:HOOK_SECRET", "rate_per_minute": 2`, scheme))
				t.Setenv("HOOK_SECRET", "")
				r.post(503, c.body, c.headers...)
				t.Setenv("HOOK_SECRET", "YW5vdGhlcg==")
				r.post(401, c.body, c.headers...)
				t.Setenv("HOOK_SECRET", c.secret)
				r.post(401, c.body)
				ids := map[string]bool{}
				for range 4 {
					response := r.post(202, c.body, append(c.headers, "X-GitHub-Delivery", rand.Text(), "X-Gitea-Delivery", rand.Text())...)
					ids[gjson.Get(response.Body.String(), "id").Str] = true
				}
				if r.WantRuns(1, "after replays"); len(ids) != 1 || ids[""] {
					t.Errorf("the answers were %v", ids)
				}
				if time.Sleep(301 * time.Second); c.signedAt != 0 {
					r.post(401, c.body, c.headers...)
				}
			})
		})
	}
}

func TestBodies(t *testing.T) {
	r := open(t, `"scheme": "public"`)
	r.Secrets.Remember("planted/secret")
	for _, c := range []struct {
		kind, body string
		status     int
		want       string
	}{
		{"application/json", `{"a": "planted/secret"}`, 202, `{"a": "[secret]"}`},
		{form, `{"from": "curl"}`, 202, `{"from": "curl"}`},
		{form, "a=1&b=%24(x);&a=planted%2fsecret", 202, `{"a":["1","[secret]"],"b":"$(x);"}`},
		{"text/plain", "42", 202, `"42"`},
		{"", "", 202, `{}`},
		{"application/json", `{"a":`, 400, "not JSON"},
		{"application/json", strings.Repeat("[", 65) + strings.Repeat("]", 65), 400, "64 deep"},
		{form, strings.Repeat("a=1&", 1001), 413, "1000 fields"},
		{"text/plain", strings.Repeat("x", 4<<20+1), 413, "4 MiB"},
		{"image/png", "\x89PNG", 415, "multipart"},
		{"multipart/form-data; boundary=b", "cut short", 400, "can't be read"},
	} {
		got := r.post(c.status, c.body, "Content-Type", c.kind).Body.String()
		if payloads := r.Payloads("ada"); c.status == 202 {
			got = payloads[len(payloads)-1]
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%.40q gave %s, want %s", c.body, got, c.want)
		}
	}
	r.WantRuns(5, "in all")
}

func TestUploads(t *testing.T) {
	r := open(t, `"scheme": "public"`)
	var body bytes.Buffer
	parts := multipart.NewWriter(&body)
	for range 2 {
		file, err := parts.CreateFormFile("cv", `..\..\-my $cv.pdf`)
		r.Must(err)
		fmt.Fprint(file, "%PDF")
	}
	r.Must(parts.Close())
	post := func(want int, key string) {
		r.post(want, body.String(), "Content-Type", parts.FormDataContentType(), "Idempotency-Key", key)
	}
	post(202, "1")
	post(202, "1")
	r.Degraded.Store(true)
	post(503, "2")
	r.Degraded.Store(false)
	uploads := filepath.Join(r.Layout.Common("ada"), "uploads")
	kept, _ := filepath.Glob(uploads + "/*/*")
	if second := gjson.Get(r.Payloads("ada")[0], "cv.1"); len(kept) != 2 || second.Get("path").Str != kept[0] || second.Get("name").Str != "2-my__cv.pdf" || second.Get("size").Int() != 4 {
		t.Errorf("kept %q for %s", kept, second)
	}
	outside := t.TempDir()
	r.Must(os.RemoveAll(uploads))
	r.Must(os.Symlink(outside, uploads))
	post(503, "3")
	r.Must(os.Remove(outside)) // it is still empty
}

func TestRefusals(t *testing.T) {
	r := open(t, `"scheme": "token"`)
	bearer := []string{"Authorization", "Bearer for ada/job"}
	r.send(405, http.MethodGet, "job", "", bearer...)
	if said := r.send(404, http.MethodPost, "jbo", "", bearer...).Body.String(); strings.Contains(said, "job") {
		t.Errorf("a 404 said %s", said)
	}
	r.post(401, "", "Authorization", "Bearer for ada/other")
	r.Fill("ada", "job")
	if r.post(429, "", bearer...).Header().Get("Retry-After") == "" {
		t.Error("a full queue gave no Retry-After")
	}
	r.EndRuns()
	mend := r.BreakStore()
	r.post(503, "", bearer...)
	mend()
	r.post(202, "", bearer...)
	r.WantRuns(1, "in all")
}

func TestWebsiteForm(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const site = "https://alder.example"
		r := open(t, `"scheme": "public", "redirect": "https://alder.example/thanks", "origins": ["https://Alder.example:443/"]`)
		if got := r.send(204, http.MethodOptions, "job", "", "Origin", site).Header().Get("Access-Control-Allow-Origin"); got != site {
			t.Errorf("the preflight allowed %q", got)
		}
		r.post(403, "a=1", "Origin", "https://other.example")
		for range 60 {
			if got := r.post(303, "a=1", "Content-Type", form, "Origin", site).Header().Get("Location"); got != site+"/thanks" {
				t.Fatalf("sent on to %q", got)
			}
		}
		r.post(429, "a=1")
		time.Sleep(time.Second)
		r.post(202, "{}")
		r.WantRuns(61, "in all")
	})
}

func TestUploadsToAnIsolatedEmployeeAreTheirRunsAlone(t *testing.T) {
	r := open(t, `"scheme": "public"`)
	files := triggertest.Ada(`{"type": "webhook", "scheme": "public"}`)
	files["employees/ada/agent.json"] = `{"memory": {"context_isolated": true}, ` + files["employees/ada/agent.json"][1:]
	r.Push(files)
	for range 2 {
		answer := r.post(202, "--b\r\nContent-Disposition: form-data; name=cv; filename=cv\r\n\r\nmine\r\n--b--\r\n", "Content-Type", "multipart/form-data; boundary=b")
		started, err := run.Get(t.Context(), r.DB, gjson.Get(answer.Body.String(), "id").Str)
		r.Must(err)
		if kept, _ := filepath.Glob(r.Layout.Workspace(workspace.Desk{Employee: "ada", Context: started.Context}) + "/uploads/*/cv"); len(kept) != 1 {
			t.Errorf("its workspace has %q", kept)
		}
	}
}
