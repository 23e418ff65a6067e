package workflow_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/charter-controller/charter/schema/schematest"
)

func numbers(n int) string {
	items := make([]int, n)
	for i := range items {
		items[i] = i
	}
	return `{"items": ` + string(must(json.Marshal(items))) + `}`
}

func TestGraphs(t *testing.T) {
	t.Parallel()
	each := func(body string) string { return edges("START each", "each "+body+" Each item", "each END Done") }
	branch := steps(when("big", "inputs.n > 5"), sh("yes", "printf yes"), sh("no", "printf no"), sh("join", "printf joined")) +
		edges("START big", "big yes True", "big no False", "yes join", "no join")
	const thirdTime = "echo >> tries; [ $(wc -l < tries) -ge 3 ] && printf ok"
	cases := map[string]struct {
		graph, inputs         string
		state, output, reason string
		steps                 string // if set, every step's state
	}{
		"chain":         {graph: steps(sh("a", `echo '{"n": [7]}'`), sh("b", "printf %s {{nodes.a.n.0}}-{{inputs.x}}")), inputs: `{"x": "y"}`, output: "7-y"},
		"default-input": {graph: `"inputs": {"x": "a", "y": "b"}, ` + steps(sh("a", "printf %s {{inputs.x}}{{inputs.y}}")), inputs: `{"y": "c"}`, output: "ac"},
		"bytes":         {graph: steps(sh("a", `printf ' \000\377\r\n\n'`), sh("b", "cat", `"stdin": "nodes.a"`)), output: " \x00\xff\r\n\n"},
		"missing-path":  {graph: steps(sh("a", "echo {{inputs.x}}")), state: "failed", reason: "inputs.x has no value"},
		"exit-code":     {graph: steps(sh("a", "echo oops >&2; exit 3"), sh("b", "echo b")), state: "failed", reason: `step "a": exit status 3: oops`, steps: "a=failed"},
		"timeout":       {graph: steps(onError(sh("a", "sleep 60", `"timeout_secs": 0.1`), `"retry": 3`)), state: "failed", reason: "took too long", steps: "a=uncertain"},
		"endless":       {graph: steps(sh("a", "yes")), state: "failed", reason: "printed too much"},
		"empty":         {graph: steps(sh("a", "echo"), sh("b", "echo b")), state: "stopped", reason: `step "a" had no output`, steps: "a=empty"},
		"allow-empty":   {graph: steps(sh("a", "true", `"allow_empty": true`), sh("b", "printf b")), output: "b"},
		"true":          {graph: branch, inputs: `{"n": 9}`, output: "joined", steps: "big=succeeded yes=succeeded join=succeeded"},
		"false":         {graph: branch, inputs: `{"n": "2"}`, output: "joined", steps: "big=succeeded no=succeeded join=succeeded"},
		"guard":         {graph: steps(when("if", "inputs.n > 5"), sh("a", "echo a")), inputs: `{"n": 1}`, reason: "nothing was emitted", steps: "if=succeeded"},
		"contains": {
			graph: steps(sh("a", "echo overdue"), node("if", "condition", `"mode": "contains", "expression": "due"`), sh("b", "printf b")), output: "b",
		},
		// Neither branch can end unless the other has begun.
		"fork": {
			graph: steps(sh("a", "touch a; until [ -e b ]; do sleep 0.01; done; echo 1"), sh("b", "touch b; until [ -e a ]; do sleep 0.01; done; printf two")) +
				edges("START a", "START b"), output: `{"a":1,"b":"two"}`,
		},
		"join": {
			graph: steps(sh("a", "printf a"), sh("b", "printf b"), sh("c", "printf %s {{nodes.a}}{{nodes.b}}")) + edges("START a", "START b", "a c", "b c"), output: "ab",
		},
		"wait":      {graph: steps(sh("a", "printf a"), wait("w", "1s")), output: "a", steps: "a=succeeded w=succeeded"},
		"operation": {graph: steps(mail("m", "{{inputs.x}}")), inputs: `{"x": "hello"}`, output: "hello"},
		"rows":      {graph: steps(mail("m", "{{item}}", `"rows": "inputs.items"`)), inputs: `{"items": ["a", "b"]}`, output: `["a","b"]`},
		"no-rows":   {graph: steps(mail("m", "{{item}}", `"rows": "inputs.items"`)), inputs: `{"items": []}`, output: `[]`},
		"rows-fail": {
			graph: steps(mail("m", "{{item}}", `"rows": "inputs.items"`)), inputs: `{"items": ["bad", "b"]}`, state: "failed", reason: "row 0: the plugin desk", steps: "m=failed m[0]=failed",
		},
		"rows-skip": {graph: steps(onError(mail("m", "{{item}}", `"rows": "inputs.items"`), `"fallback": "skip"`)), inputs: `{"items": ["bad", "b"]}`, output: `[null,"b"]`},
		"many-rows": {graph: steps(mail("m", "{{item}}", `"rows": "inputs.items"`)), inputs: numbers(1001), state: "failed", reason: "the limit is 1000", steps: "m=failed"},
		"loop": {
			graph: steps(loop("each", "inputs.items", `"concurrency": 3`), onError(sh("say", "[ {{item}} != 1 ] && printf n%s {{item}}"), `"fallback": "skip"`)) + each("say"), inputs: numbers(3),
			output: `{"summary":{"total":3,"succeeded":2,"skipped":1},"results":[{"item":0,"outputs":{"say":"n0"}},{"item":1,"outputs":{}},{"item":2,"outputs":{"say":"n2"}}]}`,
		},
		"nested-batches": {
			graph: steps(loop("each", "inputs.items", `"batchSize": 2`), loop("inner", "item"), when("odd", "item == 1"), sh("say", "printf %s {{nodes.each.results.0.outputs.inner.results.1}}")) +
				edges("START each", "each inner Each item", "inner odd Each item", "each say Done"), inputs: numbers(3), output: `{"item":1,"outputs":{"odd":"True"}}`,
		},
		"shared-values": {
			graph: steps(sh("list", `echo '{"rows": [7, {"a": [1,  2]}], "in": "{\"b\": 3}"}'`), loop("each", "inputs.items"),
				sh("say", "printf '%s|' {{item}} {{inputs.items.1}} {{inputs.x}} {{nodes.list.rows.1}} {{nodes.list.rows.1.a.0}} {{nodes.list.rows.0}} {{nodes.list.in.b}}; cat", `"stdin": "inputs.y"`),
				sh("last", "printf %s {{nodes.each.results.1.outputs.say}}")) + edges("START list", "list each", "each say Each item", "each last Done"),
			inputs: `{"items": [4, 5], "x": "<\"x>", "y": "y"}`, output: `5|5|<"x>|{"a": [1,  2]}|1|7|3|y`,
		},
		"shared-missing": {graph: steps(loop("each", "inputs.items"), sh("say", "echo {{inputs.items.7}}")) + each("say"), inputs: numbers(2), state: "failed", reason: "is a list of 2"},
		"long-loop": {
			graph: steps(loop("each", "inputs.items", `"maxIterations": 600`), when("if", "item > 5"), sh("say", "printf %s {{nodes.each.summary.total}}")) +
				edges("START each", "each if Each item", "each say Done"), inputs: numbers(600), output: "600",
		},
		"loop-fails":    {graph: steps(loop("each", "inputs.items"), sh("say", "exit 1")) + each("say"), inputs: numbers(3), state: "failed", reason: `step "say" in each[0]`, steps: "each=cancelled each[0]/say=failed"},
		"too-many":      {graph: steps(loop("each", "inputs.items"), sh("say", "echo")) + each("say"), inputs: numbers(101), state: "failed", reason: "maxIterations", steps: "each=failed"},
		"not-a-list":    {graph: steps(loop("each", "inputs.items"), sh("say", "echo")) + each("say"), inputs: `{"items": 4}`, state: "failed", reason: "not a list"},
		"retry":         {graph: steps(onError(sh("a", thirdTime), `"retry": 5`)), output: "ok", steps: "a=failed a~2=failed a~3=succeeded"},
		"retry-all":     {graph: steps(onError(sh("a", "exit 1"), `"retry": 2`)), state: "failed", steps: "a=failed a~2=failed"},
		"skip":          {graph: steps(onError(sh("a", "exit 1"), `"fallback": "Skip"`), sh("b", "printf b")), output: "b"},
		"denied":        {graph: steps(onError(op("a", "ledger.bill.search", "x"), `"retry": 3, "fallback": "skip"`), sh("b", "echo b")), state: "failed", reason: "is denied", steps: "a=denied"},
		"denied-row":    {graph: steps(onError(op("a", "ledger.bill.search", "{{item}}", `"rows": "inputs.items"`), `"fallback": "skip"`)), inputs: numbers(2), state: "failed", steps: "a=denied a[0]=denied"},
		"ref":           {graph: `"ref": "greet"`, inputs: `{"name": "Bo"}`, output: "Hello Bo"},
		"ref-lacks":     {graph: `"ref": "greet"`, state: "failed", reason: `needs the input "name"`},
		"skill-folders": {graph: steps(sh("a", `sh "$NEBO_SKILL_DIR/keep.sh" && ! touch "$NEBO_SKILL_DIR/x"`, `"skill": "notes"`), sh("b", `cat "$NEBO_DATA_DIR/n"`, `"skill": "notes"`)), output: "kept"},
	}
	workflows := map[string]string{}
	for name, c := range cases {
		workflows[name] = c.graph
	}
	shared := open(t, trusted+"  ledger.bill.search: blocked\n", workflows, schematest.Files{
		"workflows/greet/workflow.json": `{"inputs": {"name": {"required": true}, "word": {"default": "Hello"}}, ` + steps(sh("a", `printf '%s %s' {{inputs.word}} {{inputs.name}}`)) + `}`,
		"skills/notes/SKILL.md":         "---\nname: notes\ndescription: Keeps notes.\n---\nKeep notes.\n",
		"skills/notes/keep.sh":          `printf kept | tee "$NEBO_DATA_DIR/n"`,
	})
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			o := *shared.Office
			o.T = t
			if c.state == "" {
				c.state = "succeeded"
			}
			r := o.Reaches(o.Launch(name, strings.Fields(strings.ReplaceAll(c.inputs, " ", ""))...), c.state, c.reason)
			if equal(t, r.Output, c.output); c.steps != "" {
				equal(t, states(r), c.steps)
			}
		})
	}
}

