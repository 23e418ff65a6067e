package policy

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/build"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/token"
	cuejson "cuelang.org/go/encoding/json"

	"github.com/charter-controller/charter/schema"
)

// evaluate calls progress after each view.
func evaluate(req request, progress func()) (rep reply) {
	whole := schema.Pos{File: req.Files[0].Path}
	fail := func(err error) reply {
		for _, e := range errors.Errors(err) {
			rep.Faults = append(rep.Faults, finding{At: placeOf(e, whole), Message: explain(e)})
		}
		return rep
	}
	files, faults := parse(req.Files)
	if faults != nil {
		return fail(faults)
	}
	if rep.Faults, rep.Mentions = checkSpelling(files); len(rep.Faults) > 0 {
		return rep
	}
	context := cuecontext.New()
	employee, err := compile(context, files)
	if err != nil {
		return fail(err)
	}
	for _, text := range req.Views {
		syntax, err := cuejson.Extract("view", text)
		if err != nil {
			return fail(err)
		}
		view := context.BuildExpr(syntax)
		result := employee.Unify(view)
		found := violations(result, view, whole)
		if len(found) == 0 {
			found = inventions(result, view, nil)
		}
		rep.Violations = append(rep.Violations, oneForEachConstraint(found))
		progress()
	}
	return rep
}

// compile returns #Employee.
func compile(context *cue.Context, files []*ast.File) (cue.Value, error) {
	// With no loader, an instance can import nothing but the standard library.
	instance := build.NewContext().NewInstance("", nil)
	for _, file := range files {
		if err := instance.AddSyntax(file); err != nil {
			return cue.Value{}, err
		}
	}
	policy := context.BuildInstance(instance)
	if err := policy.Validate(); err != nil {
		return cue.Value{}, err
	}
	fields, err := policy.Fields(cue.Optional(true))
	for err == nil && fields.Next() {
		if name := fields.Selector().Unquoted(); name != rootName {
			err = errors.Newf(fields.Value().Pos(), "%q is outside #Employee, so it constrains no one; a helper's name must start with _ or #", name)
		}
	}
	employee := policy.LookupPath(cue.MakePath(cue.Str(rootName)))
	if err == nil && !employee.Exists() {
		err = errors.New("no policy file defines #Employee, so nothing is enforced")
	}
	return employee, err
}

// mismatch is how CUE says that a value doesn't meet a constraint. Any other
// message, such as a policy's own from error(), is passed on as it is.
var mismatch = regexp.MustCompile(`^(conflicting values|invalid value|incompatible list)`)

// violations gives one finding for each field, or for each disjunction that
// failed, though CUE gives one for each of its arms.
func violations(result, view cue.Value, whole schema.Pos) (found []finding) {
	index := map[string]int{}
	for _, e := range errors.Errors(result.Validate(cue.Concrete(true))) {
		path, message := pathOf(e), sentence(e)
		value := view.LookupPath(selectors(path))
		// With a view that is all concrete, this is a disjunction with two arms
		// that both hold, or a field that the view doesn't have.
		if strings.HasPrefix(message, "incomplete value") {
			continue
		}
		f := finding{placeOf(e, whole), path, strings.TrimPrefix(strings.Join(path, ".")+": "+message, ": ")}
		switch last := len(path) - 1; {
		case strings.HasSuffix(message, "empty disjunction:"): // its arms follow
			f.Message = ""
		case !value.Exists() || value.Kind() == cue.StructKind || !mismatch.MatchString(message):
		case view.LookupPath(selectors(path[:last])).Kind() == cue.ListKind:
			f.Message = fmt.Sprintf("%s may not hold %s", nameOf(path[:last]), show(value))
		default:
			f.Message = fmt.Sprintf("%s may not be %s", nameOf(path), show(value))
		}
		i, grouped := enclosing(index, path)
		if !grouped {
			index[strings.Join(path, "\x00")] = len(found)
			found = append(found, f)
			continue
		}
		switch group := &found[i]; {
		case group.Message == "":
			*group = f
		case f.Message == "" || slices.Equal(group.Path, path) || strings.Contains(group.Message, f.Message):
		case len(group.Path) < len(path) && slices.Equal(group.Path, path[:len(group.Path)]): // it says more
			*group = f
		default:
			group.Message += ", or else " + f.Message
		}
	}
	return found
}

