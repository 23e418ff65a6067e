package reconcile_test

import (
	"errors"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/reconcile/signoff"
)

func TestWhoseSignaturesMakeAQuorum(t *testing.T) {
	t.Parallel()
	type signature struct{ person, key string }
	dana, omar := signature{"dana", "dana"}, signature{"omar", "omar"}
	forDana, forOmar := signature{"dana", "controller"}, signature{"omar", "controller"}
	w := newWorld(t, 2)
	for i, c := range []struct {
		name       string
		signatures []signature
		want       reconcile.Sync
	}{
		{"one owner", []signature{dana}, reconcile.Held},
		{"one owner twice", []signature{dana, dana}, reconcile.Held},
		{"an owner and a member", []signature{dana, {"sam", "sam"}}, reconcile.Held},
		{"an owner in another's name", []signature{dana, {"omar", "dana"}}, reconcile.Held},
		{"an owner, and the controller for the same", []signature{dana, forDana}, reconcile.Held},
		{"an owner, and the controller for a member", []signature{dana, {"sam", "controller"}}, reconcile.Held},
		{"the controller for both", []signature{forDana, forOmar}, reconcile.Held},
		{"an owner, and the controller for the other", []signature{dana, forOmar}, reconcile.Synced},
		{"both", []signature{dana, omar}, reconcile.Synced},
	} {
		t.Log(c.name)
		w.git("reset", "-q", "--hard", w.Current().Live.Commit)
		w.allow("ann", 100+i)
		for _, s := range c.signatures {
			w.signAs(s.person, s.key)
		}
		w.expect(c.want)
		w.expectPays("ann", 100+i, c.want == reconcile.Synced)
	}
	if cause := w.record.causes[w.head()]; cause != "fetched, signed by dana and omar" {
		t.Errorf("the cause on record is %q", cause)
	}
}

func TestASignoffExpiresByTheControllersClock(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.allow("ann", 100)
	w.sign("dana")
	w.now = w.now.Add(signoff.Lifetime - time.Second)
	w.expect(reconcile.Synced)

	w.allow("ann", 200)
	w.sign("dana")
	w.git("commit", "-q", "--amend", "--no-edit", "--date", w.now.Format(time.RFC3339))
	w.now = w.now.Add(signoff.Lifetime)
	w.expect(reconcile.Held, "charter sign "+reconcile.Short(w.Current().Live.Commit))
	w.sign("dana")
	w.expect(reconcile.Synced)
}

func TestASpentSignoffStaysSpent(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	first := w.head()
	path, text := w.grant("ann", 100)
	w.git("revert", "HEAD")
	w.expect(reconcile.Synced)

	wide := []byte{0xFF, 0xFE}
	for _, unit := range utf16.Encode([]rune(text)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, copied := range map[string]string{
		"renamed": text, "crlf": strings.ReplaceAll(text, "\n", "\r\n"), "marked": "\uFEFF" + text, "utf16": string(wide), "padded": text + "\n\n",
	} {
		w.git("reset", "-q", "--hard", w.Current().Live.Commit)
		w.allow("ann", 100)
		w.write("signoffs/"+name+".signoff", copied)
		w.commit()
		w.expect(reconcile.Held)
	}

	// Even once no history that is live holds it, and the controller has restarted.
	w.git("reset", "-q", "--hard", first)
	w.touch()
	w.expect(reconcile.Held)
	w.ok(w.Accept(t.Context(), w.head(), "dana"))
	w.ok(w.start(""))
	w.allow("ann", 100)
	w.write(path, text)
	w.commit()
	w.expect(reconcile.Held)
}

func TestARemovedSignoffIsWithdrawn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.allow("ann", 100)
	w.git("add", "-A")
	w.git("commit", "-q", "-m", "Grant")
	w.sign("dana")
	w.git("revert", "HEAD")
	w.git("revert", "HEAD")
	w.expect(reconcile.Held)
}

func TestANewOwnerSignsOnceTheyAreLive(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.appoint("sam", "owner")
	w.sign("dana")
	w.allow("ann", 100)
	w.sign("sam")
	w.expect(reconcile.Synced)
}

func TestAHeldTipRevokesAtOnceAndGrantsNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.grant("ann", 100)
	w.allow("ann", 10)
	w.allow("bob", 100)
	w.commit()
	stricter := func() {
		t.Helper()
		w.expectPays("ann", 10, true)
		w.expectPays("ann", 11, false)
		w.expectPays("bob", 1, false)
	}

	// A store that fails is asked again.
	w.record.failure = errors.New("the disk is full")
	if err := w.Sync(t.Context()); !errors.Is(err, w.record.failure) {
		t.Fatalf("got %v", err)
	}
	stricter()
	w.record.failure = nil
	w.expect(reconcile.Held, "1 change needs an owner's sign-off")

	// Neither an invalid tip nor a restart gives anything back.
	w.write("employees/cy/controls.yaml", "mode: free")
	w.commit()
	w.expect(reconcile.Invalid, "employees/cy/controls.yaml:1")
	stricter()
	w.ok(w.start(""))
	stricter()

	w.allow("cy", 0)
	w.sign("dana")
	w.expect(reconcile.Synced)
	w.expectPays("bob", 100, true)
}

func TestAForcePushWaitsForAnOwner(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.grant("ann", 100)
	granted := w.head()
	w.allow("ann", 0)
	w.commit()
	w.expect(reconcile.Synced)

	w.git("reset", "-q", "--hard", granted)
	tip := w.touch()
	w.expect(reconcile.Held, "History was rewritten. 1 change needs", "charter sync --accept "+tip)
	for _, wrong := range [][2]string{{tip, "sam"}, {tip[:12], "dana"}, {granted, "dana"}} {
		if err := w.Accept(t.Context(), wrong[0], wrong[1]); !errors.Is(err, reconcile.ErrNotAccepted) {
			t.Fatalf("%v: got %v", wrong, err)
		}
	}
	w.expectPays("ann", 100, false)
	w.ok(w.Accept(t.Context(), tip, "dana"))
	w.expect(reconcile.Synced)
	w.expectPays("ann", 100, true)
}

func TestAcceptingIsOneOwnersWord(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 2)
	w.allow("ann", 100)
	w.sign("dana")
	w.expect(reconcile.Held, "2 owners")
	if err := w.Accept(t.Context(), w.head(), "dana"); !errors.Is(err, reconcile.ErrNotAccepted) {
		t.Fatalf("got %v", err)
	}
	w.ok(w.Accept(t.Context(), w.head(), "omar"))
	w.expect(reconcile.Synced)
}

func TestTrust(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	first := w.head()
	w.appoint("sam", "owner")
	promoted := w.commit()
	w.expect(reconcile.Held)
	w.ok(w.start(promoted))
	w.expect(reconcile.Synced)

	w.ok(w.start(first)) // as from a service file that still has the flag
	if live := w.Current().Live.Commit; live != promoted {
		t.Fatalf("a commit that was live before is live again: %s", live)
	}
	for trust, want := range map[string]string{strings.Repeat("a", 40): "is not in the history of main", "": "nothing is trusted yet"} {
		w.record.Live = ""
		if err := w.start(trust); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestACompanyThatNoOneCouldSignForIsInvalid(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.appoint("dana", "member")
	w.appoint("omar", "")
	w.sign("dana")
	w.expect(reconcile.Invalid, "no one in `people` is an owner")
}
