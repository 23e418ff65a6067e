package reconcile_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/reconcile/source"
)

// BenchmarkChanges is what the console asks for, with 20 unmerged branches, beside one cold build.
func BenchmarkChanges(b *testing.B) {
	for _, size := range []int{1_000, 10_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			ctx, repo := b.Context(), must(source.Open(b.TempDir()))
			defer repo.Close()
			settings := fmt.Sprintf("id: 7f3c9a1e52b04d68\npeople: {dana: {role: owner, keys: [%q]}}\n", bytes.TrimSpace(ssh.MarshalAuthorizedKey(keyOf("dana").PublicKey())))
			files := map[string][]byte{"charter.yaml": []byte("name: Alder\n" + settings)}
			for i := range size {
				files[fmt.Sprintf("employees/clerk-%d/AGENT.md", i)] = fmt.Appendf(nil, "Keep book %d.\n", i)
				files[fmt.Sprintf("employees/clerk-%d/controls.yaml", i)] = []byte("interfaces: [ledger]\n")
			}
			commit := func(parent string, files map[string][]byte) string {
				return must(repo.CommitFiles(ctx, parent, files, "Edit", source.Author{Name: "dana"}))
			}
			grant := func(parent string, clerk int) string {
				return commit(parent, map[string][]byte{fmt.Sprintf("employees/clerk-%d/controls.yaml", clerk): []byte("interfaces: [ledger]\noperations: {" + pay + ": always}\n")})
			}
			live := commit("", files)
			r := reconcile.New(reconcile.Config{
				Repo: repo, Branch: "main", Record: &record{Stored: reconcile.Stored{Spent: reconcile.Signoffs{}}, causes: map[string]string{}},
				Apply: func(reconcile.Version) []string { return nil }, Log: slog.New(slog.DiscardHandler), Now: time.Now,
			})
			must(0, r.Start(ctx, live, ""))
			for i := range 20 {
				must(0, repo.SetBranch(fmt.Sprint("b", i), "", grant(live, i+2)))
			}
			for _, c := range []struct {
				name string
				do   func()
			}{
				{"cold build", func() { must(revision.Build(ctx, must(repo.Tree(live)), nil)) }},
				{"pending", func() { must(r.Pending()) }},
				{"review", func() { must(r.Review(ctx, "refs/heads/b0")) }},
			} {
				b.Run(c.name, func(b *testing.B) {
					for c.do(); b.Loop(); {
						c.do()
					}
				})
			}
		})
	}
}
