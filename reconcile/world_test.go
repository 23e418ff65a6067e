package reconcile_test

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/reconcile/plan"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/reconcile/signoff"
	"github.com/charter-controller/charter/reconcile/source"
	"github.com/charter-controller/charter/schema"
)

const pay = "ledger.billpayment.create"

var staff = []string{"ann", "bob", "cy"}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// keyOf gives each name a key of its own.
func keyOf(name string) ssh.Signer {
	seed := sha256.Sum256([]byte(name))
	return must(ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(seed[:])))
}

// record is a Record in memory.
type record struct {
	reconcile.Stored
	causes  map[string]string
	failure error
}

func (r *record) Load(context.Context) (reconcile.Stored, error) { return r.Stored, nil }

func (r *record) Promote(_ context.Context, commit, cause string, _ plan.Account, spent reconcile.Signoffs) error {
	if r.failure == nil {
		r.Live, r.Held, r.causes[commit] = commit, "", cause
		maps.Copy(r.Spent, spent)
	}
	return r.failure
}

func (r *record) Hold(_ context.Context, commit string) error {
	if r.failure == nil {
		r.Held = commit
	}
	return r.failure
}

func (r *record) WasLive(_ context.Context, commit string) (bool, error) {
	return r.causes[commit] != "", nil
}

// world is a real git repository, and a Reconciler that follows it. dana and
// omar are owners, and sam is a member. The employees share only the books.
type world struct {
	*reconcile.Reconciler
	t           *testing.T
	dir, mirror string
	record      *record
	now         time.Time
	quorum      int
	roles       map[string]string
	edits       int
}

func newWorld(t *testing.T, quorum int) *world {
	w := &world{
		t: t, dir: t.TempDir(), mirror: filepath.Join(t.TempDir(), "mirror"), quorum: quorum,
		record: &record{Stored: reconcile.Stored{Spent: reconcile.Signoffs{}}, causes: map[string]string{}},
		now:    time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC), roles: map[string]string{"dana": "owner", "omar": "owner"},
	}
	w.git("init", "-q", "-b", "main")
	w.appoint("sam", "member")
	for _, slug := range staff {
		w.write("employees/"+slug+"/AGENT.md", "Keep the books.\n")
		w.allow(slug, 0)
	}
	w.ok(w.start(w.commit()))
	return w
}

func (w *world) ok(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// start starts the reconciler, or starts it again with only what it has stored.
func (w *world) start(trust string) error {
	if w.Reconciler != nil {
		w.ok(w.Repo.Close())
	}
	repo := must(source.Open(w.mirror))
	w.t.Cleanup(func() { repo.Close() })
	w.Reconciler = reconcile.New(reconcile.Config{
		Repo: repo, Branch: "main", Remote: &source.Remote{URL: w.dir, Branch: "main"}, Record: w.record,
		Apply: func(reconcile.Version) []string { return nil }, Observe: func(string, time.Duration) {},
		ControllerKey: keyOf("controller").PublicKey(), Log: slog.New(slog.DiscardHandler), Now: func() time.Time { return w.now },
	})
	return w.Start(w.t.Context(), trust, "")
}

func (w *world) git(args ...string) string {
	w.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=sam", "-c", "user.email=sam@alder.example", "-c", "maintenance.auto=false"}, args...)...)
	cmd.Dir, cmd.Env = w.dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_EDITOR=true"}
	output, err := cmd.CombinedOutput()
	if err != nil {
		w.t.Fatalf("git %q: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (w *world) write(path, text string) {
	path = filepath.Join(w.dir, path)
	w.ok(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)))
}

func (w *world) head() string { return w.git("rev-parse", "HEAD") }

func (w *world) commit() string {
	w.git("add", "-A")
	w.git("commit", "-q", "--allow-empty", "-m", "Edit")
	return w.head()
}

// touch commits what means nothing.
func (w *world) touch() string {
	w.edits++
	w.write(fmt.Sprintf("notes/%d.txt", w.edits), "A note.\n")
	return w.commit()
}

// appoint writes charter.yaml. With no role, the person leaves.
func (w *world) appoint(name, role string) {
	w.roles[name] = role
	text := fmt.Sprintf("name: Alder\nid: 7f3c9a1e52b04d68\nsignoffs_needed: %d\npeople:\n", w.quorum)
	for _, name := range slices.Sorted(maps.Keys(w.roles)) {
		if w.roles[name] != "" {
			text += fmt.Sprintf("  %s: {role: %s, keys: [%q]}\n", name, w.roles[name], bytes.TrimSpace(ssh.MarshalAuthorizedKey(keyOf(name).PublicKey())))
		}
	}
	w.write("charter.yaml", text)
}

// allow lets an employee pay up to an amount without asking.
func (w *world) allow(slug string, cents int) {
	text := "interfaces: [ledger]\nabilities: []\naccepts_from: []\n"
	if cents > 0 {
		text += fmt.Sprintf("operations: {%s: {setting: always, max_cents: %d}}\n", pay, cents)
	}
	w.write("employees/"+slug+"/controls.yaml", text)
}

// signAs commits the work tree with a sign-off of its plan, in a person's name and with anyone's key.
func (w *world) signAs(person, key string) (path, text string) {
	w.t.Helper()
	live := w.Current().Live.Revision
	head := must(revision.Build(w.t.Context(), must(source.Snapshot(os.DirFS(w.dir))), live))
	for file, content := range must(signoff.Make(new(plan.Planner).Compare(live, head), live.Company.ID.Name, person, keyOf(key), w.now)) {
		path, text = file, string(content)
		w.write(path, text)
	}
	w.commit()
	return path, text
}

func (w *world) sign(person string) (path, text string) { return w.signAs(person, person) }

// expect syncs, and fails the test on another state, or a reason that lacks any of the words.
func (w *world) expect(want reconcile.Sync, words ...string) {
	w.t.Helper()
	w.ok(w.Sync(w.t.Context()))
	state := w.Current()
	if state.Sync != want || (want == reconcile.Synced) != (state.Live.Commit == w.git("rev-parse", "main") && want != reconcile.Unreachable) {
		w.t.Fatalf("%s with %s live (%s), want %s:\n%s", state.Sync, state.Live.Commit, state.Reason, want, w.git("log", "--graph", "--stat", "--oneline", "-8"))
	}
	for _, word := range words {
		if !strings.Contains(state.Reason, word) {
			w.t.Fatalf("want %q in: %s", word, state.Reason)
		}
	}
}

// pays asks what the gate asks.
func (w *world) pays(slug string, cents int) bool {
	call := grant.Call{Employee: slug, Operation: pay, Args: must(grant.ReadArgs(fmt.Appendf(nil, `{"amountCents": %d}`, cents)))}
	decision, _ := w.Current().Decide(call, func(mode schema.Mode) schema.Mode { return mode }, w.now)
	return decision.Verdict == grant.Allow
}

func (w *world) expectPays(slug string, cents int, want bool) {
	w.t.Helper()
	if w.pays(slug, cents) != want {
		w.t.Fatalf("whether %s pays %d without asking: want %v", slug, cents, want)
	}
}

// grant makes a signed grant live.
func (w *world) grant(slug string, cents int) (path, text string) {
	w.t.Helper()
	w.allow(slug, cents)
	path, text = w.sign("dana")
	w.expect(reconcile.Synced)
	return path, text
}
