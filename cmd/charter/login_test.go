package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/charter-controller/charter/controller/client"
)

func TestCommandsGoToTheCompanyWhoseFolderTheyAreIn(t *testing.T) {
	t.Parallel()
	dana := found(t)
	dana.host()
	inBirch := *dana
	inBirch.dir = filepath.Join(dana.home, "birch and co")
	dana.must("charter", "init", inBirch.dir, "--owner", "dana")
	contains(t, inBirch.must("charter", "inbox"), `warning: this goes to "company"`)

	inBirch.host()
	dana.must("charter", "pause")
	here, there := ask[client.Status](dana, "status"), ask[client.Status](&inBirch, "status")
	if here.Company != "company" || len(here.Paused) != 1 || there.Company != "birch and co" || len(there.Paused) != 0 {
		t.Fatalf("one company is %+v, and the other %+v", here, there)
	}
}

func TestDevKeepsItsFoldersLoginForAsLongAsItRuns(t *testing.T) {
	t.Parallel()
	dana := found(t)
	production, dev := dana.host(), dana.serve("charter", "dev")
	eventually(t, "dev has logged its folder in", func() bool { return strings.Contains(dev.output(), "Live at") })
	contains(t, dana.exits(1, "charter", "dev", "--state", dev.state), "another controller")
	contains(t, dana.must("charter", "login", production.url), "Commands in this folder go to "+dev.url)
	contains(t, dana.must("charter", "status"), "stage dev")

	dev.kill()
	dana.must("charter", "login", production.url)
	contains(t, dana.must("charter", "status"), "stage production")
}

func TestLoginWaitsForAControllerThatIsStarting(t *testing.T) {
	t.Parallel()
	dana := found(t)
	s := dana.host()
	s.stop()
	login, began := dana.command("charter", "login", s.url), time.Now()
	if err := login.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan time.Duration, 1)
	go func() {
		_ = login.Wait() // its exit code is in ProcessState
		ended <- time.Since(began)
	}()
	s.start()
	// On a busy machine the start may outlast the wait, so only giving up early is wrong.
	if took := <-ended; !login.ProcessState.Success() && took < startTime {
		t.Fatalf("login gave up after %s", took)
	}
}

func TestServeKeepsItsStatePrivateAndSaysWhenTheFolderIsNotWhatIsLive(t *testing.T) {
	t.Parallel()
	dana := found(t)
	state := filepath.Join(dana.dir, "state")
	if err := os.Mkdir(state, 0o755); err != nil {
		t.Fatal(err)
	}
	dana.replace(bookkeeperControls, "create: approval", "create: blocked")
	s := &server{owner: dana, url: "http://127.0.0.1:0", words: []string{"charter", "serve", "--host", ".", "--state", state, "--log-format", "json"}}
	t.Cleanup(s.kill)
	s.start()
	eventually(t, "serve has warned", func() bool { return strings.Contains(s.output(), "its key could be committed") })
	contains(t, s.output(), "the folder differs from the live commit")
	for _, name := range []string{"charter.db", "charter.db-wal"} {
		if info, err := os.Stat(filepath.Join(state, name)); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("others can read %s: %v", name, err)
		}
	}
}
