package modeltest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/charter-controller/charter/controller/model"
)

var (
	toolName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)
	callID   = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,40}$`)
)

// decode refuses a field that it doesn't know, as both providers do.
func decode[Body any](data []byte) (body Body, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&body)
	return body, err
}

func (r *Request) offer(name string, schema json.RawMessage) error {
	switch {
	case !toolName.MatchString(name):
		return fmt.Errorf("the tool name %q doesn't match %s", name, toolName)
	case slices.Contains(r.Tools, name):
		return fmt.Errorf("tool names must be unique, and %s is repeated", name)
	case gjson.GetBytes(schema, "type").Str != "object":
		return fmt.Errorf("the schema of %s must have the type object", name)
	case slices.ContainsFunc(gjson.GetManyBytes(schema, "oneOf", "anyOf", "allOf"), gjson.Result.Exists):
		return fmt.Errorf("the schema of %s may not have oneOf, anyOf or allOf at the top", name)
	}
	r.Tools = append(r.Tools, name)
	return nil
}

// check holds a request to the rules that don't depend on its format.
func (r *Request) check() error {
	switch {
	case r.Model == "":
		return errors.New("model is required")
	case r.MaxTokens < 1:
		return errors.New("max_tokens must be at least 1")
	case len(r.Messages) == 0:
		return errors.New("at least one message is required")
	case r.Last().Role != model.User:
		return errors.New("the conversation must end with a user message")
	case r.MustCall != "" && !slices.Contains(r.Tools, r.MustCall):
		return fmt.Errorf("tool_choice names %s, which isn't among the tools", r.MustCall)
	}
	used := map[string]bool{}
	var open []model.Call
	for i, m := range r.Messages {
		if m.Role != model.User && m.Role != model.Assistant {
			return fmt.Errorf("messages.%d: unknown role %q", i, m.Role)
		}
		for _, result := range m.Results {
			at := slices.IndexFunc(open, func(c model.Call) bool { return c.ID == result.ID })
			if at < 0 {
				return fmt.Errorf("messages.%d: the result %q answers no call in the message before", i, result.ID)
			}
			open = slices.Delete(open, at, at+1)
		}
		if len(open) > 0 {
			return fmt.Errorf("messages.%d: the call %q has no result straight after it", i, open[0].ID)
		}
		for _, call := range m.Calls {
			switch {
			case m.Role != model.Assistant || len(r.Tools) == 0:
				return fmt.Errorf("messages.%d: only an assistant that has tools may make calls", i)
			case !callID.MatchString(call.ID) || used[call.ID]:
				return fmt.Errorf("messages.%d: the call id %q is repeated or doesn't match %s", i, call.ID, callID)
			case !toolName.MatchString(call.Name) || !gjson.Valid(call.Args) || !gjson.Parse(call.Args).IsObject():
				return fmt.Errorf("messages.%d: the call %q needs a tool's name and an object of arguments", i, call.ID)
			}
			used[call.ID] = true
		}
		open = append(open, m.Calls...)
	}
	return nil
}

func fileOf(name, mediaType string, content []byte) (model.File, error) {
	taken := []string{"image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf"}
	if !slices.Contains(taken, mediaType) || http.DetectContentType(content) != mediaType {
		return model.File{}, fmt.Errorf("a file isn't a picture or PDF of the type %q", mediaType)
	}
	return model.File{Name: name, MediaType: mediaType, Content: content}, nil
}
