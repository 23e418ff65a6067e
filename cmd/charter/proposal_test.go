package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/model/modeltest"
)

func (p *person) proposals() []client.Item {
	return slices.DeleteFunc(ask[[]client.Item](p, "inbox"), func(item client.Item) bool { return item.Kind != "proposal" })
}

func TestEveryMondayBecomesAWorkflowOnceAnOwnerAccepts(t *testing.T) {
	t.Parallel()
	dana := found(t)
	dana.think("anthropic", func(r modeltest.Request) modeltest.Reply {
		switch r.Turn() {
		case 0:
			return modeltest.Use("find_tools", `{"query": "do this every Monday"}`)
		case 1:
			return modeltest.Use("create_workflow", `{"name": "weekly", "task": "List the unpaid bills.", "cron": "0 99 * * 1"}`)
		case 2:
			if result := r.Last().Results[0]; !strings.Contains(result.Text, "agent.json:") {
				return modeltest.Say("No diagnostic in: " + result.Text)
			}
			return modeltest.Use("create_workflow", `{"name": "weekly", "task": "List the unpaid bills.", "cron": "0 9 * * 1"}`)
		}
		return modeltest.Say(r.Last().Results[0].Text)
	})
	sam := dana.invite("sam", "approver")
	dana.commit("Add a model")
	s := dana.host()
	sam.join(s)

	contains(t, sam.must("charter", "chat", "receptionist", "List the unpaid bills every Monday."), "waits for an owner")
	s.kill()
	s.start()
	id := dana.proposals()[0].ID
	contains(t, dana.must("charter", "inbox"), "receptionist proposes: Add the workflow weekly to receptionist", "set off by sam", `"cron": "0 9 * * 1"`)
	contains(t, dana.exits(1, "charter", "run", "receptionist", "weekly"), "no such workflow")
	contains(t, sam.exits(1, "charter", "approve", id), "only an owner")
	contains(t, dana.must("charter", "approve", id), "The change is live")
	contains(t, dana.must("charter", "status"), "weekly")
	if entries := ask[[]client.Entry](dana, "audit"); !slices.ContainsFunc(entries, func(e client.Entry) bool { return e.Event == "approved" && e.Person == "dana" }) {
		t.Fatalf("who accepted it isn't on record: %+v", entries)
	}
	dana.must("git", "pull")
	contains(t, dana.must("git", "log", "-1"), "Author: dana", "Proposed by receptionist.")
}

func TestAPastedCodeIsProposed(t *testing.T) {
	t.Parallel()
	dana := found(t)
	dana.must("git", "rm", "-rq", "plugins/calendar")
	dana.commit("Do without a calendar")
	dana.host()
	for range 2 {
		contains(t, dana.must("charter", "chat", "receptionist", "PLUG-24M8-Q5P6"), "Install the plugin calendar")
	}
	waiting := dana.proposals()
	if len(waiting) != 1 {
		t.Fatalf("%d proposals wait, want 1", len(waiting))
	}
	contains(t, dana.must("charter", "approve", waiting[0].ID), "The change is live")
	dana.must("git", "pull")
	contains(t, dana.read("charter.lock"), "plugins/calendar")
}
