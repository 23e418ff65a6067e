package workflow_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/officetest"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/schematest"
)

var dana, contains = officetest.Dana, officetest.Contains

// The plugin notes each call in its employee's workspace, and then stands still
// for as long as there is a file named hold.
var plugin = schematest.Files{
	"plugins/desk/plugin.json": `{"slug": "desk", "name": "Desk", "version": "1.0.0", "interfaceBindings": {
		"mail.message.send": "send --text={text}",
		"ledger.bill.create": "bill --text={text} {clientKey?:--key}",
		"ledger.bill.search": "search --text={text}",
		"ledger.account.list": "words --text={text} {memo?:--memo}"}}`,
	"plugins/desk/desk": `#!/bin/sh
[ "$1" = words ] && exec printf '%s\0' "$@"
echo "$*" >> calls
while [ -e hold ]; do sleep 0.02; done
[ "$2" = --text=bad ] && { echo "no such thing" >&2; exit 1; }
printf '%s' "${2#--text=}"
`,
}

const trusted = `abilities: [web]
operations:
  mail.message.send: always
  ledger.bill.create: always
  web.http.get: {setting: always, hosts: ["127.0.0.1"]}
  web.http.send: {setting: always, hosts: ["127.0.0.1"]}
`

// asking is trusted, except that mail needs approval.
var asking = strings.Replace(trusted, "mail.message.send: always", "mail.message.send: approval", 1)

// employee gives the files of one who has the plugin, and the workflows by name.
func employee(slug, controls string, workflows map[string]string) schematest.Files {
	var bindings []string
	for name, fields := range workflows {
		if !strings.Contains(fields, `"trigger"`) {
			fields = `"trigger": {"type": "manual"}, ` + fields
		}
		bindings = append(bindings, fmt.Sprintf("%q: {%s}", name, fields))
	}
	return schematest.Files{
		"employees/" + slug + "/AGENT.md":      "You are " + slug + ".\n",
		"employees/" + slug + "/controls.yaml": controls,
		"employees/" + slug + "/agent.json":    `{"requires": {"plugins": ["desk"]}, "workflows": {` + strings.Join(bindings, ",\n") + `}}`,
	}
}

func steps(nodes ...string) string { return `"activities": [` + strings.Join(nodes, ", ") + `]` }

// edges takes each as "from to", with a label or "emit=NAME" after it.
func edges(all ...string) string {
	for i, edge := range all {
		words := strings.SplitN(strings.NewReplacer("START", schema.NodeTrigger, "END", schema.NodeEmit).Replace(edge), " ", 3)
		all[i] = fmt.Sprintf(`{"from": %q, "to": %q`, words[0], words[1])
		if name, emits := strings.CutPrefix(words[len(words)-1], "emit="); emits {
			all[i] += fmt.Sprintf(`, "emit": %q`, name)
		} else if len(words) == 3 {
			all[i] += fmt.Sprintf(`, "label": %q`, words[2])
		}
		all[i] += "}"
	}
	return `, "connections": [` + strings.Join(all, ", ") + `]`
}

func node(id, kind, params string, more ...string) string {
	return fmt.Sprintf(`{"id": %q, "type": %q, "params": {%s}}`, id, kind, strings.Join(append([]string{params}, more...), ", "))
}

func sh(id, command string, more ...string) string {
	return node(id, "command", fmt.Sprintf(`"command": %q`, command), more...)
}

func op(id, operation, text string, more ...string) string {
	return node(id, "operation", fmt.Sprintf(`"operation": %q, "input": {"text": %q}`, operation, text), more...)
}

func mail(id, text string, more ...string) string { return op(id, "mail.message.send", text, more...) }

func when(id, expression string) string {
	return node(id, "condition", fmt.Sprintf(`"expression": %q`, expression))
}

func wait(id, duration string) string {
	return node(id, "wait", fmt.Sprintf(`"duration": %q`, duration))
}

func loop(id, source string, more ...string) string {
	return node(id, "loop", fmt.Sprintf(`"source": %q`, source), more...)
}

func onError(node, fields string) string { return `{"on_error": {` + fields + `}, ` + node[1:] }

func on(event string) string {
	return fmt.Sprintf(`"trigger": {"type": "event", "sources": [%q]}, `, event)
}

type office struct{ *officetest.Office }

// open starts a controller with the employee ada, who has the given controls and workflows.
func open(t testing.TB, controls string, workflows map[string]string, more ...schematest.Files) *office {
	o := &office{officetest.New(t, append(more, plugin, employee("ada", controls, workflows))...)}
	o.Boot()
	return o
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// change makes new controls and workflows live for ada.
func (o *office) change(controls string, workflows map[string]string) {
	before := o.Head().Live
	o.Edit(employee("ada", controls, workflows))
	o.Until("the change is live", func() bool { return o.Head().Live != before })
}

func (o *office) runs(workflow string) []client.Run {
	return must(o.List(o.T.Context(), client.RunFilter{Workflow: workflow, Limit: 1000}))
}

// heard waits until a workflow has been set off, and returns its newest run.
func (o *office) heard(workflow string) string {
	o.T.Helper()
	o.Until(workflow+" has a run", func() bool { return len(o.runs(workflow)) > 0 })
	return o.runs(workflow)[0].ID
}

// hold makes ada's plugin calls stand still until release.
func (o *office) hold() (release func()) {
	o.Write(o.Path("hold"), "")
	return func() { o.Check(os.Remove(o.Path("hold"))) }
}

func (o *office) called(count int) {
	o.T.Helper()
	o.Until(fmt.Sprint("the plugin has had ", count, " calls"), func() bool { return strings.Count(o.File("calls"), "\n") >= count })
}

// states gives each step as key=state, in order.
func states(r client.Run) string {
	var all []string
	for _, step := range r.Steps {
		all = append(all, step.Key+"="+step.State)
	}
	return strings.Join(all, " ")
}

func equal[T comparable](t testing.TB, got, want T, notes ...any) {
	if t.Helper(); got != want {
		t.Fatalf("got %.500v\nwant %.500v\n%v", fmt.Sprint(got), fmt.Sprint(want), notes)
	}
}

// site is a web server that notes each request, and answers none until it is opened.
type site struct {
	URL  string
	open func()

	mu   sync.Mutex
	seen []string
}

func newSite(t testing.TB) *site {
	opened := make(chan struct{})
	s := &site{open: sync.OnceFunc(func() { close(opened) })}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.seen = append(s.seen, r.URL.Path[1:])
		s.mu.Unlock()
		select {
		case <-opened:
			_, _ = io.WriteString(w, r.URL.Path[1:])
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

func (s *site) requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append([]string{}, s.seen...)
}

func (s *site) get(id, path string) string {
	return node(id, "http", fmt.Sprintf(`"url": %q`, s.URL+"/"+path))
}
