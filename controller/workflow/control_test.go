package workflow_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/gate"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/schema"
)

func (o *office) dropEnded() {
	o.check(o.Runs.DropEndedBefore(o.t.Context(), time.Now().Add(time.Second)))
}

// fill starts many runs in one transaction.
func (o *office) fill(workflow string, count int) {
	o.check(o.DB.Update(o.t.Context(), func(tx *store.Tx) (err error) {
		for i := 0; i < count && err == nil; i++ {
			_, err = o.Dispatcher.Start(tx, dispatch.Request{Employee: "ada", Workflow: workflow, Trigger: schema.TriggerManual})
		}
		return err
	}))
}

func (o *office) turns() int { return o.count(`SELECT count(*) FROM runs WHERE has_turn = 1`) }

func TestRunsOfAWorkflowGoOneAtATimeAndInOrderUnlessItSaysOtherwise(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	o := open(t, trusted, map[string]string{"one": steps(s.get("a", "{{inputs.n}}")), "three": `"concurrency": 3, ` + steps(s.get("a", "-"))})
	var last string
	for n := range 5 {
		last = o.start("one", fmt.Sprintf(`{"n": %d}`, n))
		o.start("three")
	}
	o.until("four calls are in flight", func() bool { return len(s.requests()) == 4 })
	equal(t, o.turns(), 4)
	s.open()
	o.reaches(last, "succeeded")
	equal(t, strings.ReplaceAll(strings.Join(s.requests(), ""), "-", ""), "01234")
}

func TestABusyEmployeeLeavesRoomForTheOthers(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	o := open(t, trusted, map[string]string{"flood": `"concurrency": 64, ` + steps(s.get("a", "a"))},
		employee("bo", "", map[string]string{"small": steps(when("if", "1 == 1"))}))
	o.fill("flood", 100)
	o.reaches(o.start("bo/small"), "succeeded")
	equal(t, o.turns(), 16)
}

func TestAFullLineRefusesWorkAndWhatWouldFeedIt(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	o := open(t, asking, map[string]string{
		"slow":   on("second") + steps(s.get("a", "a")),
		"middle": on("first") + `"emit": "second", ` + steps(mail("m", "x")),
		"front":  `"emit": "first", ` + steps(when("if", "1 == 1")),
	})
	o.start("front")
	ask := o.items(1)[0]
	o.start("slow")
	o.until("one has begun", func() bool { return len(s.requests()) == 1 })
	o.fill("slow", dispatch.MaxQueued)

	api := client.Client{URL: o.URL(), Token: must(o.OwnerToken(t.Context())).Token}
	for workflow, want := range map[string]string{"slow": "ada/slow: it has 1000 runs in line", "front": "its events lead to ada/slow"} {
		_, err := api.Start(t.Context(), client.RunRequest{Employee: "ada", Workflow: workflow})
		if problem := new(client.Problem); !errors.As(err, &problem) || problem.Status != http.StatusTooManyRequests {
			t.Fatalf("%s: %v", workflow, err)
		}
		contains(t, err.Error(), want)
	}
	// Work that was accepted earlier still gets in.
	o.answer(ask, "approved", "")
	o.reaches(ask.Run, "succeeded")
	equal(t, o.get(o.heard("slow")).Parent, ask.Run)
}

func TestARunInLineGetsTheWorkflowAsItIsWhenItBegins(t *testing.T) {
	t.Parallel()
	o := open(t, trusted, map[string]string{"w": steps(mail("m", "old")), "gone": steps(mail("m", "x")), "off": steps(mail("m", "x"))})
	o.check(o.Gate.Pause(t.Context(), "ada", "dana"))
	for _, workflow := range []string{"w", "w", "w", "gone", "off"} {
		o.fill(workflow, 1)
		o.reaches(o.heard(workflow), "waiting", "paused")
	}
	o.change(trusted+"workflows: {off: {enabled: false}}", map[string]string{"w": `"concurrency": 3, ` + steps(mail("m", "new")), "off": steps(mail("m", "x"))})
	release := o.hold()
	o.check(o.Gate.Resume(t.Context(), "ada", "dana"))
	o.called(3)
	release()
	o.reaches(o.heard("gone"), "cancelled", "removed")
	o.reaches(o.heard("off"), "cancelled", "switched off")
	equal(t, o.file("calls"), strings.Repeat("send --text=new\n", 3))
}

func TestAPauseStopsARunBetweenSteps(t *testing.T) {
	t.Parallel()
	o := open(t, trusted, map[string]string{"w": steps(mail("a", "a"), mail("b", "b"))})
	release := o.hold()
	id := o.start("w")
	o.called(1)
	o.check(o.Gate.Pause(t.Context(), "*", "dana"))
	release()
	equal(t, states(o.reaches(id, "waiting", "paused")), "a=succeeded")
	o.check(o.Gate.Resume(t.Context(), "*", "dana"))
	equal(t, o.reaches(id, "succeeded").Output, "b")
}

func TestAPauseThatOvertakesACallHoldsItsRunAndDoesNotFailIt(t *testing.T) {
	t.Parallel()
	o := open(t, trusted, map[string]string{"w": steps(mail("a", "a"))})
	request := gate.Request{Step: run.Step{Key: "late"}, Bind: func(reconcile.Version) tool.Call {
		o.check(o.Gate.Pause(t.Context(), "ada", "dana"))
		return tool.Call{Operation: "mail.message.send", Args: []byte("{}")}
	}}
	release := o.hold()
	id := o.start("w")
	o.called(1)
	request.Run = must(run.Get(t.Context(), o.DB, id))
	if step, err := o.Gate.Pass(t.Context(), request); !errors.Is(err, gate.ErrPaused) || step.State != "" {
		t.Fatalf("%+v, %v", step, err)
	}
	release()
	equal(t, states(o.reaches(id, "succeeded")), "a=succeeded")
}
