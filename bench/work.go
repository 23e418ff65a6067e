package main

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

// beside takes turns between the two sides, so that a busy moment costs both, and prints their medians.
func (c *company) beside(work, peer string, rounds int, prepare func(round int), ours, theirs func()) {
	var times [2][]time.Duration
	for round := range rounds {
		prepare(round)
		for turn := range 2 {
			side, began := (turn+round)%2, time.Now()
			[]func(){ours, theirs}[side]()
			times[side] = append(times[side], time.Since(began))
		}
	}
	median := func(side int) time.Duration {
		return slices.Sorted(slices.Values(times[side]))[rounds/2].Round(100 * time.Microsecond)
	}
	fmt.Printf("| %s | %d | %s | %s | %s | %.2f |\n", work, c.size, median(0), peer, median(1), float64(median(0))/float64(median(1)))
}

// check gives cue vet the easier job: only the JSON and YAML files, with no cross-references.
func (c *company) check() {
	tools := filepath.Join(c.home, "tools")
	install := exec.Command("go", "install", "cuelang.org/go/cmd/cue@"+cueVersion)
	install.Env, install.Stderr = append(os.Environ(), "GOBIN="+tools), os.Stderr
	check(install.Run())

	var schemas []string
	for _, name := range []string{"company.cue", "package.cue", "workflow.cue"} {
		schemas = append(schemas, must(filepath.Abs(filepath.Join("..", "schema", name))))
	}
	var memory [2]int64
	peak := func(side int, ended *os.ProcessState) {
		memory[side] = max(memory[side], ended.SysUsage().(*syscall.Rusage).Maxrss)
	}
	c.beside("A cold `check`", "`cue vet`", 3, func(int) {}, func() { peak(0, c.expect(0, "0 warnings", "charter", "check")) }, func() {
		for definition, name := range map[string]string{"#Agent": "agent.json", "#Controls": "controls.yaml"} {
			// In batches, since cue keeps every file that it has read.
			for files := range slices.Chunk(must(filepath.Glob(filepath.Join(c.dir, "employees", "*", name))), 1000) {
				peak(1, c.run(slices.Concat([]string{filepath.Join(tools, "cue"), "vet", "-c", "-d", definition}, schemas, files)...))
			}
		}
	})
	fmt.Printf("| Its peak memory | %d | %d MB | `cue vet` | %d MB | %.2f |\n", c.size, memory[0]>>10, memory[1]>>10, float64(memory[0])/float64(memory[1]))
}

// plan grants a payment, which makes the plan work out who can reach whom.
func (c *company) plan() {
	c.replace("employees/"+slug(7)+"/controls.yaml", "operations:\n", "operations:\n  ledger.billpayment.create: {setting: always, max_cents: 500}\n")
	c.beside("`plan` of a one-file grant", "a cold `check`", 11, func(int) {},
		func() { c.expect(3, "set off by", "charter", "plan", "HEAD") }, func() { c.run("charter", "check") })
	c.run("git", "checkout", "-q", ".")
}

// push times git from its start until it returns, by when the commit is enforced.
func (c *company) push() {
	bare := filepath.Join(c.home, "plain.git")
	c.run("git", "clone", "-q", "--bare", ".", bare)
	url, stop := c.serve()
	defer stop()
	c.run("charter", "login", url)

	for i, work := range []struct {
		name, file, old, replacement string
		signed                       bool
	}{
		{"A one-file revocation, pushed and enforced", "controls.yaml", "create: approval", "create: blocked", false},
		{"A one-file signed grant, pushed and enforced", "controls.yaml", "create: approval", "create: always", true},
	} {
		const rounds = 21
		c.beside(work.name, "a plain push to a local bare repository", rounds, func(round int) {
			c.replace("employees/"+slug(i*rounds+round)+"/"+work.file, work.old, work.replacement)
			if c.run("git", "commit", "-qam", "Edit"); work.signed {
				c.run("charter", "sign", "--yes")
			}
		}, func() { c.expect(0, "Live:", "git", "push") }, func() { c.run("git", "push", bare, "main") })
	}
}

func (c *company) serve() (url string, stop func()) {
	server := c.command("charter", "serve", "--host", ".", "--state", filepath.Join(c.home, "state"), "--listen", "127.0.0.1:0")
	logs := must(server.StderrPipe())
	check(server.Start())
	stop = func() {
		check(server.Process.Signal(syscall.SIGTERM))
		check(server.Wait())
	}
	var seen strings.Builder
	for lines := bufio.NewScanner(logs); lines.Scan(); seen.WriteString(lines.Text() + "\n") {
		if match := regexp.MustCompile(`msg=serving url=(\S+)`).FindStringSubmatch(lines.Text()); match != nil {
			go io.Copy(io.Discard, logs) //nolint:errcheck // it ends with the server
			return match[1], stop
		}
	}
	log.Panicf("the controller didn't start:\n%s", &seen)
	return "", nil
}
