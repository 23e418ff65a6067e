package main

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// leastGarbage is how much a controller may drop between collections, however little it keeps.
// The MCP SDK drops most of a megabyte for each call, so a small one would collect every few calls.
const leastGarbage = 32 << 20

// leastPercent is half of Go's own. Nearly all that a large controller keeps is its company, which is never garbage.
const leastPercent = 50

// paceCollector sets the collector's percentage after each collection, until ctx ends. An operator's GOGC stands.
func paceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" || ctx.Err() != nil {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(max(leastPercent, 100*leastGarbage/max(live[0].Value.Uint64(), 4<<20))))
	runtime.AddCleanup(new(*byte), paceCollector, ctx)
}