// oneForEachConstraint keeps a pattern that fails on a whole capability to one line.
func oneForEachConstraint(found []finding) (kept []finding) {
	count := map[schema.Pos]int{}
	for _, f := range found {
		if count[f.At]++; count[f.At] == 1 {
			kept = append(kept, f)
		}
	}
	for i, f := range kept {
		if count[f.At] > 1 {
			kept[i].Message += fmt.Sprintf(" (and %d more like it)", count[f.At]-1)
		}
	}
	return kept
}

// enclosing finds the finding at path, or at the nearest path above it.
func enclosing(index map[string]int, path []string) (int, bool) {
	for end := len(path); end >= 0; end-- {
		if i, ok := index[strings.Join(path[:end], "\x00")]; ok {
			return i, true
		}
	}
	return 0, false
}

// inventions finds the fields that a policy worked out and the view doesn't
// have. CUE adds them and passes, so they would enforce nothing.
func inventions(result, view cue.Value, path []string) (found []finding) {
	fields, err := result.Fields(cue.Optional(true))
	if err != nil {
		return nil
	}
	for fields.Next() {
		name := fields.Selector().Unquoted()
		below := append(slices.Clip(path), name)
		switch inner := view.LookupPath(cue.MakePath(cue.Str(name))); {
		case inner.Kind() == cue.StructKind:
			found = append(found, inventions(fields.Value(), inner, below)...)
		case !inner.Exists() && !slices.Equal(path, []string{"workflows"}):
			found = append(found, finding{position(fields.Value().Pos()), nil, "its view has no " + nameOf(below) + "; check the spelling, and write the name out in full"})
		}
	}
	return found
}

// pathOf returns an error's path within the view, without quotes.
func pathOf(e errors.Error) []string {
	var path []string
	for _, label := range e.Path() {
		if unquoted, err := strconv.Unquote(label); err == nil {
			label = unquoted
		}
		if label != rootName {
			path = append(path, label)
		}
	}
	return path
}

func selectors(path []string) cue.Path {
	steps := make([]cue.Selector, len(path))
	for i, label := range path {
		steps[i] = cue.Str(label)
		if index, err := strconv.Atoi(label); err == nil && index >= 0 && (i != 1 || path[0] != "workflows") {
			steps[i] = cue.Index(index)
		}
	}
	return cue.MakePath(steps...)
}

// nameOf says a path as a person would: "verdict of mail.message.send".
func nameOf(path []string) string {
	if len(path) == 3 && entriesOf[path[0]] != "" {
		return path[2] + " of " + path[1]
	}
	return strings.Join(path, ".")
}

func show(value cue.Value) string {
	if value.IsNull() {
		return "unset"
	}
	shown, _ := value.MarshalJSON() // it was read from JSON
	return fmt.Sprintf("%.200s", shown)
}

func sentence(e errors.Error) string {
	format, args := e.Msg()
	return fmt.Sprintf("%.300s", asWritten(cmp.Or(fmt.Sprintf(format, args...), e.Error())))
}

// explain adds a way out to the fault that people meet first.
func explain(e errors.Error) string {
	message := sentence(e)
	var name string
	if _, err := fmt.Sscanf(message, "reference %q not found", &name); err == nil && isViewField(name) {
		message += fmt.Sprintf("; to read a field, declare it beside the expression, as in `%s: _`", name)
	}
	return message
}

// placeOf picks the first of an error's places in the policy. CUE gives the
// values at odds before the conditions and references that led to them.
func placeOf(e errors.Error, otherwise schema.Pos) schema.Pos {
	for _, pos := range append(slices.Clip(e.InputPositions()), e.Position()) {
		if strings.HasSuffix(pos.Filename(), ".cue") {
			return position(pos)
		}
	}
	return otherwise
}

func position(pos token.Pos) schema.Pos {
	return schema.PosOf(pos.Filename(), pos.Line(), pos.Column())
}
