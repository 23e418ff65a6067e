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
	o.Check(o.Runs.DropEndedBefore(o.T.Context(), time.Now().Add(time.Second)))
}

// fill starts many runs in one transaction.
func (o *office) fill(workflow string, count int) {
	o.Check(o.DB.Update(o.T.Context(), func(tx *store.Tx) (err error) {
		for i := 0; i < count && err == nil; i++ {
			_, err = o.Dispatcher.Start(tx, dispatch.Request{Employee: "ada", Workflow: workflow, Trigger: schema.TriggerManual})
		}
		return err
	}))
}

func (o *office) turns() int { return o.Count(`SELECT count(*) FROM runs WHERE has_turn = 1`) }

func TestRunsOfAWorkflowGoOneAtATimeAndInOrderUnlessItSaysOtherwise(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	o := open(t, trusted, map[string]string{"one": steps(s.get("a", "{{inputs.n}}")), "three": `"concurrency": 3, ` + steps(s.get("a", "-"))})
	var last string
	for n := range 5 {
		last = o.Launch("one", fmt.Sprintf(`{"n": %d}`, n))
		o.Launch("three")
	}
	o.Until("four calls are in flight", func() bool { return len(s.requests()) == 4 })
	equal(t, o.turns(), 4)
	s.open()
	o.Reaches(last, "succeeded")
	equal(t, strings.ReplaceAll(strings.Join(s.requests(), ""), "-", ""), "01234")
}

func TestABusyEmployeeLeavesRoomForTheOthers(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	o := open(t, trusted, map[string]string{"flood": `"concurrency": 64, ` + steps(s.get("a", "a"))},
		employee("bo", "", map[string]string{"small": steps(when("if", "1 == 1"))}))
	o.fill("flood", 100)
	o.Reaches(o.Launch("bo/small"), "succeeded")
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
	o.Launch("front")
	ask := o.Items(1)[0]
	o.Launch("slow")
	o.Until("one has begun", func() bool { return len(s.requests()) == 1 })
	o.fill("slow", dispatch.MaxQueued)

	api := client.Client{URL: o.Controller.URL(), Token: must(o.Controller.OwnerToken(t.Context())).Token}
	for workflow, want := range map[string]string{"slow": "ada/slow: it has 1000 runs in line", "front": "its events lead to ada/slow"} {
		_, err := api.Start(t.Context(), client.RunRequest{Employee: "ada", Workflow: workflow})
		if problem := new(client.Problem); !errors.As(err, &problem) || problem.Status != http.StatusTooManyRequests {
			t.Fatalf("%s: %v", workflow, err)
		}
		contains(t, err.Error(), want)
	}
	// Work that was accepted earlier still gets in.
	o.Reply(ask, "approved", "")
	o.Reaches(ask.Run, "succeeded")
	equal(t, o.Get(o.heard("slow")).Parent, ask.Run)
}

func TestARunInLineGetsTheWorkflowAsItIsWhenItBegins(t *testing.T) {
	t.Parallel()
	o := open(t, trusted, map[string]string{"w": steps(mail("m", "old")), "gone": steps(mail("m", "x")), "off": steps(mail("m", "x"))})
	o.Check(o.Gate.Pause(t.Context(), "ada", "dana"))
	for _, workflow := range []string{"w", "w", "w", "gone", "off"} {
		o.fill(workflow, 1)
		o.Reaches(o.heard(workflow), "waiting", "paused")
	}
	o.change(trusted+"workflows: {off: {enabled: false}}", map[string]string{"w": `"concurrency": 3, ` + steps(mail("m", "new")), "off": steps(mail("m", "x"))})
	release := o.hold()
	o.Check(o.Gate.Resume(t.Context(), "ada", "dana"))
	o.called(3)
	release()
	o.Reaches(o.heard("gone"), "cancelled", "removed")
	o.Reaches(o.heard("off"), "cancelled", "switched off")
	equal(t, o.File("calls"), strings.Repeat("send --text=new\n", 3))
}

func TestAPauseStopsARunBetweenSteps(t *testing.T) {
	t.Parallel()
	o := open(t, trusted, map[string]string{"w": steps(mail("a", "a"), mail("b", "b"))})
	release := o.hold()
	id := o.Launch("w")
	o.called(1)
	o.Check(o.Gate.Pause(t.Context(), "*", "dana"))
	release()
	equal(t, states(o.Reaches(id, "waiting", "paused")), "a=succeeded")
	o.Check(o.Gate.Resume(t.Context(), "*", "dana"))
	equal(t, o.Reaches(id, "succeeded").Output, "b")
}

func TestAPauseThatOvertakesACallHoldsItsRunAndDoesNotFailIt(t *testing.T) {
	t.Parallel()
	o := open(t, trusted, map[string]string{"w": steps(mail("a", "a"))})
	request := gate.Request{Step: run.Step{Key: "late"}, Bind: func(reconcile.Version) tool.Call {
		o.Check(o.Gate.Pause(t.Context(), "ada", "dana"))
		return tool.Call{Operation: "mail.message.send", Args: []byte("{}")}
	}}
	release := o.hold()
	id := o.Launch("w")
	o.called(1)
	request.Run = must(run.Get(t.Context(), o.DB, id))
	if step, err := o.Gate.Pass(t.Context(), request); !errors.Is(err, gate.ErrPaused) || step.State != "" {
		t.Fatalf("%+v, %v", step, err)
	}
	release()
	equal(t, states(o.Reaches(id, "succeeded")), "a=succeeded")
}
