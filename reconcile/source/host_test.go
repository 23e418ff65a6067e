package source

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestPushIsJudgedBeforeItIsStored(t *testing.T) {
	r, c := newRepo(t), newClone(t)
	c.git("remote", "add", "origin", host(t, r, func(_ context.Context, push *Push) error {
		seen := contents(must(push.Objects.Tree(push.New)))
		if _, err := r.Tree(push.New); !errors.Is(err, ErrNotFound) {
			t.Errorf("the quarantine leaks: %v", err)
		}
		fmt.Fprintf(push.Messages, "saw \x1b[2J%s\r\n\xc3", seen)
		fmt.Fprint(push.Messages, "\xa9 unended")
		switch {
		case strings.Contains(seen, "typo"):
			return errors.New("1 problem\nok refs/heads/main")
		case strings.Contains(seen, "forgotten"):
			return nil
		}
		return errors.Join(push.Accept(), errors.New("a trigger is degraded"))
	}))
	c.commit(files{"f": "typo"})
	c.refused("push origin main", "remote: saw \ufffd[2Jmap[f:typo]\ufffd", "remote: é unended", "(1 problem ok refs/heads/main)")
	c.commit(files{"f": "forgotten"})
	c.refused("push origin main", "not accepted")
	equal(t, "objects", objectFiles(r.dir), "[]")

	commit := c.commit(files{"f": "good"})
	equal(t, "told", strings.Contains(c.git("push", "origin", "main"), "stored, but: a trigger is degraded"), true)
	equal(t, "main", must(r.Branch("main")), commit)
	inside(t, r).git("fsck", "--strict")
}

func TestRacingPushes(t *testing.T) {
	r := newRepo(t)
	check(r.SetBranch("main", "", commitTo(r, "", files{"a": ""})))
	var judged, arrived atomic.Int32
	both := make(chan struct{})
	handler := r.Handler(func(_ context.Context, push *Push) error {
		judged.Add(1)
		return push.Accept()
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path == "/"+receivePack {
			if arrived.Add(1) == 2 {
				close(both)
			}
			<-both
		}
		handler.ServeHTTP(w, req)
	}))
	defer server.Close()

	losers := make(chan clone, 2)
	var pushes sync.WaitGroup
	for _, name := range []string{"b", "c"} {
		c := cloneOf(t, server.URL)
		c.commit(files{name: ""})
		pushes.Go(func() {
			if output, err := c.try("push"); err != nil && strings.Contains(output, "pull, then push again") {
				losers <- c
			}
		})
	}
	pushes.Wait()
	equal(t, "told to pull", len(losers), 1)
	equal(t, "judged", judged.Load(), 1)
	loser := <-losers
	loser.git("pull", "--rebase")
	loser.git("push")
	wantFiles(t, must(r.Tree(must(r.Branch("main")))), files{"a": "", "b": "", "c": ""})
}

func noise(size int) string {
	data := make([]byte, size)
	must(rand.NewChaCha8([32]byte{}).Read(data))
	return string(data)
}

func TestLargeThinAndShallowPushes(t *testing.T) {
	r, c := newRepo(t), newClone(t)
	var lengths []int64
	var mu sync.Mutex
	handler := r.Handler(acceptAll)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path == "/"+receivePack {
			mu.Lock()
			lengths = append(lengths, req.ContentLength)
			mu.Unlock()
		}
		handler.ServeHTTP(w, req)
	}))
	defer server.Close()

	large := noise(5 << 20)
	c.commit(files{"large": large})
	c.git("push", server.URL, "main")
	c.commit(files{"large": large + "1"})
	c.commit(files{"large": large + "12"})
	c.git("push", server.URL, "main")
	mu.Lock()
	if len(lengths) != 3 || lengths[0] != 4 || lengths[1] != -1 || lengths[2] > 1<<20 {
		t.Errorf("want a probe, a chunked pack and a thin one; got requests of %v bytes", lengths)
	}
	mu.Unlock()

	for _, version := range []string{"0", "2"} {
		shallow := cloneOf(t, server.URL, "--depth=1", "--config=protocol.version="+version)
		equal(t, "depth", shallow.git("rev-list", "--count", "HEAD"), "1")
		commit := shallow.commit(files{"v": version})
		shallow.git("push")
		equal(t, "files", contents(must(r.Tree(commit))) == fmt.Sprint(files{"large": large + "12", "v": version}), true)
		shallow.git("push", server.URL, "main:copy"+version)
		shallow.refused("push "+host(t, newRepo(t), acceptAll)+" main", "--unshallow")
	}
	inside(t, r).git("fsck", "--strict")
}

