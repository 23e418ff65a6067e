package policy

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"
)

// Caps on evaluating the policy. Time is the processor's, so that a busy
// machine doesn't turn a valid commit into an invalid one.
const (
	maxMemory      = 512 << 20
	maxTime        = 5 * time.Second
	maxTimePerView = 50 * time.Millisecond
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
	go enforceCaps(maxTime + time.Duration(len(req.Views))*maxTimePerView)
	if err := json.NewEncoder(os.Stdout).Encode(evaluate(req)); err != nil {
		giveUp("%v", err)
	}
	os.Exit(0)
}

func enforceCaps(allowed time.Duration) {
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for range time.Tick(5 * time.Millisecond) {
		if metrics.Read(heap); heap[0].Value.Uint64() > maxMemory {
			giveUp("it takes more than %d MiB of memory, which is the limit", maxMemory>>20)
		}
		var usage syscall.Rusage
		if syscall.Getrusage(syscall.RUSAGE_SELF, &usage) == nil && time.Duration(usage.Utime.Nano()) > allowed {
			giveUp("it takes more than %s of processor time, which is the limit", allowed.Round(time.Second))
		}
	}
}

func giveUp(format string, args ...any) {
	fmt.Fprintf(os.Stderr, format+"\n", args...)
	os.Exit(1)
}
