package change_test

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/charter-controller/charter/controller"
	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/controller/tool/change"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/reconcile/plan"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/reconcile/signoff"
	"github.com/charter-controller/charter/reconcile/source"
	"github.com/charter-controller/charter/schema"
)

var dana = auth.Identity{Person: "dana", Role: schema.RoleOwner}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// office is a real controller, and dana's checkout of its repository. It employs ann and bob.
type office struct {
	*controller.Controller
	t       *testing.T
	dir     string
	options controller.Options
	key     ssh.Signer
}

const annWiring = `{
    "ceiling": {"ledger.bill.create": "approval"},
    "workflows": {
        "digest": {"trigger": {"type": "manual"}, "description": "Sum up the day."}
    }
}
`

// found makes the checkout. Nothing serves it yet.
func found(t *testing.T, quorum int) *office {
	t.Parallel()
	o := &office{t: t, dir: t.TempDir()}
	settings := fmt.Sprintf("name: Alder\nid: 7f3c9a1e52b04d68\nsignoffs_needed: %d\npeople:\n", quorum)
	for i, name := range []string{"omar", "dana"} {
		o.key = must(ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(bytes.Repeat([]byte{byte(i)}, ed25519.SeedSize))))
		settings += fmt.Sprintf("  %s: {role: owner, keys: [%q]}\n", name, bytes.TrimSpace(ssh.MarshalAuthorizedKey(o.key.PublicKey())))
	}
	o.git("init", "-q", "-b", "main")
	o.write("charter.yaml", settings)
	o.write("employees/ann/AGENT.md", "---\nname: Ann Lee # as on the door\n---\n\nKeep the books.\n")
	o.write("employees/ann/agent.json", annWiring)
	o.write("employees/ann/controls.yaml", "# The owner's side.\ninterfaces: [ledger]\n")
	o.write("employees/bob/AGENT.md", "Answer the door.\n")
	o.commit()
	o.options = controller.Options{
		State: t.TempDir(), Listen: "127.0.0.1:0", Branch: "main", Stage: "production", Poll: time.Hour, Retention: time.Hour,
		Log: slog.New(slog.DiscardHandler), Changes: io.Discard,
	}
	t.Cleanup(o.stop)
	return o
}

func (o *office) hosted() *office {
	o.options.Host = o.dir
	return o.start()
}

// followed serves a bare repository, as a forge would.
func (o *office) followed() (forge string) {
	forge = filepath.Join(o.t.TempDir(), "forge.git")
	o.git("clone", "-q", "--bare", ".", forge)
	o.git("remote", "add", "origin", forge)
	o.options.Follow, o.options.Trust = &source.Remote{URL: forge, Branch: "main"}, o.git("rev-parse", "HEAD")
	o.start()
	return forge
}

func (o *office) start() *office {
	o.stop()
	o.Controller = must(controller.Start(o.t.Context(), o.options))
	if o.options.Host != "" {
		o.git("config", "remote.origin.url", strings.Replace(o.URL(), "//", "//dana:"+must(o.OwnerToken(o.t.Context())).Token+"@", 1)+"/company.git")
		o.git("config", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*")
	}
	return o
}

func (o *office) stop() {
	if o.Controller != nil {
		o.ok(o.Stop(context.Background()))
	}
}

func (o *office) ok(err error) {
	o.t.Helper()
	if err != nil {
		o.t.Fatal(err)
	}
}

func (o *office) says(text any, wanted ...string) {
	o.t.Helper()
	for _, want := range wanted {
		if !strings.Contains(fmt.Sprint(text), want) {
			o.t.Fatalf("want %q in:\n%v", want, text)
		}
	}
}

func (o *office) git(args ...string) string {
	o.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=dana", "-c", "user.email=dana@alder.example", "-c", "maintenance.auto=false"}, args...)...)
	cmd.Dir, cmd.Env = o.dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0"}
	output, err := cmd.CombinedOutput()
	if err != nil {
		o.t.Fatalf("git %q: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (o *office) write(path, text string) {
	path = filepath.Join(o.dir, path)
	o.ok(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)))
}

func (o *office) commit() {
	o.git("add", "-A")
	o.git("commit", "-q", "-m", "Edit")
}

// deploy signs the checkout as dana, and pushes it.
func (o *office) deploy() {
	o.t.Helper()
	head := must(revision.Build(o.t.Context(), must(source.Snapshot(os.DirFS(o.dir))), nil))
	for path, text := range must(signoff.Make(new(plan.Planner).Compare(o.live().Revision, head), head.Company.ID.Name, "dana", o.key, time.Now())) {
		o.write(path, string(text))
	}
	o.commit()
	o.git("push", "-q", "origin", "main")
}

func (o *office) live() reconcile.Version { return o.Reconciler.Current().Live }

func (o *office) file(path string) string { return string(must(o.live().ReadFile(path))) }

// call makes one call of a tool as ann, and returns the id of its proposal.
func (o *office) call(key, name, args string) (string, error) {
	tools := change.Tools(o.DB, o.Reconciler)
	caller := tool.Caller{Run: &run.Run{ID: "run-1", Kind: run.KindChat, Employee: "ann", StartedBy: "sam"}, Key: key, Live: o.live()}
	call := tools[slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name == name })].Bind(caller, []byte(args))
	if call.Unusable != nil {
		return "", call.Unusable
	}
	output, err := call.Run(o.t.Context())
	var result struct{ Proposal string }
	if err == nil {
		err = json.Unmarshal(output, &result)
	}
	return result.Proposal, err
}

func (o *office) propose(name, args string) string {
	o.t.Helper()
	id, err := o.call(store.NewID("key"), name, args)
	o.ok(err)
	return id
}

func (o *office) answer(id, answer string) (client.Item, error) {
	return o.Answer(o.t.Context(), dana, id, client.Answer{Answer: answer})
}

func (o *office) accept(id string) {
	o.t.Helper()
	item, err := o.answer(id, "approved")
	if o.ok(err); !item.Grant.Live {
		o.t.Fatalf("%s isn't live: %+v", id, item.Grant)
	}
}

func (o *office) waiting() []client.Item {
	return slices.DeleteFunc(must(o.Inbox(o.t.Context(), "")), func(i client.Item) bool { return i.Kind != "proposal" })
}

func (o *office) expectWaiting(items, branches int) {
	o.t.Helper()
	if waiting, refs := o.waiting(), o.git("ls-remote", "origin", "refs/heads/charter/*"); len(waiting) != items || strings.Count(refs, "refs/") != branches {
		o.t.Fatalf("want %d proposals and %d branches, got %d and:\n%s", items, branches, len(waiting), refs)
	}
}
