package schema

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"cuelang.org/go/cue"

	"github.com/charter-controller/charter/schema/expr"
	"github.com/charter-controller/charter/schema/when"
)

// StepType says which of a step's fields is set.
type StepType string

const (
	StepModel     StepType = "model"
	StepCommand   StepType = "command"
	StepCondition StepType = "condition"
	StepLoop      StepType = "loop"
	StepHTTP      StepType = "http"
	StepWait      StepType = "wait"
	StepOperation StepType = "operation"
	StepDecide    StepType = "decide"
	StepExpert    StepType = "expert"
)

// Fallback is what follows a step's last failed attempt.
type Fallback string

const (
	FallbackAbort       Fallback = "abort"
	FallbackSkip        Fallback = "skip"
	FallbackNotifyOwner Fallback = "notify_owner"
)

// Step is one activity of a workflow.
type Step struct {
	ID         string
	Type       StepType
	In         []Edge
	Within     string // the loop whose body it is in, if any
	Attempts   int
	Fallback   Fallback
	AllowEmpty bool
	At         Pos

	Model     *ModelStep
	Command   *CommandStep
	Condition *expr.Condition
	Loop      *LoopStep
	HTTP      *HTTPStep
	Wait      time.Duration
	Operation *OperationStep
	Decide    *DecideStep
	Expert    *ExpertStep
}

// use is one data path in a step, with the place of the value that holds it.
type use struct {
	path expr.Path
	at   Pos
}

// ModelStep is work for a model.
type ModelStep struct {
	Intent               *expr.Text
	Steps                []*expr.Text
	Model                Ref
	Skills               []Ref
	Tools, RequiresTools []string
	Servers, Plugins     []Ref // whose tools it has from its first turn
	MaxTokens            int64
}

// CommandStep runs a shell command in the sandbox.
type CommandStep struct {
	Script  *expr.Command
	Stdin   *expr.Path
	Skill   Ref
	Timeout time.Duration
}

// LoopStep runs its body once for each item, or batch of items.
type LoopStep struct {
	Source                                expr.Path
	MaxIterations, Concurrency, BatchSize int
}

// HTTPStep makes one request.
type HTTPStep struct {
	Method   string
	URL      *expr.URL
	Headers  map[string]*expr.Header
	JSONBody *expr.JSON
	TextBody *expr.Text
	Timeout  time.Duration
}

// OperationStep calls one operation: once, or once for each of Rows.
type OperationStep struct {
	Name  Ref
	Input *expr.JSON
	Rows  *expr.Path
}

// DecideStep asks a model closed questions.
type DecideStep struct {
	State     expr.Path
	Model     Ref
	Questions map[string]Question
	Default   json.RawMessage
}

// Question has a choice among Options for its answer, or else a score from 0 to Top.
type Question struct {
	Instructions string
	Criteria     json.RawMessage
	Options      []string
	Top          int
}

// question reads the options of a choice from its criteria, and counts the levels of a score there.
func (r *reader) question(n *node) Question {
	criteria := n.get("criteria")
	q := Question{Instructions: n.get("instructions").text(), Criteria: criteria.json(), Top: max(len(criteria.all())-1, 1)}
	if n.get("type").text() != "choice" {
		return q
	}
	for _, option := range criteria.all() {
		q.Options = append(q.Options, cmp.Or(option.key, option.get("label", "value").text(), option.text()))
	}
	if len(q.Options) == 0 && !n.pruned {
		r.Errorf(n.keyAt, "the choice %q needs its options as \"criteria\": a list, or each option with what it means", n.key)
	}
	return q
}

// ExpertStep hands a task to a coworker and waits for the reply.
type ExpertStep struct {
	Expert  Ref
	Task    *expr.Text
	Input   *expr.JSON
	Timeout time.Duration
}

// Performs names the operation that the gate decides on for a step, if there is one.
func (s *Step) Performs() string {
	switch s.Type {
	case StepCommand:
		return OperationCommand
	case StepOperation:
		return s.Operation.Name.Name
	case StepExpert:
		return OperationMessage
	case StepHTTP:
		if s.HTTP.Method == http.MethodGet || s.HTTP.Method == http.MethodHead {
			return OperationHTTPGet
		}
		return OperationHTTPSend
	}
	return ""
}

// stepReader notes each data path that it parses, for the graph to check.
type stepReader struct {
	*reader
	uses *[]use
}

