package main

import (
	"bufio"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

//go:embed wide.txt
var script string

const (
	wideRounds = 3
	wideScale  = 100
)

// call is one line of the script, whose first lines say what the marks mean.
type call struct {
	marks, text string
	want        *regexp.Regexp
}

func (c call) is(mark string) bool { return strings.Contains(c.marks, mark) }

func parseScript() (calls []call) {
	form := regexp.MustCompile(`^([-1&x]*) *(.+?) => (.+)$`)
	for line := range strings.SplitSeq(script, "\n") {
		if parts := form.FindStringSubmatch(line); parts != nil {
			calls = append(calls, call{parts[1], parts[2], regexp.MustCompile(parts[3])})
		} else if line != "" && line[0] != '#' {
			log.Panicf("wide.txt doesn't say what this should give: %s", line)
		}
	}
	return calls
}

// wide plays the script on a small company and on one with wideScale times as much of everything.
// So a ratio near 1 is flat, one near wideScale is in step with the company, and more is worse than that.
func wide(scratch, bin string) {
	peers := newPeers()
	defer peers.Close()
	calls := parseScript()
	var sides [2]*player
	for side, scale := range []int{1, wideScale} {
		c, state := newSprawl(filepath.Join(scratch, fmt.Sprint("wide-", scale)), bin, scale, peers.URL)
		if side == 0 {
			c.checkCoverage(calls)
		}
		s := c.serve("--host", ".", "--state", state)
		defer s.stop()
		sides[side] = &player{c, s.url, map[string]string{
			"url": s.url, "token": s.token, "last": slug(10*scale - 1), "day": time.Now().AddDate(0, 0, -150).Format(time.DateOnly),
		}}
	}
	times := map[string][2]time.Duration{}
	for round := range wideRounds {
		for _, c := range calls {
			if c.is("x") || c.is("1") && round > 0 {
				continue
			}
			best := times[c.text]
			for side, p := range sides {
				took := p.play(c, round)
				best[side] = min(cmp.Or(best[side], took), took)
			}
			if !c.is("-") {
				times[c.text] = best
			}
		}
	}
	ratio := func(text string) float64 { return float64(times[text][1]) / float64(times[text][0]) }
	fmt.Println("\n| Call | Small | Large | Ratio |\n|---|--:|--:|--:|")
	for _, text := range slices.SortedFunc(maps.Keys(times), func(a, b string) int { return cmp.Compare(ratio(b), ratio(a)) }) {
		fmt.Printf("| `%.90s` | %s | %s | %.1f |\n", strings.ReplaceAll(text, "|", `\|`), short(times[text][0]), short(times[text][1]), ratio(text))
	}
	for _, c := range calls {
		if c.is("x") {
			fmt.Printf("| `%s` is left out: %s | | | |\n", c.text, c.want)
		}
	}
}

// player makes calls on one company, and keeps the values that their answers name.
type player struct {
	*company
	url    string
	values map[string]string
}

var (
	placeholder = regexp.MustCompile(`<[a-z]+>`)
	rpcFailure  = regexp.MustCompile(`"isError":true|"error":\{`)
)

// play returns how long a call took, if it had the answer that is wanted.
func (p *player) play(c call, round int) time.Duration {
	p.values["n"] = fmt.Sprint(round + 1)
	text := placeholder.ReplaceAllStringFunc(c.text, func(name string) string { return p.values[strings.Trim(name, "<>")] })
	verb, rest, _ := strings.Cut(text, " ")
	target, body, _ := strings.Cut(rest, " ")
	var answer []byte
	var err error
	began := time.Now()
	switch {
	case verb == "GET" || verb == "POST":
		answer, err = p.request(verb, target, body, p.values["token"])
	case verb == "MCP":
		answer, err = p.request("POST", "/mcp", rpc(target, body), p.values["seat"])
		if failed := rpcFailure.Find(answer); failed != nil && !c.want.Match(failed) {
			err = errors.New("the call failed")
		}
	case c.is("&"):
		var stop func()
		answer, stop = p.start(text, c.want)
		defer stop()
	default:
		cmd := p.command("sh", "-c", `PATH="$0:$PATH"; `+text, p.bin)
		if answer, err = cmd.CombinedOutput(); cmd.ProcessState.ExitCode() == 3 { // it needs a sign-off
			err = nil
		}
	}
	took := time.Since(began)
	found := c.want.FindSubmatch(answer)
	if err != nil || found == nil {
		log.Panicf("in %s, %s should give %s: %v\n%.3000s", p.dir, text, c.want, err, answer)
	}
	for i, name := range c.want.SubexpNames() {
		p.values[name] = string(found[i])
	}
	return took
}

// rpc takes the name of a method, or else of a tool.
func rpc(name, params string) string {
	if !strings.Contains(name, "/") && name != "initialize" && name != "ping" {
		name, params = "tools/call", fmt.Sprintf(`{"name": %q, "arguments": %s}`, name, cmp.Or(params, "{}"))
	}
	return fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": %q, "params": %s}`, name, cmp.Or(params, "{}"))
}

// request follows no redirect. A form's answer is where it leads, and the note in its cookie.
func (p *player) request(method, path, body, token string) ([]byte, error) {
	request := must(http.NewRequest(method, p.url+path, strings.NewReader(body)))
	request.Header = http.Header{"Accept": {"application/json, text/event-stream"}, "Content-Type": {"application/x-www-form-urlencoded"}}
	if strings.HasPrefix(body, "{") {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := bearer(token).RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer := append(must(io.ReadAll(response.Body)), response.Header.Get("Location")+" "+response.Header.Get("Set-Cookie")...)
	if response.StatusCode >= http.StatusBadRequest {
		return answer, fmt.Errorf("the status is %s", response.Status)
	}
	return answer, nil
}

// start returns once a server has printed what is wanted, or has ended.
func (p *player) start(text string, want *regexp.Regexp) (printed []byte, stop func()) {
	cmd := p.command(strings.Fields(text)...)
	lines := bufio.NewScanner(must(cmd.StderrPipe()))
	check(cmd.Start())
	for !want.Match(printed) && lines.Scan() {
		printed = append(append(printed, lines.Bytes()...), '\n')
	}
	return printed, func() { terminate(cmd, syscall.SIGTERM) }
}

// checkCoverage fails if the program has a command, or its source a route, that the script doesn't time or leave out.
func (c *company) checkCoverage(calls []call) {
	calls = slices.DeleteFunc(slices.Clone(calls), func(c call) bool { return c.is("-") })
	missed := slices.DeleteFunc(c.commandsUnder("charter"), func(command string) bool {
		return slices.ContainsFunc(calls, func(c call) bool { return strings.Contains(c.text+" ", command+" ") })
	})
	mux := http.NewServeMux()
	for _, file := range slices.Concat(must(filepath.Glob("../controller/api/*.go")), must(filepath.Glob("../controller/console/*.go")), []string{"../controller/server.go"}) {
		for _, route := range regexp.MustCompile(`"((?:GET|POST|PUT|PATCH|DELETE) /\S*)"`).FindAllSubmatch(must(os.ReadFile(file)), -1) {
			if pattern := string(route[1]); !strings.HasSuffix(file, "_test.go") {
				mux.Handle(pattern, http.NotFoundHandler())
				missed = append(missed, pattern)
			}
		}
	}
	for _, c := range calls {
		if words := strings.Fields(c.text); words[0] == "GET" || words[0] == "POST" {
			_, pattern := mux.Handler(httptest.NewRequest(words[0], words[1], nil))
			missed = slices.DeleteFunc(missed, func(route string) bool { return route == pattern })
		}
	}
	if len(missed) > 0 {
		log.Panicf("wide.txt neither times nor leaves out: %s", strings.Join(missed, ", "))
	}
}

func (c *company) commandsUnder(command string) []string {
	all := []string{command}
	_, listed, _ := strings.Cut(c.output(append(strings.Fields(command), "--help")...), "[command]\n")
	for _, name := range regexp.MustCompile(`(?m)^  ([a-z-]+) `).FindAllStringSubmatch(strings.Split(listed, "\nFlags:")[0], -1) {
		all = append(all, c.commandsUnder(command+" "+name[1])...)
	}
	return all
}
