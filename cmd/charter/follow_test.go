package main

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/charter-controller/charter/controller/client"
)

// pushToBare makes a bare repository that holds the person's main, and is its upstream.
func (p *person) pushToBare() (dir string) {
	dir = filepath.Join(p.t.TempDir(), "company.git")
	p.must("git", "init", "-q", "--bare", "-b", "main", dir)
	p.must("git", "config", "remote.origin.url", dir)
	p.must("git", "config", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*")
	p.must("git", "push", "-q", "-u", "origin", "main")
	return dir
}

// follow serves a remote from the person's HEAD, and logs them in.
func (p *person) follow(url string, flags ...string) *server {
	p.t.Helper()
	s := p.serve(append([]string{"charter", "serve", "--follow", url, "--trust", p.head()}, flags...)...)
	p.must("charter", "login", s.url)
	return s
}

// awaitTip waits until the controller has judged a commit, and wants it in a state.
func (p *person) awaitTip(commit, state string) (head client.Head) {
	p.t.Helper()
	eventually(p.t, "the controller has judged "+commit, func() bool {
		head, _ = p.api().Head(p.t.Context()) // one that fails has no tip
		return head.Tip == commit
	})
	if head.State != state {
		p.t.Fatalf("the tip is %s, want %s: %s", head.State, state, head.Reason)
	}
	return head
}

// overHTTPS serves a bare repository with git's own backend, behind a password.
func (p *person) overHTTPS(bare string) (url, caFile string) {
	git, err := exec.LookPath("git")
	if err != nil {
		p.t.Fatal(err)
	}
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + filepath.Dir(bare), "GIT_HTTP_EXPORT_ALL=1"}}
	site := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "git-password" {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	p.t.Cleanup(site.Close)
	p.env = append(p.env, "CHARTER_GIT_TOKEN=git-password")
	return site.URL + "/company.git", p.keep("ca.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: site.Certificate().Raw}))
}

// keep writes a private file in the person's home, outside the checkout.
func (p *person) keep(name string, content []byte) (path string) {
	path = filepath.Join(p.home, name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		p.t.Fatal(err)
	}
	return path
}

func TestFollowingByPollHoldsWhatIsUnsignedOrRewritten(t *testing.T) {
	t.Parallel()
	dana := found(t)
	url, ca := dana.overHTTPS(dana.pushToBare())
	s := dana.follow(url, "--git-ca-file", ca, "--poll", "200ms")

	dana.replace(bookkeeperControls, "create: approval", "create: always")
	tip := dana.commit("Let bills through")
	dana.must("git", "push")
	advice := regexp.MustCompile(`run: (.*)$`)
	held := dana.awaitTip(tip, "held")
	dana.must(append(strings.Fields(advice.FindStringSubmatch(held.Reason)[1]), "--yes")...)
	granted := dana.head()
	dana.must("git", "push")
	dana.awaitTip(granted, "synced")

	dana.replace(bookkeeperControls, "create: always", "create: blocked")
	revoked := dana.commit("Block bills")
	dana.must("git", "push")
	dana.awaitTip(revoked, "synced")

	// A force-push drops the revocation. A merge of the two would keep it, so only --replace shows that.
	dana.must("git", "reset", "-q", "--hard", granted)
	dana.write("NOTES.md", "Nothing to see.\n")
	tip = dana.commit("Add notes")
	dana.must("git", "push", "--force")
	held = dana.awaitTip(tip, "held")
	contains(t, dana.exits(exitNeedsSignoff, strings.Fields(strings.Split(held.Reason, "`")[1])...), "bookkeeper may record a bill without asking (was: blocked)")
	contains(t, dana.must(strings.Fields(advice.FindStringSubmatch(held.Reason)[1])...), "State: synced")
	if strings.Contains(s.output(), "git-password") {
		t.Fatal("the password is in the log")
	}
}

func TestEachForgesWebhookHastensAFetchWhileItsAPIIsDown(t *testing.T) {
	t.Parallel()
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	defer down.Close()
	dana := found(t)
	dana.env = append(dana.env, "FORGE_TOKEN=api-token", "HOOK_SECRET=hook-secret")
	dana.write("charter.yaml", dana.read("charter.yaml")+
		fmt.Sprintf("forge: {type: github, url: %q, repository: alder/company, token: \"env:FORGE_TOKEN\", webhook_secret: \"env:HOOK_SECRET\"}\n", down.URL))
	dana.commit("Name the forge")
	url, ca := dana.overHTTPS(dana.pushToBare())
	s := dana.follow(url, "--git-ca-file", ca, "--poll", "1h")

	const body = `{"ref": "refs/heads/main"}`
	mac := hmac.New(sha256.New, []byte("hook-secret"))
	mac.Write([]byte(body))
	sum := hex.EncodeToString(mac.Sum(nil))
	schemes := []struct{ forge, header, value string }{
		{"github", "X-Hub-Signature-256", "sha256=" + sum}, {"gitlab", "X-Gitlab-Token", "hook-secret"}, {"gitea", "X-Gitea-Signature", sum},
	}
	deliver := func(header, value string, want int) {
		t.Helper()
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, s.url+"/hooks/forge", strings.NewReader(body))
		request.Header.Set(header, value)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if response.StatusCode != want {
			t.Fatalf("%s: %s: got %s, want %d", header, value, response.Status, want)
		}
	}
	// A report follows the fetch at the start, so after this only a delivery can cause one.
	eventually(t, "status names the forge's trouble", func() bool {
		return strings.Contains(dana.awaitTip(dana.head(), "synced").ForgeProblem, "502")
	})
	// Each delivery makes live the commit that moves to the next forge.
	for i, scheme := range schemes {
		next := schemes[(i+1)%len(schemes)]
		dana.replace("charter.yaml", "type: "+scheme.forge, "type: "+next.forge)
		dana.deploy("Move to " + next.forge)
		deliver(scheme.header, scheme.value+"0", http.StatusUnauthorized)
		deliver(next.header, next.value, http.StatusUnauthorized)
		deliver(scheme.header, scheme.value, http.StatusAccepted)
		dana.awaitTip(dana.head(), "synced")
	}
}