func TestAFailureCanTellTheOwner(t *testing.T) {
	t.Parallel()
	o := open(t, trusted, map[string]string{"w": steps(onError(sh("a", "echo oops >&2; exit 1"), `"fallback": "notify_owner"`))})
	o.Reaches(o.Launch("w"), "failed")
	notice := o.Items(1)[0]
	contains(t, notice.Kind+notice.Summary+notice.Reason, "notice", "the workflow w failed", "oops")
}

func TestALargeOutputIsStoredOnceUntilItsLastRunIsDropped(t *testing.T) {
	t.Parallel()
	o := open(t, trusted, map[string]string{
		"make": `"emit": "made", ` + steps(sh("a", "head -c 1000000 /dev/zero | tr '\\0' x"), sh("b", "cat", `"stdin": "nodes.a"`)),
		"use":  on("made") + steps(mail("ask", "x"), sh("c", "wc -c", `"stdin": "inputs._event_payload"`)),
	})
	release := o.hold()
	maker := o.Reaches(o.Launch("make"), "succeeded")
	equal(t, maker.OutputSize, 1000000)
	equal(t, o.Count(`SELECT sum(length(content)) FROM blobs`), 1000000)

	o.dropEnded()
	if runs := o.runs(""); len(runs) != 1 || runs[0].Workflow != "use" {
		t.Fatalf("only the run that hasn't ended should be kept: %+v", runs)
	}
	release()
	equal(t, strings.TrimSpace(o.Reaches(o.heard("use"), "succeeded").Output), "1000000")
	o.dropEnded()
	for _, table := range []string{"runs", "steps", "blobs", "blob_uses"} {
		equal(t, o.Count(`SELECT count(*) FROM `+table), 0, table)
	}
	equal(t, o.Count(`SELECT count(*) FROM journal`), 8, "the journal outlives runs")
}

