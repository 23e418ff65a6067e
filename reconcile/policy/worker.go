package policy

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"syscall"
	"time"
)

// Caps on evaluating the policy. Time is the processor's, so that a busy
// machine doesn't turn a valid commit into an invalid one.
const (
	maxMemory      = 512 << 20
	maxTime        = 2 * time.Second
	maxTimePerView = 100 * time.Millisecond // earned by finishing one, so that a runaway ends early
)

// workerName is the name under which a program runs itself to be the child.
const workerName = "charter-policy"

// Any program that can call Check can thus be its child, with nothing to remember in main.
func init() {
	if len(os.Args) != 1 || os.Args[0] != workerName {
		return
	}
	var req request
	if err := json.NewDecoder(os.Stdin).Decode(&req); err != nil {
		giveUp("%v", err)
	}
	debug.SetMemoryLimit(maxMemory / 2)
	debug.SetMaxStack(maxMemory / 4)
	var done atomic.Int64
	go enforceCaps(processorTime(), &done)
	if err := json.NewEncoder(os.Stdout).Encode(evaluate(req, func() { done.Add(1) })); err != nil {
		giveUp("%v", err)
	}
	os.Exit(0)
}

func enforceCaps(start time.Duration, views *atomic.Int64) {
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for range time.Tick(5 * time.Millisecond) {
		if metrics.Read(heap); heap[0].Value.Uint64() > maxMemory {
			giveUp("it takes more than %d MiB of memory, which is the limit", maxMemory>>20)
		}
		if processorTime()-start > maxTime+time.Duration(views.Load())*maxTimePerView {
			giveUp("it takes more than %s of processor time and %s for each employee, which is the limit", maxTime, maxTimePerView)
		}
	}
}

func processorTime() time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		giveUp("%v", err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func giveUp(format string, args ...any) {
	fmt.Fprintf(os.Stderr, format+"\n", args...)
	os.Exit(1)
}
