package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/build"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/token"
	cuejson "cuelang.org/go/encoding/json"

	"github.com/charter-controller/charter/schema"
)

func evaluate(req request) (rep reply) {
	whole := schema.Pos{File: req.Files[0].Path}
	fail := func(err error) reply {
		for _, e := range errors.Errors(err) {
			rep.Faults = append(rep.Faults, finding{At: placeOf(e, whole), Message: sentence(e)})
		}
		return rep
	}
	// With no loader, an instance can import nothing but the standard library.
	instance := build.NewContext().NewInstance("", nil)
	for _, file := range req.Files {
		if err := instance.AddFile(file.Path, file.Text); err != nil {
			return fail(err)
		}
	}
	policy := cuecontext.New().BuildInstance(instance)
	if err := policy.Validate(); err != nil {
		return fail(err)
	}
	path := cue.MakePath(cue.Def("#Employee"))
	if !policy.LookupPath(path).Exists() {
		return fail(fmt.Errorf("no policy file defines #Employee, so nothing is enforced"))
	}
	for _, text := range req.Views {
		syntax, err := cuejson.Extract("view", text)
		if err != nil {
			return fail(err)
		}
		// Filling the definition, rather than unifying with it, leaves it open:
		// a policy needn't list the fields that it doesn't care about.
		result, view := policy.FillPath(path, syntax).LookupPath(path), policy.Context().BuildExpr(syntax)
		found := violations(result, view, whole)
		if rep.Faults = inventions(result, view, nil); len(rep.Faults) > 0 {
			return rep
		}
		rep.Violations = append(rep.Violations, found)
	}
	return rep
}

// violations gives one finding for each field, though CUE gives one for each
// arm of a disjunction that the field failed.
func violations(result, view cue.Value, whole schema.Pos) (found []finding) {
	for _, e := range errors.Errors(result.Validate(cue.Concrete(true))) {
		path := e.Path()
		if len(path) > 0 && path[0] == "#Employee" {
			path = path[1:]
		}
		f := finding{placeOf(e, whole), path, sentence(e)}
		name := strings.Join(path, ".")
		if value := view.LookupPath(cue.ParsePath(name)); value.Exists() {
			shown, _ := value.MarshalJSON()
			f.Message = fmt.Sprintf("%s may not be %.200s", name, strings.ReplaceAll(string(shown), "null", "unset"))
		} else if name != "" {
			f.Message = name + ": " + f.Message
		}
		if i := slices.IndexFunc(found, func(other finding) bool { return slices.Equal(other.Path, path) }); i < 0 {
			found = append(found, f)
		} else if found[i].At.Line == 0 {
			found[i].At = f.At
		}
	}
	return found
}

// inventions finds fields that the policy has and the view doesn't. CUE would
// add them and pass, so a misspelled field would enforce nothing.
func inventions(result, view cue.Value, path []string) (found []finding) {
	fields, err := result.Fields(cue.Optional(true))
	if err != nil {
		return nil
	}
	for fields.Next() {
		name := fields.Selector().Unquoted()
		inner := view.LookupPath(cue.MakePath(cue.Str(name)))
		switch {
		case inner.Exists():
			found = append(found, inventions(fields.Value(), inner, append(path[:len(path):len(path)], name))...)
		case fields.IsOptional() && slices.Equal(path, []string{"workflows"}):
		default:
			found = append(found, finding{At: position(fields.Value().Pos()), Message: fmt.Sprintf(
				"an employee's view has no %q, so this enforces nothing; a helper's name must start with _", strings.Join(append(path, name), "."))})
		}
	}
	return found
}

func sentence(e errors.Error) string {
	format, args := e.Msg()
	return cmp.Or(fmt.Sprintf(format, args...), e.Error())
}

// placeOf picks the last of an error's places in the policy, which is the
// constraint itself rather than what led to it.
func placeOf(e errors.Error, otherwise schema.Pos) schema.Pos {
	for _, pos := range slices.Backward(errors.Positions(e)) {
		if strings.HasSuffix(pos.Filename(), ".cue") {
			return position(pos)
		}
	}
	return otherwise
}

func position(pos token.Pos) schema.Pos {
	return schema.Pos{File: pos.Filename(), Line: pos.Line(), Column: pos.Column()}
}
