//go:build servers

package main

import (
	"path/filepath"
	"testing"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/store/storetest"
)

func TestACompanyMovesToPostgresAndOutlastsItsOutage(t *testing.T) {
	t.Parallel()
	postgres, dana, outside := storetest.StartPostgres(t), found(t), newSlowService(t)
	dana.employSender(outside.url, 1)
	dana.commit("Hire")
	s := dana.host()
	dana.takeBill(4205)
	dana.must("charter", "pause", "bookkeeper")
	dana.must("charter", "run", "receptionist", "take-bill", "--input", "vendor=Birch", "--wait")
	before, err := dana.api().Verify(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	s.stop()

	dir, database := t.TempDir(), postgres.NewAddress(t)
	file, state, remote := filepath.Join(dir, "backup"), filepath.Join(dir, "node"), filepath.Join(dir, "remote.git")
	dana.must("charter", "backup", file, "--state", s.state)
	contains(t, dana.must("charter", "restore", file, "--state", state, "--database", database, "--moved"), "push --all", before.Head)
	dana.must("git", "init", "-q", "--bare", remote)
	dana.must("git", "-C", filepath.Join(state, "company.git"), "push", "--all", remote)
	s.restart(state, "--follow", remote, "--database", database)

	// The login, the ask and the paused run have all come along.
	dana.must("charter", "resume")
	dana.must("charter", "resume", "bookkeeper")
	dana.awaitRuns("record-bill", 2)
	for _, item := range ask[[]client.Item](dana, "inbox") {
		dana.must("charter", "approve", item.ID)
	}
	dana.awaitRuns("record-bill", 2)
	contains(t, s.books(), "Acme Paper", "Birch")
	if after, err := dana.api().Verify(t.Context(), before.Head); err != nil || after.Problem != "" || after.Entries <= before.Entries {
		t.Fatal(after, err)
	}

	s.outlast(outside, "the database can't be reached", postgres.Stop, func() { postgres.Start(t) })

	dana.must("charter", "backup", file+"2")
	s.stop()
	contains(t, dana.must("charter", "restore", file+"2", "--state", state+"2", "--moved"), "journal is whole")
	s.restart(state+"2", "--follow", remote)
	dana.awaitRuns("send", 2)
}
