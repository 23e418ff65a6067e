package trigger_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/trigger"
	"github.com/charter-controller/charter/controller/trigger/triggertest"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/schematest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestApply(t *testing.T) {
	w := triggertest.New(t, schematest.Files{})
	m := w.Manager()
	daily := triggertest.Ada(`{"type": "heartbeat", "interval": "1d"}`)
	for _, c := range []struct {
		files schematest.Files
		want  string // started, restarted, stopped
	}{
		{daily, "{[ada/job] [] []}"},
		{daily.With(schematest.Files{"employees/ada/AGENT.md": "Be brief."}), "{[] [] []}"},
		{daily.With(schematest.Files{"employees/ada/controls.yaml": "inputs: {timezone: Asia/Tokyo}"}), "{[] [ada/job] []}"},
		{daily.With(schematest.Files{"employees/ada/controls.yaml": "enabled: false"}), "{[] [] [ada/job]}"},
		{triggertest.Ada(`{"type": "manual"}`), "{[] [] []}"},
		{triggertest.Ada(`{"type": "webhook"}`), "{[ada/job] [] []}"},
		{triggertest.Ada(`{"type": "folder", "path": "in"}`), "{[] [ada/job] []}"},
		{schematest.Files{}, "{[] [] [ada/job]}"},
	} {
		if got := fmt.Sprint(m.Apply(w.Push(c.files))); got != c.want {
			t.Errorf("%v gave %s, want %s", c.files, got, c.want)
		}
	}
	m.Apply(w.Push(triggertest.Ada(`{"type": "watch", "plugin": "mail", "event": "new"}`)))
	w.Until("a watch with no plugin is unhealthy", func() bool { return m.Counts()[schema.TriggerWatch].Unhealthy == 1 })
	m.Apply(w.Push(triggertest.Ada(`{"type": "schedule", "cron": "* * * * * *"}`)))
	w.Until("a new schedule fires", func() bool { return len(w.Payloads("ada")) == 1 })
	for kind, count := range m.Counts() {
		if kind != schema.TriggerSchedule && count != (trigger.Count{}) || kind == schema.TriggerSchedule && count.Running != 1 {
			t.Errorf("with one schedule left, the count of %s is %+v", kind, count)
		}
	}
	if m.Repairs() != 0 {
		t.Error("removing an unhealthy watch counts as repairing it")
	}
}

func TestAFolderThatWorksAgainIsARepair(t *testing.T) {
	w := triggertest.New(t, triggertest.Ada(`{"type": "folder", "path": "in"}`))
	w.Degraded.Store(true)
	m := w.Manager()
	w.Until("the folder is unhealthy", func() bool { return m.Counts()[schema.TriggerFolder].Unhealthy == 1 })
	w.Degraded.Store(false)
	w.Until("the folder is repaired", func() bool { return m.Repairs() == 1 })
	if count := m.Counts()[schema.TriggerFolder]; count != (trigger.Count{Running: 1}) {
		t.Errorf("after the repair: %+v", count)
	}
}

func TestSaveStoresNewClocks(t *testing.T) {
	w := triggertest.New(t, schematest.Files{})
	m := w.Manager()
	for i := range 20 {
		trigger := []string{`{"type": "manual"}`, `{"type": "heartbeat", "interval": "1d"}`}[i%2]
		m.Apply(w.Push(triggertest.Ada(trigger)))
		w.Must(m.Save())
		marks, err := store.All(t.Context(), w.DB, store.Column[string], `SELECT workflow FROM clock_marks`)
		if err != nil || len(marks) != i%2 {
			t.Fatalf("%s left the marks %q, %v", trigger, marks, err)
		}
	}
}

func TestFolderWithNotices(t *testing.T) {
	w := triggertest.New(t, triggertest.Ada(`{"type": "folder", "path": "in", "debounce_secs": 0}`))
	w.Manager()
	dir := filepath.Join(w.Layout.Common("ada"), "in")
	for i := range 3 {
		w.Until("the folder is made", func() bool { _, err := os.Stat(dir); return err == nil })
		w.Must(os.WriteFile(filepath.Join(dir, fmt.Sprint(i)), nil, 0o600))
		w.Until("the file fires", func() bool { return len(w.Payloads("ada")) == i+1 })
		w.Must(os.RemoveAll(dir))
	}
}

// crowd is 10,000 employees with a schedule, a heartbeat and one more trigger:
// 4,000 hooks, 4,000 listeners, 1,000 folders and 1,000 watches that lack their plugin.
func crowd() schematest.Files {
	const hook, event = `"webhook"`, `"event", "sources": ["x"]`
	third := []string{hook, hook, hook, hook, event, event, event, event, `"folder", "path": "in"`, `"watch", "plugin": "mail", "event": "new"`}
	files := schematest.Files{}
	for i := range 10_000 {
		files[fmt.Sprintf("employees/e%d/agent.json", i)] = fmt.Sprintf(`{"workflows": {"a": {"trigger": {"type": "schedule", "cron": "0 9 29 2 *"}, %[1]s},
			"b": {"trigger": {"type": "heartbeat", "interval": "1d"}, %[1]s}, "c": {"trigger": {"type": %s}, %[1]s}}}`, triggertest.Steps, third[i%len(third)])
	}
	return files
}

func BenchmarkApply(b *testing.B) {
	files := crowd()
	w := triggertest.New(b, files)
	m := w.Manager()
	files["employees/e7/controls.yaml"] = "inputs: {timezone: Asia/Tokyo}"
	versions := []reconcile.Version{w.Current().Live, w.Push(files)}
	for i := 1; b.Loop(); i++ {
		if changes := m.Apply(versions[i%2]); len(changes.Restarted) != 2 {
			b.Fatalf("changes: %+v", changes)
		}
	}
}

// One round is 30 seconds, in which every folder is scanned.
func BenchmarkIdle(b *testing.B) {
	w := triggertest.New(b, crowd())
	before := memory()
	w.Manager()
	time.Sleep(10 * time.Second) // starting is not idling
	added, spent := memory()-before, cpuTime(w)
	for b.Loop() {
		time.Sleep(30 * time.Second)
	}
	b.ReportMetric(100*float64(cpuTime(w)-spent)/float64(b.Elapsed()), "%core")
	b.ReportMetric(added/1e6, "MB")
}

func memory() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc + stats.StackInuse)
}

func cpuTime(w *triggertest.World) time.Duration {
	var usage syscall.Rusage
	w.Must(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
