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
		ids = append(ids, o.start(workflow))
	}
	o.called(len(workflows))
	o.cutOff()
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
		o.boot()
		o.reaches(id, "waiting", "waits for a person")
		item := o.items(1)[0]
		equal(t, item.Kind, "unknown")
		o.answer(item, c.answer, c.note)
		equal(t, o.reaches(id, c.state).Output, c.output)
		equal(t, strings.Count(o.file("calls"), "\n"), c.calls, c.answer)
		o.check(os.Remove(o.path("calls")))
	}
}

func TestAReadOrACallWithAKeyIsRetriedAlone(t *testing.T) {
	t.Parallel()
	o := open(t, trusted, oneCallEach)
	ids := o.crashDuring("bill", "search")
	o.boot()
	for _, id := range ids {
		o.reaches(id, "succeeded")
	}
	o.items(0)
	times := map[string]int{}
	for call := range strings.Lines(o.file("calls")) {
		times[call]++
	}
	equal(t, len(times), 2, "the same key both times", times)
	contains(t, o.file("calls"), "bill --text=x --key "+ids[0])
}

func TestARunThatEndsWithACallInDoubtStillTellsAPerson(t *testing.T) {
	t.Parallel()
	o := open(t, trusted, oneCallEach)
	cancel := func(id, want string) {
		t.Helper()
		must(o.Cancel(t.Context(), dana, id))
		o.until("its step is "+want, func() bool { return states(o.get(id)) == "call="+want })
	}
	// The pause keeps the next controller from settling the calls before the runs are cancelled.
	release := o.hold()
	send, search := o.start("send"), o.start("search")
	o.called(2)
	o.check(o.Gate.Pause(t.Context(), "ada", "dana"))
	o.cutOff()
	o.boot()
	cancel(send, "uncertain")
	cancel(search, "cancelled")
	item := o.items(1)[0]
	contains(t, item.Kind+item.Operation+string(item.Args)+item.Reason, "unknown", "mail.message.send", `"x"`, "its run has ended")
	o.answer(item, "retry", "")

	// So it is when the cancellation itself cuts the call off.
	o.check(o.Gate.Resume(t.Context(), "ada", "dana"))
	send = o.start("send")
	o.called(3)
	cancel(send, "uncertain")
	equal(t, o.items(1)[0].Run, send)
	release()
	equal(t, strings.Count(o.file("calls"), "\n"), 3)
}

func TestAnEndedRunHasNoStepThatWaits(t *testing.T) {
	t.Parallel()
	o := open(t, asking, map[string]string{
		"w": steps(wait("w", "3d"), mail("a", "a"), mail("b", "b")) + edges("START w", "START a", "START b"),
	})
	for _, end := range []func(id string){
		func(id string) { must(o.Cancel(t.Context(), dana, id)); o.reaches(id, "cancelled", "by dana") },
		func(id string) { o.answer(o.items(2)[0], "rejected", ""); o.reaches(id, "failed", "rejected by dana") },
	} {
		id := o.reaches(o.start("w"), "waiting").ID
		end(id)
		if shown := states(o.get(id)); strings.Contains(shown, "waiting") || !strings.Contains(shown, "w=cancelled") {
			t.Fatal(shown)
		}
		o.items(0)
	}
}

func TestCancellingEndsEveryProcess(t *testing.T) {
	t.Parallel()
	// The pipe has a writer for as long as the command's child lives.
	o := open(t, trusted, map[string]string{"w": steps(sh("a", "sleep 600 > pipe & wait"), sh("b", "touch after"))})
	o.hold()
	o.check(syscall.Mkfifo(o.path("pipe"), 0o600))
	id := o.start("w")
	pipe := must(os.Open(o.path("pipe")))
	defer pipe.Close()
	must(o.Cancel(t.Context(), dana, id))
	if _, err := pipe.Read(make([]byte, 1)); err == nil || err.Error() != "EOF" {
		t.Fatal(err)
	}
	o.until("the step has ended", func() bool { return states(o.get(id)) == "a=uncertain" })
	if _, err := o.Cancel(t.Context(), dana, id); err == nil {
		t.Fatal("a run was cancelled twice")
	}
}
