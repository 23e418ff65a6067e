// Command bench measures Charter beside its peers, on the same work in the same
// run, and a large company beside a small one. It drives the real programs, as a
// user would, and prints Markdown tables.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const cueVersion = "v0.17.1"

func main() {
	bin := flag.String("bin", "../bin", "the folder with the built programs")
	sizes := flag.String("employees", "1000,10000", "the sizes of company to measure")
	only := flag.String("only", "check,plan,rebuild,push,decide,idle,runs,latency,mcp,wide", "the work to measure")
	flag.Parse()
	log.SetFlags(0)

	scratch := must(os.MkdirTemp("", "charter-bench-"))
	defer os.RemoveAll(scratch)
	fmt.Printf("%d cores, %s/%s, %s\n\n", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, runtime.Version())
	check(os.Chmod(scratch, 0o711)) // PostgreSQL runs as another user if this is root
	wanted := strings.Split(*only, ",")
	for _, name := range wanted {
		if bySize[name] == nil && once[name] == nil && name != "wide" {
			log.Panicf("there is no work named %q", name)
		}
	}
	if *only != "wide" {
		fmt.Println("| Work | Employees | Charter | Beside | Its time | Charter's share |\n|---|--:|--:|---|--:|--:|")
	}
	for size := range strings.SplitSeq(*sizes, ",") {
		c := sync.OnceValue(func() *company {
			return newCompany(filepath.Join(scratch, size), must(filepath.Abs(*bin)), must(strconv.Atoi(size)))
		})
		for _, name := range wanted {
			if measure := bySize[name]; measure != nil {
				measure(c())
			}
		}
	}
	for _, name := range wanted {
		if measure := once[name]; measure != nil {
			measure(newCompany(filepath.Join(scratch, name), must(filepath.Abs(*bin)), 1))
		}
	}
	if slices.Contains(wanted, "wide") {
		wide(scratch, must(filepath.Abs(*bin)))
	}
}

// The work that is measured at each size of company, and the work that doesn't depend on it.
var (
	bySize = map[string]func(*company){
		"check": (*company).check, "plan": (*company).plan, "rebuild": (*company).rebuild, "push": (*company).push, "decide": (*company).decide, "idle": (*company).idle,
	}
	once = map[string]func(*company){"runs": (*company).runs, "latency": (*company).latency, "mcp": (*company).mcp}
)

// beside takes turns between the two sides, so that a busy moment costs both, and prints their medians.
func (c *company) beside(work, peer string, rounds int, prepare func(round int), ours, theirs func()) {
	c.besideEach(work, peer, rounds, prepare, timed(1, ours), timed(1, theirs))
}

// besideEach is for sides that say themselves how long one piece of the work took.
func (c *company) besideEach(work, peer string, rounds int, prepare func(round int), sides ...func() time.Duration) {
	var times [2][]time.Duration
	for round := range rounds {
		prepare(round)
		for turn := range 2 {
			side := (turn + round) % 2
			times[side] = append(times[side], sides[side]())
		}
	}
	median := func(side int) time.Duration { return slices.Sorted(slices.Values(times[side]))[rounds/2] }
	fmt.Printf("| %s | %d | %s | %s | %s | %.3g |\n", work, c.size, short(median(0)), peer, short(median(1)), float64(median(0))/float64(median(1)))
}

// timed gives the time of one of the pieces that do gets through.
func timed(pieces int, do func()) func() time.Duration {
	return func() time.Duration {
		began := time.Now()
		do()
		return time.Since(began) / time.Duration(pieces)
	}
}

// short keeps three digits.
func short(d time.Duration) time.Duration {
	unit := time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit)
}

func unprepared(int) {}

// must panics, so that the deferred cleaning up still runs.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}
