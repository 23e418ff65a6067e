package workflow_test

import (
	"os"
	"strings"
	"syscall"
	"testing"
)

var oneCallEach = map[string]string{
	"send":   steps(onError(mail("call", "x"), `"retry": 3`), sh("then", "printf %s {{nodes.call}}")),
	"bill":   steps(op("call", "ledger.bill.create", "x")),
	"search": steps(op("call", "ledger.bill.search", "x")),
}

// crashDuring starts a run of each workflow, and stops the controller in the middle of their calls.
func (o *office) crashDuring(workflows ...string) (ids []string) {
	release := o.hold()
	for _, workflow := range workflows {
		ids = append(ids, o.Launch(workflow))
	}
	o.called(len(workflows))
	o.Crash()
	release()
	return ids
}

func TestACallThatWasCutOffWaitsForAPerson(t *testing.T) {
	t.Parallel()
	o := open(t, trusted, oneCallEach)
	for _, c := range []struct {
		answer, note, state, output string
		calls                       int
	}{
		{"done", "it went", "succeeded", "it went", 1},
		{"retry", "", "succeeded", "x", 2},
		{"rejected", "", "failed", "", 1},
	} {
		id := o.crashDuring("send")[0]
		o.Boot()
		o.Reaches(id, "waiting", "waits for a person")
		item := o.Items(1)[0]
		equal(t, item.Kind, "unknown")
		o.Reply(item, c.answer, c.note)
		equal(t, o.Reaches(id, c.state).Output, c.output)
		equal(t, strings.Count(o.File("calls"), "\n"), c.calls, c.answer)
		o.Check(os.Remove(o.Path("calls")))
	}
}

func TestAReadOrACallWithAKeyIsRetriedAlone(t *testing.T) {
	t.Parallel()
	o := open(t, trusted, oneCallEach)
	ids := o.crashDuring("bill", "search")
	o.Boot()
	for _, id := range ids {
		o.Reaches(id, "succeeded")
	}
	o.Items(0)
	times := map[string]int{}
	for call := range strings.Lines(o.File("calls")) {
		times[call]++
	}
	equal(t, len(times), 2, "the same key both times", times)
	contains(t, o.File("calls"), "bill --text=x --key "+ids[0])
}

func TestARunThatEndsWithACallInDoubtStillTellsAPerson(t *testing.T) {
	t.Parallel()
	o := open(t, trusted, oneCallEach)
	cancel := func(id, want string) {
		t.Helper()
		must(o.Cancel(t.Context(), dana, id))
		o.Until("its step is "+want, func() bool { return states(o.Get(id)) == "call="+want })
	}
	// The pause keeps the next controller from settling the calls before the runs are cancelled.
	release := o.hold()
	send, search := o.Launch("send"), o.Launch("search")
	o.called(2)
	o.Check(o.Gate.Pause(t.Context(), "ada", "dana"))
	o.Crash()
	o.Boot()
	cancel(send, "uncertain")
	cancel(search, "cancelled")
	item := o.Items(1)[0]
	contains(t, item.Kind+item.Operation+string(item.Args)+item.Reason, "unknown", "mail.message.send", `"x"`, "its run has ended")
	o.Reply(item, "retry", "")

	// So it is when the cancellation itself cuts the call off.
	o.Check(o.Gate.Resume(t.Context(), "ada", "dana"))
	send = o.Launch("send")
	o.called(3)
	cancel(send, "uncertain")
	equal(t, o.Items(1)[0].Run, send)
	release()
	equal(t, strings.Count(o.File("calls"), "\n"), 3)
}

func TestAnEndedRunHasNoStepThatWaits(t *testing.T) {
	t.Parallel()
	o := open(t, asking, map[string]string{
		"w": steps(wait("w", "3d"), mail("a", "a"), mail("b", "b")) + edges("START w", "START a", "START b"),
	})
	for _, end := range []func(id string){
		func(id string) { must(o.Cancel(t.Context(), dana, id)); o.Reaches(id, "cancelled", "by dana") },
		func(id string) { o.Reply(o.Items(2)[0], "rejected", ""); o.Reaches(id, "failed", "rejected by dana") },
	} {
		id := o.Reaches(o.Launch("w"), "waiting").ID
		end(id)
		if shown := states(o.Get(id)); strings.Contains(shown, "waiting") || !strings.Contains(shown, "w=cancelled") {
			t.Fatal(shown)
		}
		o.Items(0)
	}
}

func TestCancellingEndsEveryProcess(t *testing.T) {
	t.Parallel()
	// The pipe has a writer for as long as the command's child lives.
	o := open(t, trusted, map[string]string{"w": steps(sh("a", "sleep 600 > pipe & wait"), sh("b", "touch after"))})
	o.hold()
	o.Check(syscall.Mkfifo(o.Path("pipe"), 0o600))
	id := o.Launch("w")
	pipe := must(os.Open(o.Path("pipe")))
	defer pipe.Close()
	must(o.Cancel(t.Context(), dana, id))
	if _, err := pipe.Read(make([]byte, 1)); err == nil || err.Error() != "EOF" {
		t.Fatal(err)
	}
	o.Until("the step has ended", func() bool { return states(o.Get(id)) == "a=uncertain" })
	if _, err := o.Cancel(t.Context(), dana, id); err == nil {
		t.Fatal("a run was cancelled twice")
	}
}
