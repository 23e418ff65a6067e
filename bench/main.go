// Command bench measures Charter beside its peers, on the same work in the same
// run. It drives the real programs, as a user would, and prints a Markdown table.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
)

const cueVersion = "v0.17.1"

func main() {
	bin := flag.String("bin", "../bin", "the folder with the built programs")
	sizes := flag.String("employees", "1000,10000", "the sizes of company to measure")
	only := flag.String("only", "check,plan,push", "the work to measure")
	flag.Parse()
	log.SetFlags(0)

	scratch := must(os.MkdirTemp("", "charter-bench-"))
	defer os.RemoveAll(scratch)
	fmt.Printf("%d cores, %s/%s, %s\n\n", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, runtime.Version())
	fmt.Println("| Work | Employees | Charter | Beside | Its time | Charter's share |\n|---|--:|--:|---|--:|--:|")
	for size := range strings.SplitSeq(*sizes, ",") {
		c := newCompany(filepath.Join(scratch, size), must(filepath.Abs(*bin)), must(strconv.Atoi(size)))
		for name := range strings.SplitSeq(*only, ",") {
			measure, ok := map[string]func(){"check": c.check, "plan": c.plan, "push": c.push}[name]
			if !ok {
				log.Panicf("there is no work named %q", name)
			}
			measure()
		}
	}
}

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
