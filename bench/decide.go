package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/cedar-policy/cedar-go"
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/storage/inmem"

	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/reconcile/source"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/op"
)

// The peers get the easier job: one policy, with the controls as data, and only
// "allow or not" where Charter also tells an ask from a denial and names the line.
const (
	cedarPolicy = `permit (principal, action, resource) when {
	principal.job.contains(resource.capability) && !resource.barred &&
	(if principal.hasTag(resource.name)
	 then principal.getTag(resource.name).always && context.cents <= principal.getTag(resource.name).maxCents && context.calls < principal.getTag(resource.name).maxPerDay
	 else !resource.gated)
};`
	regoPolicy = `package charter
default allow := false
operation := data.operations[input.operation]
employee := data.employees[input.employee]
in_job if { employee.job[operation.capability]; not operation.barred }
allow if {
	in_job
	control := employee.controls[input.operation]
	control.always; input.cents <= control.maxCents; input.calls < control.maxPerDay
}
allow if { in_job; not employee.controls[input.operation]; not operation.gated }`
)

var decided = []string{"ledger.bill.create", "ledger.bill.create", "ledger.balance.get", "ledger.transfer.create", "ledger.billpayment.create", "calendar.event.create", "mail.message.send"}

// decide gives each engine the same calls, made ready beforehand, and checks that they agree.
func (c *company) decide() {
	built := must(revision.Build(context.Background(), must(source.Snapshot(os.DirFS(c.dir))), nil))
	random := rand.New(rand.NewPCG(2, 2))
	calls := make([]grant.Call, 10_000)
	for i := range calls {
		calls[i] = grant.Call{
			Employee: slug(random.IntN(c.size)), Operation: decided[random.IntN(len(decided))], Day: "2027-01-01", Used: grant.Usage{Calls: random.Int64N(40)},
			Args: must(grant.ReadArgs(fmt.Appendf(nil, `{"vendor": "Acme", "amountCents": %d}`, 1+random.IntN(60_000)))),
		}
	}
	ours := func(i int) bool { return built.Grants.Decide(calls[i]).Verdict == grant.Allow }
	all := func(allows func(int) bool) func() {
		return func() {
			for i := range calls {
				allows(i)
			}
		}
	}
	if allocations := testing.AllocsPerRun(1, all(ours)); allocations > 0 {
		log.Panicf("%v allocations in %d decisions", allocations, len(calls))
	}
	for _, peer := range []struct {
		name   string
		allows func(int) bool
	}{{"cedar-go", inCedar(built.Company, calls)}, {"OPA", inOPA(built.Company, calls)}} {
		for i := range calls {
			if ours(i) != peer.allows(i) {
				log.Panicf("%s differs on %+v", peer.name, calls[i])
			}
		}
		c.besideEach("One decision, with limits and no allocation", peer.name, 11, unprepared, timed(len(calls), all(ours)), timed(len(calls), all(peer.allows)))
	}
}

func limitsOf(control schema.Control) (maxCents, maxPerDay int64) {
	if control.Limits == nil {
		return schema.Unlimited, schema.Unlimited
	}
	return control.Limits.MaxCents, control.Limits.MaxPerDay
}

func barred(company *schema.Company, operation string) bool {
	return company.Laws[0].Ceiling[0].Name == operation
}

func inCedar(company *schema.Company, calls []grant.Call) func(int) bool {
	entities := cedar.EntityMap{}
	uid := func(kind cedar.EntityType, name string) cedar.EntityUID {
		return cedar.NewEntityUID(kind, cedar.String(name))
	}
	for _, name := range decided {
		entities[uid("Operation", name)] = cedar.Entity{UID: uid("Operation", name), Attributes: cedar.NewRecord(cedar.RecordMap{
			"name": cedar.String(name), "capability": cedar.String(op.Capability(name)),
			"gated": cedar.Boolean(company.Catalog.Lookup(name).Mark.Gated()), "barred": cedar.Boolean(barred(company, name)),
		})}
	}
	for _, e := range company.Employees {
		var job []cedar.Value
		for _, capability := range e.Interfaces {
			job = append(job, cedar.String(capability.Name))
		}
		controls := cedar.RecordMap{}
		for _, control := range e.Controls {
			maxCents, maxPerDay := limitsOf(control)
			controls[cedar.String(control.Pattern)] = cedar.NewRecord(cedar.RecordMap{
				"always": cedar.Boolean(control.Setting == schema.SettingAlways), "maxCents": cedar.Long(maxCents), "maxPerDay": cedar.Long(maxPerDay),
			})
		}
		entities[uid("Employee", e.Slug)] = cedar.Entity{UID: uid("Employee", e.Slug), Attributes: cedar.NewRecord(cedar.RecordMap{"job": cedar.NewSet(job...)}), Tags: cedar.NewRecord(controls)}
	}
	policies := must(cedar.NewPolicySetFromBytes("charter.cedar", []byte(cedarPolicy)))
	requests := make([]cedar.Request, len(calls))
	for i, call := range calls {
		requests[i] = cedar.Request{
			Principal: uid("Employee", call.Employee), Action: uid("Action", "call"), Resource: uid("Operation", call.Operation),
			Context: cedar.NewRecord(cedar.RecordMap{"cents": cedar.Long(call.Args.Cents), "calls": cedar.Long(call.Used.Calls)}),
		}
	}
	return func(i int) bool {
		decision, _ := cedar.Authorize(policies, entities, requests[i])
		return decision == cedar.Allow
	}
}

func inOPA(company *schema.Company, calls []grant.Call) func(int) bool {
	type object = map[string]any // OPA's own form of data
	operations, employees := object{}, object{}
	for _, name := range decided {
		operations[name] = object{"capability": op.Capability(name), "gated": company.Catalog.Lookup(name).Mark.Gated(), "barred": barred(company, name)}
	}
	for _, e := range company.Employees {
		job, controls := object{}, object{}
		for _, capability := range e.Interfaces {
			job[capability.Name] = true
		}
		for _, control := range e.Controls {
			maxCents, maxPerDay := limitsOf(control)
			controls[string(control.Pattern)] = object{"always": control.Setting == schema.SettingAlways, "maxCents": maxCents, "maxPerDay": maxPerDay}
		}
		employees[e.Slug] = object{"job": job, "controls": controls}
	}
	ctx := context.Background()
	data := inmem.NewFromObjectWithOpts(object{"operations": operations, "employees": employees}, inmem.OptReturnASTValuesOnRead(true))
	query := must(rego.New(rego.Query("data.charter.allow"), rego.Module("charter.rego", regoPolicy), rego.Store(data)).PrepareForEval(ctx))
	inputs := make([]ast.Value, len(calls))
	for i, call := range calls {
		inputs[i] = must(ast.InterfaceToValue(object{"employee": call.Employee, "operation": call.Operation, "cents": call.Args.Cents, "calls": call.Used.Calls}))
	}
	return func(i int) bool { return must(query.Eval(ctx, rego.EvalParsedInput(inputs[i]))).Allowed() }
}
