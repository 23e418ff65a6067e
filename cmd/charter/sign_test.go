package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh/agent"
)

func TestABranchIsPlannedAndTwoOwnersSignIt(t *testing.T) {
	t.Parallel()
	dana := found(t)
	omar, sam := dana.invite("omar", "owner"), dana.invite("sam", "member")
	dana.write("charter.yaml", dana.read("charter.yaml")+"signoffs_needed: 2\n")
	live := dana.commit("Share the company")
	s := dana.host()

	sam.join(s)
	sam.replace(bookkeeperControls, "create: approval", "create: always")
	sam.commit("Let bills through")
	const sentence = "bookkeeper may record a bill without asking (was: if someone approves)"
	contains(t, sam.exits(1, "git", "push"), "Refused: 1 change needs the sign-off of 2 owners", sentence, "charter sign")
	contains(t, sam.exits(1, "charter", "sign", "--yes"), "only an owner can sign (dana or omar)")
	contains(t, sam.must("git", "push", "origin", "HEAD:refs/heads/bills"), "Stored, not applied", sentence)
	dana.awaitTip(live, "synced")

	omar.join(s, "--branch", "bills")
	contains(t, omar.exits(1, "charter", "sign"), "Sign this as omar? [y/N]", "nothing was signed")
	omar.must("charter", "sign", "--yes")
	contains(t, omar.exits(exitNeedsSignoff, "charter", "sign", "--yes"), "waits for another owner")
	contains(t, omar.must("git", "push"), "signed by omar; needs 1 more")

	dana.must("git", "pull", "-q", s.url+"/company.git", "bills")
	dana.must("charter", "sign", "--yes")
	contains(t, dana.must("git", "push", s.url+"/company.git", "main"), "Live:", "signed by dana and omar")
}

func TestSigningWithKeysThatOnlyAnAgentHolds(t *testing.T) {
	t.Parallel()
	_, edKey, _ := ed25519.GenerateKey(nil)
	rsaKey, _ := rsa.GenerateKey(rand.Reader, 2048)
	keyring := agent.NewKeyring()
	if err := errors.Join(keyring.Add(agent.AddedKey{PrivateKey: edKey}), keyring.Add(agent.AddedKey{PrivateKey: rsaKey})); err != nil {
		t.Fatal(err)
	}
	// A socket's path must be short, and a test's own folder has its name in it.
	socket := filepath.Join(binDir, "agent.sock")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go acceptEach(listener, func(conn net.Conn) { _ = agent.ServeAgent(keyring, conn) })

	dana := found(t)
	held, _ := keyring.List()
	dana.replace("charter.yaml", "people:\n", fmt.Sprintf("signoffs_needed: 2\npeople:\n  ed: {role: owner, keys: [%q]}\n  rae: {role: owner, keys: [%q]}\n", held[0], held[1]))
	base := dana.commit("Add owners")
	dana.replace(bookkeeperControls, "create: approval", "create: always")
	dana.commit("Let bills through")

	public := dana.keep("rae.pub", []byte(held[1].String()))
	contains(t, dana.exits(1, "charter", "sign", base, "--yes", "--key", public), "add it to ssh-agent")
	dana.env = append(dana.env, "SSH_AUTH_SOCK="+socket)
	dana.must("charter", "sign", base, "--yes", "--key", public)
	dana.loseKey()
	dana.must("charter", "sign", base, "--yes")
	contains(t, dana.must("charter", "plan", base), "signed by ed and rae")
}

func acceptEach(listener net.Listener, serve func(net.Conn)) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			serve(conn)
		}()
	}
}

// loseKey deletes the person's key and their login.
func (p *person) loseKey() {
	if err := os.RemoveAll(filepath.Join(p.home, ".config", "charter")); err != nil {
		p.t.Fatal(err)
	}
}

func TestTrustRecoversAHostedCompanyFromItsOnlyOwnersLostKey(t *testing.T) {
	t.Parallel()
	dana := found(t)
	s := dana.host()
	s.stop()
	dana.loseKey()
	rescuer := dana.invite("dana-again", "owner")
	rescue := dana.commit("Replace a lost key")

	s.words = append(s.words, "--trust", rescue)
	s.start()
	rescuer.join(s)
	rescuer.replace(bookkeeperControls, "create: approval", "create: always")
	contains(t, rescuer.deploy("Let bills through"), "Live:", "signed by dana-again")

	// The flag is still there on the next start, and rolls nothing back.
	s.stop()
	s.start()
	rescuer.awaitTip(rescuer.head(), "synced")
}

func TestAPauseStopsWorkWithoutGitUntilAnOwnerResumes(t *testing.T) {
	t.Parallel()
	dana := found(t)
	dana.replace(bookkeeperControls, "create: approval", "create: always")
	dana.commit("Let bills through")
	s := dana.host()
	dana.must("charter", "pause", "bookkeeper")
	s.stop()
	s.start()
	if r := dana.takeBill(4205); r.State != "waiting" || s.books() != "" {
		t.Fatalf("a paused employee's run is %s, and the books hold %q", r.State, s.books())
	}
	contains(t, dana.must("charter", "resume", "bookkeeper"), "No one is paused")
	eventually(t, "the bill is recorded", func() bool { return strings.Contains(s.books(), "42.05") })
}