func TestGzippedFetch(t *testing.T) {
	r := newRepo(t)
	tip := ""
	for i := range 30 { // git compresses a request for this many commits
		tip = commitTo(r, tip, files{"a": fmt.Sprint(i)})
		check(r.SetBranch(fmt.Sprint("b", i), "", tip))
	}
	var gzipped atomic.Bool
	handler := r.Handler(acceptAll)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Header.Get("Content-Encoding") == "gzip" && wantsVersion2(req) {
			gzipped.Store(true)
		}
		handler.ServeHTTP(w, req)
	}))
	defer server.Close()
	equal(t, "tip", cloneOf(t, server.URL).git("rev-parse", "origin/b29"), tip)
	equal(t, "gzipped, in version 2", gzipped.Load(), true)
}

func TestWhichRefsMayBePushed(t *testing.T) {
	r, c := newRepo(t), newClone(t)
	judged := make(chan string, 10)
	c.git("remote", "add", "origin", host(t, r, func(_ context.Context, push *Push) error {
		judged <- fmt.Sprint(push.Branch, ":", push.Old, ":", push.New)
		return push.Accept()
	}))
	commit := c.commit(files{"a": ""})
	c.git("tag", "-a", "-m", "m", "v1")
	c.git("push", "origin", "v1")
	equal(t, "tags judged", len(judged), 0)
	c.git("push", "origin", "main:hire/ada")
	equal(t, "creation", <-judged, "hire/ada::"+commit)
	c.git("push", "origin", ":hire/ada")
	equal(t, "deletion", <-judged, "hire/ada:"+commit+":")
	equal(t, "branches", len(must(r.refs(branchRefs))), 0)

	check(r.Keep(commit))
	for _, ref := range []string{keptRefs + commit, "refs/replace/" + commit, "refs/notes/x"} {
		c.refused("push origin +main:"+ref, "only branches and tags")
	}
	for _, version := range []string{"0", "2"} {
		listed := c.git("-c", "protocol.version="+version, "ls-remote")
		equal(t, listed, strings.Contains(listed, "refs/tags/v1") && !strings.Contains(listed, hiddenRefs), true)
	}
}

func TestReceiverMergesQuarantinedCommits(t *testing.T) {
	r := newRepo(t)
	start := commitTo(r, "", files{"a": ""})
	check(r.SetBranch("main", "", start))
	moved := commitTo(r, start, files{"b": ""})
	c := cloneOf(t, host(t, r, func(ctx context.Context, push *Push) error {
		return errors.New(contents(must(push.Objects.Merge(ctx, moved, push.New))))
	}))
	c.commit(files{"c": ""})
	before := objectFiles(r.dir)
	c.refused("push origin main:topic", "map[a: b: c:]")
	equal(t, "objects", objectFiles(r.dir), before)
}

func TestClientHangsUp(t *testing.T) {
	r, c := newRepo(t), newClone(t)
	client, hangUp := context.WithCancel(bg)
	url := host(t, r, func(ctx context.Context, push *Push) error {
		if client.Err() != nil {
			return push.Accept()
		}
		hangUp()
		<-ctx.Done()
		fmt.Fprintln(push.Messages, "to nobody")
		return ctx.Err()
	})
	commit := c.commit(files{"a": ""})
	_, err := isolatedGit(c.dir).run(client, "push", url, "main")
	equal(t, "cancelled", errors.Is(err, context.Canceled), true)
	equal(t, "objects", objectFiles(r.dir), "[]")
	c.git("push", url, "main")
	equal(t, "main", must(r.Branch("main")), commit)
}
