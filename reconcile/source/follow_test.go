package source

import (
	"context"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const password = `s3cret 'with" $odd %s\n`

// serveTLS puts handler behind HTTPS and a password.
func serveTLS(t *testing.T, handler http.Handler) Remote {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if user, given, _ := req.BasicAuth(); user != "charter" || given != password {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, req)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	authority := filepath.Join(t.TempDir(), "ca.pem")
	check(os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	return Remote{URL: server.URL, Branch: "main", Username: "charter", Password: password, CAFile: authority}
}

func TestFollowOverHTTPS(t *testing.T) {
	origin, mirror := newRepo(t), newRepo(t)
	remote := serveTLS(t, origin.Handler(func(_ context.Context, push *Push) error {
		if push.Branch == "protected" {
			return errors.New("open a pull request")
		}
		return push.Accept()
	}))
	t.Setenv("GIT_SSL_NO_VERIFY", "1") // the user's settings must have no effect
	first := commitTo(origin, "", files{"a": "1"})
	check(origin.SetBranch("main", "", first))
	check(mirror.Fetch(bg, remote))

	forced := commitTo(origin, "", files{"a": "forced"})
	check(origin.SetBranch("main", first, forced))
	for want, spoil := range map[string]func(*Remote){
		"Authentication failed":    func(r *Remote) { r.Password = "wrong" },
		"certificate":              func(r *Remote) { r.CAFile = "" },
		"couldn't find remote ref": func(r *Remote) { r.Branch = "gone" },
	} {
		spoiled := remote
		spoil(&spoiled)
		wantError(t, mirror.Fetch(bg, spoiled), want)
		equal(t, "main", must(mirror.Branch("main")), first)
	}
	inside(t, mirror).write(files{fetchedRef + ".lock": ""})
	check(mirror.Fetch(bg, remote))
	equal(t, "main", must(mirror.Branch("main")), forced)
	wantFiles(t, must(mirror.Tree(first)), files{"a": "1"})

	proposed := commitTo(origin, forced, files{"b": ""})
	inside(t, origin).git("update-ref", "refs/pull/7/head", proposed)
	equal(t, "pull request", must(mirror.FetchRef(bg, remote, "refs/pull/7/head")), proposed)
	equal(t, "main", must(mirror.Branch("main")), forced)

	ours := commitTo(mirror, forced, files{"c": ""})
	check(mirror.PushCommit(bg, remote, ours, "main"))
	for _, branch := range []string{"main", "protected"} {
		equal(t, branch, errors.Is(mirror.PushCommit(bg, remote, proposed, branch), ErrRejected), true)
	}
	equal(t, "their main", must(origin.Branch("main")), ours)
}

func TestThePasswordStaysHidden(t *testing.T) {
	mirror := newRepo(t)
	remote := serveTLS(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "no such token: "+password, http.StatusForbidden)
	}))
	wantError(t, mirror.Fetch(bg, remote), "no such token: [hidden]")
	git, _, err := remote.dial(mirror.git)
	check(err)
	equal(t, "in the arguments", strings.Contains(git.command(bg, "fetch").String(), "s3cret"), false)
}

func TestUnsafeAddresses(t *testing.T) {
	for _, address := range []string{
		"", "--upload-pack=x", "ext::x", "http://forge.example/r", "git://forge.example/r",
		"https://me:s3cret@forge.example/r", "https://s3cret@forge.example/r", "https://me:s3cret@bad host/",
	} {
		if _, _, err := (Remote{URL: address}).dial(program{}); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q: got %v", address, err)
		}
	}
}

func TestAStuckFetchEndsWithItsHelpers(t *testing.T) {
	ctx, giveUp := context.WithCancel(bg)
	disconnected := make(chan struct{})
	remote := serveTLS(t, http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		giveUp()
		<-req.Context().Done() // git-remote-https holds this connection, not git
		close(disconnected)
	}))
	equal(t, "cancelled", errors.Is(newRepo(t).Fetch(ctx, remote), context.Canceled), true)
	<-disconnected
}

func TestAShallowRemoteChangesNothing(t *testing.T) {
	mirror, whole, other := newRepo(t), newClone(t), newClone(t)
	whole.commit(files{"a": "1"})
	whole.commit(files{"a": "2"})
	other.commit(files{"b": ""})
	must(mirror.FetchRef(bg, Remote{URL: other.dir}, "refs/heads/main"))
	inside(t, mirror).git("pack-refs", "--all")
	err := mirror.Fetch(bg, Remote{URL: cloneOf(t, "file://"+whole.dir, "--depth=1").dir, Branch: "main"})
	wantError(t, err, "incomplete history")
	equal(t, "main", must(mirror.Branch("main")), "")
}

func TestRepair(t *testing.T) {
	mirror, origin := newRepo(t), newClone(t)
	remote := Remote{URL: origin.dir, Branch: "main"}
	tip := origin.commit(files{"a": "1"})
	check(mirror.Fetch(bg, remote))
	equal(t, "rebuilt when whole", must(mirror.Repair(bg, remote)), false)

	fetched := (*mirror.disk.packs.Load())[0].path + ".pack"
	kept := commitTo(mirror, "", files{"a": "once live"})
	check(mirror.Keep(kept))
	check(os.Remove(fetched))
	check(os.WriteFile(fetched, []byte("damaged"), 0o600))
	inside(t, mirror).write(files{"refs/heads/main": "damaged"})

	_, err := mirror.Repair(bg, Remote{URL: t.TempDir(), Branch: "main"})
	wantError(t, err, "git fetch")
	equal(t, "rebuilt", must(mirror.Repair(bg, remote)), true)
	equal(t, "main", must(mirror.Branch("main")), tip)
	wantFiles(t, must(mirror.Tree(tip)), files{"a": "1"})
	wantFiles(t, must(mirror.Tree(kept)), files{"a": "once live"})
	check(mirror.Fetch(bg, remote))
}
