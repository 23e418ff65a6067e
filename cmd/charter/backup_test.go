package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/charter-controller/charter/controller/client"
)

// restart serves another state in the place of the one that the server had.
func (s *server) restart(state string, flags ...string) {
	s.state, s.words = state, append([]string{"charter", "serve", "--state", state, "--log-format", "json"}, flags...)
	s.start()
}

func TestRestoredWorkAsksBeforeItCouldHaveAnEffectTwice(t *testing.T) {
	t.Parallel()
	dana, outside := found(t), newSlowService(t)
	dana.employSender(outside.url, 1)
	eve := dana.invite("eve", "approver")
	dana.commit("Hire")
	s := dana.host()
	dana.takeBill(4205)
	dana.must("charter", "approve", ask[[]client.Item](dana, "inbox")[0].ID)
	dana.awaitRuns("record-bill", 1)
	dana.must("charter", "memory", "add", "bookkeeper", "Acme invoices come monthly")

	// In the backup one run is in its call, and two are in line. The controller goes on to do the first two.
	file, state := filepath.Join(t.TempDir(), "backup"), filepath.Join(t.TempDir(), "restored")
	runs := []client.Run{dana.send(1), dana.send(2), dana.send(3)}
	eventually(t, "the first call is made", func() bool { return outside.sent(1) == 1 })
	eve.must("charter", "login", s.url)
	contains(t, eve.exits(1, "charter", "backup", file), "only an owner may make a backup")
	contains(t, dana.exits(1, "charter", "backup", file, "--state", s.state), "leave out --state")
	dana.must("charter", "backup", file)
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatal(info, err)
	}
	contains(t, dana.exits(1, "charter", "backup", file), "exists already")
	dana.must("charter", "cancel", runs[2].ID)
	outside.letGo()
	dana.awaitRuns("send", 3)
	s.stop()

	contains(t, dana.exits(1, "charter", "restore", file, "--state", s.state), "isn't empty")
	contains(t, dana.must("charter", "restore", file, "--state", state), "is live", "journal is whole", "charter resume", "\n- Do again what was revoked")
	s.restart(state, "--host", dana.dir)
	contains(t, dana.exits(1, "charter", "status"), "run charter login")
	dana.must("charter", "login", s.url)
	contains(t, dana.must("charter", "status"), "Paused: every employee, by a restore")
	contains(t, dana.must("charter", "memory", "search", "bookkeeper", "invoice"), "monthly")
	contains(t, s.books(), "Acme Paper")
	dana.write("README.md", "Restored.\n")
	contains(t, dana.deploy("Reword"), "Live:")

	dana.must("charter", "resume")
	var items []client.Item
	eventually(t, "each run has asked", func() bool { items = ask[[]client.Item](dana, "inbox"); return len(items) == 4 })
	if contains(t, dana.must("charter", "inbox"), "Restored from the backup", "may have made this call since"); outside.sent(1) != 1 || outside.sent(2) != 1 || outside.sent(3) != 0 {
		t.Fatalf("before any answer, the effects are %v", outside.times)
	}
	for _, item := range items {
		answer := "--done"
		if item.Run == runs[2].ID {
			answer = "--retry"
		}
		dana.must("charter", "resolve", item.ID, answer)
	}
	dana.send(4) // new work is in no doubt
	for i, r := range dana.awaitRuns("send", 4) {
		if r.State != "succeeded" || outside.sent(i+1) != 1 {
			t.Fatalf("%+v, and the effects are %v", r, outside.times)
		}
	}
	if proof, err := dana.api().Verify(t.Context(), ""); err != nil || proof.Problem != "" {
		t.Fatal(proof, err)
	}
}

func TestABackupGivesNoOwnerASecondSignature(t *testing.T) {
	t.Parallel()
	dana := found(t)
	dana.invite("omar", "owner")
	dana.write("charter.yaml", dana.read("charter.yaml")+"signoffs_needed: 2\n")
	dana.commit("Share the company")
	s, file := dana.host(), filepath.Join(t.TempDir(), "backup")
	key := filepath.Join(s.state, "controller.key")
	contains(t, dana.exits(1, "charter", "backup", file), "counts as a signer", "--key")
	contains(t, dana.exits(1, "charter", "backup", file, "--key", key+".pub"), "counts as a signer")
	contains(t, dana.must("charter", "backup", file, "--key", key), "Saved")
}
