package main

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// How much a process may drop between collections, however little it keeps. The MCP SDK drops
// most of a megabyte for each call, so a small controller would collect every few calls.
const (
	controllerGarbage = 32 << 20
	commandGarbage    = 8 << 20
)

// leastPercent is half of Go's own. Nearly all of a large heap is the company, which is never garbage.
const leastPercent = 50

// paceCollector sets the collector's percentage after each collection, until ctx ends. An operator's GOGC stands.
func paceCollector(ctx context.Context, leastGarbage uint64) {
	if os.Getenv("GOGC") != "" || ctx.Err() != nil {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(max(leastPercent, 100*leastGarbage/max(live[0].Value.Uint64(), 4<<20))))
	runtime.AddCleanup(new(*byte), func(ctx context.Context) { paceCollector(ctx, leastGarbage) }, ctx)
}
