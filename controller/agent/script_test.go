package agent_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charter-controller/charter/controller/model"
	"github.com/charter-controller/charter/controller/model/modeltest"
)

type (
	request = modeltest.Request
	reply   = modeltest.Reply
)

var say, use = modeltest.Say, modeltest.Use

// script is a model with a part for each #cue. It plays that of the last message to have one.
type script struct {
	mu    sync.Mutex
	parts map[string]part
	seen  map[string][]request
}

// part answers a request. The turn counts the model's replies since the cue.
type part func(r request, turn int) reply

func newScript() *script { return &script{parts: map[string]part{}, seen: map[string][]request{}} }

var cues = regexp.MustCompile(`#[a-z]\w*`)

func (s *script) answer(r request) reply {
	cue, turn := "", 0
	for _, m := range r.Messages {
		if found := cues.FindAllString(m.Text, -1); m.Role == model.Assistant {
			turn++
		} else if found != nil {
			cue, turn = found[len(found)-1], 0
		}
	}
	if strings.HasPrefix(r.System, "You keep the minutes") {
		cue = "minutes"
	}
	s.mu.Lock()
	play := s.parts[cue]
	s.seen[cue] = append(s.seen[cue], r)
	s.mu.Unlock()
	if play == nil {
		return echo(r)
	}
	return play(r, turn)
}

// echo says what the model was last told, so that a run's output shows it.
func echo(r request) reply {
	var texts []string
	for _, result := range r.Last().Results {
		texts = append(texts, result.Text)
	}
	return say(strings.ReplaceAll(strings.TrimSpace(strings.Join(append(texts, r.Last().Text), "\n")), "#", ""))
}

func (s *script) on(cue string, p part) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.parts[cue] = p
}

// play gives a reply for each turn, and then echoes.
func (s *script) play(cue string, replies ...reply) {
	s.on(cue, func(r request, turn int) reply {
		if turn < len(replies) {
			return replies[turn]
		}
		return echo(r)
	})
}

// try gives a reply for each request, and then the last again.
func (s *script) try(cue string, replies ...reply) {
	s.on(cue, func(request, int) reply { return replies[min(len(s.requests(cue)), len(replies))-1] })
}

// hold keeps a cue's replies back until release, or until the caller has gone.
func (s *script) hold(cue string, then reply) (release func()) {
	released := make(chan struct{})
	s.on(cue, func(r request, turn int) reply {
		select {
		case <-released:
		case <-r.Context.Done():
		}
		if turn > 0 {
			return echo(r)
		}
		return then
	})
	return func() { close(released) }
}

// slow answers after a while.
func slow(wait time.Duration, then reply) part {
	return func(r request, _ int) reply {
		select {
		case <-time.After(wait):
		case <-r.Context.Done():
		}
		return then
	}
}

func (s *script) requests(cue string) []request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.seen[cue])
}

func (o *office) asked(cue string, count int) []request {
	o.T.Helper()
	o.Until(fmt.Sprint(cue, " is asked ", count, " times"), func() bool { return len(o.requests(cue)) >= count })
	return o.requests(cue)
}

// together makes one turn of several replies' calls.
func together(replies ...reply) (all reply) {
	for _, r := range replies {
		all.Calls = append(all.Calls, r.Calls...)
	}
	return all
}

func write(path, content string) reply {
	return use("write_file", fmt.Sprintf(`{"path": %q, "content": %q}`, path, content))
}

func read(path string) reply { return use("read_file", fmt.Sprintf(`{"path": %q}`, path)) }

// publish is a gated call.
func publish(title string) reply {
	return use("kb_article_create", fmt.Sprintf(`{"title": %q, "body": "Some text."}`, title))
}

func delegate(prompt string, more ...string) reply {
	return use("delegate", "{"+strings.Join(append(more, fmt.Sprintf(`"description": "Task", "prompt": %q`, prompt)), ", ")+"}")
}

const inFront = `"background": false`

func message(to, text string, more ...string) reply {
	return use("send_message", "{"+strings.Join(append(more, fmt.Sprintf(`"to": %q, "message": %q`, to, text)), ", ")+"}")
}

// costing makes a reply cost just so much.
func costing(input, output int64, r reply) reply {
	r.Usage = &model.Usage{Input: input, Output: output}
	return r
}