func TestOutputsThatAddUpToTooMuchFailTheRun(t *testing.T) {
	t.Parallel()
	const nineMiB = "head -c 9437184 /dev/zero | tr '\\0' x"
	o := open(t, trusted, map[string]string{"w": steps(sh("a", nineMiB), sh("b", nineMiB)) + edges("START a", "START b")})
	o.Reaches(o.Launch("w"), "failed", "larger than 16 MiB")
}

func TestABranchGoesOnWhileItsSiblingsCallRuns(t *testing.T) {
	t.Parallel()
	slow := newSite(t)
	o := open(t, asking, map[string]string{
		"w": steps(slow.get("slow", "slow"), wait("w", "1s"), mail("m", "sent")) + edges("START slow", "START w", "w m"),
	})
	id := o.Launch("w")
	o.Reply(o.Items(1)[0], "approved", "")
	o.called(1)
	equal(t, o.Get(id).State, "running")
	slow.open()
	equal(t, o.Reaches(id, "succeeded").Output, `{"m":"sent","slow":"slow"}`)
}

func TestRowsAskTogetherAndEachAnswerFreesItsOwn(t *testing.T) {
	t.Parallel()
	o := open(t, asking, map[string]string{"w": steps(mail("m", "n{{item}}", `"rows": "inputs.items"`))})
	id := o.Launch("w", numbers(3))
	o.Reaches(id, "waiting", "(and 2 more)")
	items := o.Items(3)
	for i, which := range []int{2, 0, 1} {
		o.Reply(items[which], "approved", "")
		o.called(i + 1)
	}
	equal(t, o.Reaches(id, "succeeded").Output, `["n0","n1","n2"]`)
	equal(t, o.File("calls"), "send --text=n2\nsend --text=n0\nsend --text=n1\n")
}

func TestEachLoopItemIsItsOwnAfterAResume(t *testing.T) {
	t.Parallel()
	o := open(t, asking, map[string]string{
		"w": steps(loop("each", "inputs.items", `"concurrency": 2`), sh("note", "echo {{item}} | tee -a notes"), mail("m", "n{{item}}")) +
			edges("START each", "each note Each item", "note m", "each END Done"),
	})
	id := o.Launch("w", numbers(4))
	// One item stays open while the others pass it, over a restart.
	for i := range 3 {
		o.Reaches(id, "waiting")
		if i == 1 {
			o.Crash()
			o.Boot()
		}
		o.Reply(o.Items(2)[1], "approved", "")
	}
	contains(t, o.Reaches(id, "waiting").Steps[0].Error, "3 of 4 done")
	o.Reply(o.Items(1)[0], "approved", "")
	output := o.Reaches(id, "succeeded").Output
	for i := range 4 {
		contains(t, output, fmt.Sprintf(`{"item":%d,"outputs":{"m":"n%[1]d","note":%[1]d}}`, i))
	}
	equal(t, len(strings.Fields(o.File("notes"))), 4)
	equal(t, strings.Count(o.File("calls"), "\n"), 4)
}
