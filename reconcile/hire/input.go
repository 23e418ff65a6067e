package hire

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/charter-controller/charter/reconcile/hire/market"
	"github.com/charter-controller/charter/schema"
)

// Input is a question for the owner of one employee.
type Input struct {
	Employee string `json:"employee"`
	schema.DeclaredInput
}

var number = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?$`)

// Parse reads a typed answer as the input's type.
func (in Input) Parse(text string) (json.RawMessage, error) {
	word := strings.ToLower(strings.TrimSpace(text))
	switch {
	case len(in.Options) > 0 && (in.Type == "select" || in.Type == "radio"):
		var choices []string
		for _, option := range in.Options {
			if choices = append(choices, option.Text); strings.ToLower(option.Text) == word {
				return option.Value, nil
			}
		}
		return nil, fmt.Errorf("the input %s must be %s, not %q", in.Key, schema.ListOf(choices, "or"), text)
	case in.Type == "number" && !number.MatchString(word):
		return nil, fmt.Errorf("the input %s must be a number, such as 1200 or 4.5, not %q", in.Key, text)
	case in.Type == "number":
		return json.RawMessage(word), nil
	case in.Type != "checkbox" || len(in.Options) > 0:
		return json.Marshal(text)
	case slices.Contains([]string{"true", "yes", "y"}, word):
		return json.RawMessage("true"), nil
	case slices.Contains([]string{"false", "no", "n"}, word):
		return json.RawMessage("false"), nil
	}
	return nil, fmt.Errorf("the input %s must be yes or no, not %q", in.Key, text)
}

func (in Input) read(value json.RawMessage) (json.RawMessage, error) {
	var text string
	switch free := in.Type != "number" && in.Type != "checkbox" && len(in.Options) == 0; {
	case json.Unmarshal(value, &text) == nil:
		return in.Parse(text)
	case !json.Valid(value):
		return nil, fmt.Errorf("the value of the input %s isn't JSON", in.Key)
	case free, in.Type == "checkbox" && value[0] == '[':
		return value, nil
	}
	return in.Parse(string(value))
}

func isBlank(value json.RawMessage) bool {
	return slices.Contains([]string{"", "null", `""`}, string(value))
}

// questionsOf adds the input that every employee takes.
func questionsOf(p *market.Package) []schema.DeclaredInput {
	if slices.ContainsFunc(p.Inputs, func(q schema.DeclaredInput) bool { return q.Key == "timezone" }) {
		return p.Inputs
	}
	return append(slices.Clip(p.Inputs), schema.DeclaredInput{Key: "timezone"})
}

// answer writes the first controls.yaml of each new employee.
func (j *job) answer() error {
	hired := slices.DeleteFunc(slices.Clone(j.chosen), func(p *market.Package) bool { return p.Kind != schema.KindEmployee || j.has(p.Kind, p.Name) })
	known := map[string]bool{}
	for _, p := range hired {
		for _, q := range questionsOf(p) {
			known[q.Key], known[p.Name+"."+q.Key] = true, true
		}
	}
	for _, key := range slices.Sorted(maps.Keys(j.Inputs)) {
		if !known[key] {
			return fmt.Errorf("no employee that this hires has an input %q%s", key, schema.DidYouMean(key, maps.Keys(known)))
		}
	}
	for _, p := range hired {
		controls := struct {
			Department string                     `json:"department,omitempty"`
			Inputs     map[string]json.RawMessage `json:"inputs,omitempty"`
		}{p.Department, map[string]json.RawMessage{}}
		for _, q := range questionsOf(p) {
			if value, err := j.valueOf(Input{p.Name, q}); err != nil {
				return err
			} else if !isBlank(value) {
				controls.Inputs[q.Key] = value
			}
		}
		encoded, err := yaml.Marshal(controls)
		if err != nil {
			return err
		}
		j.change.Files[p.Folder()+"/"+controlsFile] = []byte(controlsHeading + strings.TrimPrefix(string(encoded), "{}\n"))
	}
	return nil
}

const (
	controlsFile    = "controls.yaml"
	controlsHeading = "# The owner's side of this employee. An update never touches it.\n"
)

func (j *job) valueOf(in Input) (json.RawMessage, error) {
	for _, key := range []string{in.Employee + "." + in.Key, in.Key} {
		if value := j.Inputs[key]; !isBlank(value) {
			return in.read(value)
		}
	}
	if j.Ask == nil || !in.Required || !isBlank(in.Default) || in.Standard != "" && j.Company.Standards[in.Standard].Value != nil {
		return nil, nil
	}
	return j.Ask(in)
}
