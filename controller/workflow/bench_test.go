package workflow_test

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"syscall"
	"testing"
	"time"

	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/run"
)

// work puts so many runs through a workflow, as fast as its line takes them.
func (o *office) work(workflow string, count int) {
	for left := count; left > 0; {
		if room := dispatch.MaxQueued - must(run.CountNotBegun(o.T.Context(), o.DB, "ada", workflow)); room >= 100 {
			o.fill(workflow, min(left, 100))
			left -= 100
		} else {
			time.Sleep(10 * time.Millisecond)
		}
	}
	o.Until("all have had their turn", func() bool { return o.turns() == 0 })
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// atRest measures the process with nothing to do. Without /proc, its RSS reads as zero.
func atRest() (heapMB, rssMB, cpuPercent float64) {
	debug.FreeOSMemory()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	var size, resident int
	statm, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(statm), &size, &resident)
	const window = 10 * time.Second
	before := cpuTime()
	time.Sleep(window)
	return float64(stats.HeapAlloc) / 1e6, float64(resident*os.Getpagesize()) / 1e6, 100 * float64(cpuTime()-before) / float64(window)
}

// Run it with -benchtime 100000x.
func BenchmarkWaitingRuns(b *testing.B) {
	if b.N == 1 {
		return // the testing package's trial run
	}
	o := open(b, trusted, map[string]string{"w": `"concurrency": 16, ` + steps(wait("w", "3d"))})
	heap, rss, cpu := atRest()
	b.ResetTimer()
	o.work("w", b.N)
	b.StopTimer()
	equal(b, o.Count(`SELECT count(*) FROM runs WHERE state = 'waiting'`), b.N)
	o.Until("the queue has dropped its finished jobs", func() bool { return o.Count(`SELECT count(*) FROM river_job`) == 0 })
	heapAfter, rssAfter, cpuAfter := atRest()
	b.ReportMetric(heapAfter-heap, "heap-MB-added")
	b.ReportMetric(rssAfter-rss, "RSS-MB-added")
	b.ReportMetric(cpu, "idle-CPU-%-before")
	b.ReportMetric(cpuAfter, "idle-CPU-%-after")
}

func BenchmarkThreeStepRuns(b *testing.B) {
	s := newSite(b)
	s.open()
	for name, step := range map[string]func(id string) string{
		"conditions": func(id string) string { return when(id, "1 == 1") },
		"requests":   func(id string) string { return s.get(id, "a") },
		"commands":   func(id string) string { return sh(id, "echo a") },
	} {
		b.Run(name, func(b *testing.B) {
			o := open(b, trusted, map[string]string{"w": `"concurrency": 16, ` + steps(step("a"), step("b"), step("c"))})
			b.ResetTimer()
			before := cpuTime()
			o.work("w", b.N)
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "runs/s")
			b.ReportMetric(float64((cpuTime()-before).Microseconds())/float64(b.N), "CPU-µs/run")
			equal(b, o.Count(`SELECT count(*) FROM runs WHERE state = 'succeeded'`), b.N)
		})
	}
}

func BenchmarkLoop(b *testing.B) {
	for _, items := range []int{1000, 10000} {
		for name, body := range map[string]string{"conditions": when("body", "item > inputs.least"), "waits": wait("body", "0.002")} {
			b.Run(fmt.Sprint(name, "/", items), func(b *testing.B) {
				o := open(b, trusted, map[string]string{
					"w": steps(loop("each", "inputs.items", `"maxIterations": 10000`), body) + edges("START each", "each body Each item", "each END Done"),
				})
				for b.Loop() {
					id := o.Launch("w", numbers(items), `{"least": 5}`)
					o.Until("it has ended", func() bool { return must(run.Get(b.Context(), o.DB, id)).State.Ended() })
				}
				equal(b, o.runs("w")[0].State, "succeeded")
			})
		}
	}
}