func (r *reader) step(n *node) (_ *Step, uses []use) {
	params, onError := n.get("params"), n.get("on_error")
	fallback, _ := nearest(n.get("on_error").get("fallback").text(), slices.Values([]string{"abort", "skip", "notify_owner"}), 0)
	s := &Step{
		ID: n.get("id").text(), Type: StepType(n.get("type").text()), At: n.get("id").at,
		Attempts: max(int(onError.get("retry").integer(1)), 1), Fallback: Fallback(cmp.Or(fallback, "abort")),
		AllowEmpty: params.get("allow_empty").flag(false),
	}
	sr := stepReader{r, &uses}
	switch s.Type {
	case StepCommand:
		s.Command = &CommandStep{template(sr, params.get("command"), expr.ParseCommand), sr.optionalPath(params.get("stdin")), params.get("skill").ref(), params.get("timeout_secs").seconds(2 * time.Minute)}
	case StepCondition:
		s.Condition = template(sr, params.get("expression"), func(text string) (*expr.Condition, error) {
			return expr.ParseCondition(text, cmp.Or(params.get("mode").text(), "expression"))
		})
	case StepLoop:
		s.Loop = &LoopStep{sr.path(params.get("source")), int(params.get("maxIterations").integer(100)), int(params.get("concurrency").integer(1)), int(params.get("batchSize").integer(1))}
	case StepHTTP:
		s.HTTP = sr.http(params)
	case StepWait:
		s.Wait = parsed(r, params.get("duration"), when.ParseDuration)
	case StepOperation:
		s.Operation = &OperationStep{params.get("operation").ref(), sr.json(params.get("input")), sr.optionalPath(params.get("rows"))}
		r.operationName(s.Operation.Name)
	case StepDecide:
		s.Decide = &DecideStep{sr.path(params.get("state")), n.get("model").ref(), mapOf(params.get("questions"), r.question), params.get("default").json()}
	case StepExpert:
		s.Expert = &ExpertStep{params.get("expert").ref(), template(sr, params.get("task"), expr.ParseText), sr.json(params.get("input")), parsed(r, params.get("timeout"), when.ParseDuration)}
	default:
		s.Type, s.Model = StepModel, &ModelStep{
			Intent: template(sr, n.get("intent", "prompt"), expr.ParseText), Model: n.get("model").ref(),
			Servers: n.get("mcps").refs(), Plugins: r.commandedPlugins(n.get("cmds")),
			Skills: n.get("skills").refs(), Tools: n.get("tools").texts(),
			RequiresTools: slices.Concat(n.get("requires_tools").texts(), n.get("requiresTools").texts()),
			MaxTokens:     n.get("token_budget").get("max").integer(0),
		}
		for _, line := range n.get("steps").refs() {
			s.Model.Steps = append(s.Model.Steps, template(sr, &node{value: line.Name, at: line.At}, expr.ParseText))
		}
		if typed := params.get("command", "operation", "url", "expression", "duration", "source"); typed != nil && n.get("type") == nil && !n.pruned {
			r.Errorf(s.At, "step %q has params.%s but no \"type\", so it would be left to a model", s.ID, typed.key)
		}
	}
	return s, uses
}

// commandedPlugins reads `cmds`, where each entry begins with a plugin's slug, or is a control that Charter gives no model.
func (r *reader) commandedPlugins(cmds *node) (plugins []Ref) {
	for _, cmd := range cmds.refs() {
		switch slug, _, _ := strings.Cut(strings.TrimSpace(cmd.Name), " "); slug {
		case "exit":
			r.Warnf(cmd.At, `a model gets no "exit" tool; an empty answer ends its branch`)
		case "emit":
			r.Warnf(cmd.At, `a model gets no "emit" tool; the workflow's "emit" names its events`)
		default:
			plugins = append(plugins, Ref{slug, cmd.At})
		}
	}
	return plugins
}

func template[T any, P interface {
	*T
	Paths() []expr.Path
}](r stepReader, n *node, parse func(string) (P, error)) P {
	t := parsed(r.reader, n, parse)
	if t != nil {
		for _, path := range t.Paths() {
			*r.uses = append(*r.uses, use{path, n.at})
		}
	}
	return t
}

func (r stepReader) path(n *node) expr.Path {
	return parsed(r.reader, n, func(text string) (expr.Path, error) {
		path, err := expr.ParsePath(text)
		if err == nil {
			*r.uses = append(*r.uses, use{path, n.at})
		}
		return path, err
	})
}

func (r stepReader) optionalPath(n *node) *expr.Path {
	if n.text() == "" {
		return nil
	}
	return new(r.path(n))
}

func (r stepReader) json(n *node) *expr.JSON {
	return template(r, n, func(string) (*expr.JSON, error) { return expr.ParseJSON(n.json()) })
}

func (r stepReader) http(params *node) *HTTPStep {
	h := &HTTPStep{
		Method:  cmp.Or(params.get("method").text(), http.MethodGet),
		URL:     template(r, params.get("url"), expr.ParseURL),
		Headers: mapOf(params.get("headers"), func(n *node) *expr.Header { return template(r, n, expr.ParseHeader) }),
		Timeout: params.get("timeout_secs").seconds(time.Minute),
	}
	switch body := params.get("body"); {
	case !body.is(cue.StringKind):
		h.JSONBody = r.json(body)
	case looksLikeJSON.MatchString(body.value):
		h.JSONBody = template(r, body, expr.ParseJSONText)
	default:
		h.TextBody = template(r, body, expr.ParseText)
	}
	return h
}

// looksLikeJSON tells a body written as JSON text from one that opens with a placeholder.
var looksLikeJSON = regexp.MustCompile(`^\s*(\[|\{\s*["}])`)
