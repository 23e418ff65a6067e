package schema

import (
	"slices"
	"strings"
	"time"

	"github.com/charter-controller/charter/schema/when"
)

// TriggerType is one of the seven ways in which work arrives.
type TriggerType string

const (
	TriggerSchedule  TriggerType = "schedule"
	TriggerHeartbeat TriggerType = "heartbeat"
	TriggerEvent     TriggerType = "event"
	TriggerWatch     TriggerType = "watch"
	TriggerFolder    TriggerType = "folder"
	TriggerWebhook   TriggerType = "webhook"
	TriggerManual    TriggerType = "manual"
)

// Trigger has the one field that its type calls for.
type Trigger struct {
	Type      TriggerType
	Schedule  *when.Schedule
	Heartbeat *when.Heartbeat
	Sources   []Ref // event names, and patterns that end in *
	Watch     *Watch
	Folder    *Folder
	Webhook   *Webhook
	Digest    Digest // two triggers with the same one fire alike
	At        Pos
}

// Watch follows a plugin's stream. Command may still hold {{key}} placeholders.
type Watch struct {
	Target         Ref // a plugin or a capability
	Event, Command string
	RestartDelay   time.Duration
}

// Folder follows files on disk. Path has the employee's inputs filled in.
type Folder struct {
	Path       string
	Extensions []string // in lower case, each with its dot
	Recursive  bool
	Debounce   time.Duration
}

// Webhook takes POSTs at /hooks/<employee>/<workflow>.
type Webhook struct {
	Scheme        string
	Secret        SecretRef
	Redirect      string
	Origins       []string
	RatePerMinute int // 0 is the scheme's default
}

func (r *reader) trigger(n *node) Trigger {
	t := Trigger{Type: TriggerType(n.get("type").text()), At: n.place()}
	switch t.Type {
	case TriggerSchedule:
		t.Schedule, t.At = parsed(r, n.get("cron"), when.ParseSchedule), n.get("cron").at
		t.Digest = DigestOf(string(t.Type), n.get("cron").value)
		return t
	case TriggerHeartbeat:
		t.Heartbeat = &when.Heartbeat{Every: parsed(r, n.get("interval"), when.ParseInterval), Window: parsed(r, n.get("window"), when.ParseWindow)}
	case TriggerEvent:
		t.Sources = r.sources(n)
	case TriggerWatch:
		t.Watch = &Watch{n.get("plugin").ref(), n.get("event").text(), r.words(n.get("command")), n.get("restart_delay_secs").seconds(5 * time.Second)}
		if !r.short(n.get("event").ref()) {
			t.Watch.Event = ""
		} else if t.Watch.Event == "" && t.Watch.Command == "" && !n.pruned {
			r.Errorf(t.At, "a watch needs an \"event\" or a \"command\"")
		}
	case TriggerFolder:
		t.Folder = r.folder(n)
	case TriggerWebhook:
		t.Webhook = r.webhook(n)
	}
	t.Digest = n.digest()
	return t
}

// parsed runs a parser on a value that is present and not empty, and reports
// its error at the value's place.
func parsed[T any](r *reader, n *node, parse func(string) (T, error)) (value T) {
	if n == nil || n.value == "" && slices.Contains([]string{"window", "stdin", "rows"}, n.key) {
		return value
	}
	value, err := parse(n.value)
	if err != nil {
		r.Errorf(n.at, "%v", err)
	}
	return value
}

func (r *reader) sources(n *node) []Ref {
	sources := slices.Concat(n.get("sources").refs(), n.get("event").refs())
	if len(sources) == 0 && !n.pruned {
		r.Errorf(n.place(), "an event trigger needs \"sources\": the events that it listens for")
	}
	for _, source := range sources {
		if source.Name != "*" && strings.Contains(strings.TrimSuffix(source.Name, ".*"), "*") {
			r.Errorf(source.At, "a * may only end a source, as in invoice.*")
		}
	}
	return sources
}

func (r *reader) folder(n *node) *Folder {
	f := &Folder{Path: n.get("path").text(), Recursive: n.get("recursive").flag(true), Debounce: n.get("debounce_secs").seconds(2 * time.Second)}
	if strings.TrimSpace(f.Path) == "" {
		r.Errorf(n.get("path").at, "a folder trigger needs a path")
	}
	for _, extension := range n.get("extensions").texts() {
		f.Extensions = append(f.Extensions, "."+strings.ToLower(strings.TrimLeft(extension, "*.")))
	}
	return f
}

func (r *reader) webhook(n *node) *Webhook {
	w := &Webhook{"token", SecretRef(n.get("secret").text()), n.get("redirect").text(), n.get("origins").texts(), int(n.get("rate_per_minute").integer(0))}
	if scheme := n.get("scheme"); scheme != nil {
		w.Scheme = scheme.value
	}
	if signed := w.Scheme != "token" && w.Scheme != "public"; signed && w.Secret == "" && !n.pruned {
		r.Errorf(n.place(), "the %s scheme needs a \"secret\", such as env:HOOK_SECRET", w.Scheme)
	} else if w.Scheme == "public" && w.Secret != "" {
		r.Errorf(n.get("secret").at, "a public hook checks no secret; remove it, or choose a scheme that does")
	}
	return w
}
