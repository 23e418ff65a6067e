package schema

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strconv"
)

// Pos is a place in the repository. Line and Column count from 1, and are 0
// where the whole file or folder is meant.
type Pos struct {
	File   string `json:"file"`
	Line   int32  `json:"line"`
	Column int32  `json:"column"`
}

// PosOf is the place that a parser gives. No file is large enough to overflow it.
func PosOf(file string, line, column int) Pos { return Pos{file, int32(line), int32(column)} }

// String gives "file:line", the form in which decisions and plans cite a place.
func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(int(p.Line))
}

// Severity says whether a diagnostic keeps a revision from going live.
type Severity string

const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
)

// Diagnostic is one problem, in a person's words.
type Diagnostic struct {
	Severity Severity `json:"severity"`
	Pos
	Message string `json:"message"`
}

func (d Diagnostic) String() string {
	place := d.Pos.String()
	if d.Column > 0 {
		place += ":" + strconv.Itoa(int(d.Column))
	}
	if d.Severity == SeverityWarning {
		return place + ": warning: " + d.Message
	}
	return place + ": " + d.Message
}

// Diagnostics is all that one pass found.
type Diagnostics []Diagnostic

// Errorf adds an error.
func (ds *Diagnostics) Errorf(at Pos, format string, args ...any) {
	*ds = append(*ds, Diagnostic{SeverityError, at, fmt.Sprintf(format, args...)})
}

// Warnf adds a warning.
func (ds *Diagnostics) Warnf(at Pos, format string, args ...any) {
	*ds = append(*ds, Diagnostic{SeverityWarning, at, fmt.Sprintf(format, args...)})
}

func (ds *Diagnostics) givenTwice(name Ref, first int32) {
	ds.Errorf(name.At, "%q is given twice; it is also on line %d", name.Name, first)
}

// Errors returns the diagnostics that are not warnings.
func (ds Diagnostics) Errors() Diagnostics {
	var errs Diagnostics
	for _, d := range ds {
		if d.Severity == SeverityError {
			errs = append(errs, d)
		}
	}
	return errs
}

// HasErrors reports whether any diagnostic is more than a warning.
func (ds Diagnostics) HasErrors() bool {
	return slices.ContainsFunc(ds, func(d Diagnostic) bool { return d.Severity == SeverityError })
}

// maxDiagnostics keeps one hopeless file from burying the others' problems.
const maxDiagnostics = 200

func (ds Diagnostics) hopeless() bool { return len(ds) > maxDiagnostics }

// capped drops warnings before errors, so it never changes whether there is an error.
func (ds Diagnostics) capped(at Pos) Diagnostics {
	if !ds.hopeless() {
		return ds
	}
	slices.SortStableFunc(ds, func(a, b Diagnostic) int { return cmp.Compare(a.Severity, b.Severity) })
	rest := ds[maxDiagnostics:]
	return append(slices.Clone(ds[:maxDiagnostics]), Diagnostic{rest[0].Severity, at, fmt.Sprintf("there are %d more problems here", len(rest))})
}

// guess is DidYouMean until there are too many problems to show. Each guess
// reads every candidate, so without an end the work would be quadratic.
func (ds Diagnostics) guess(name string, candidates iter.Seq[string]) string {
	if ds.hopeless() {
		return ""
	}
	return DidYouMean(name, candidates)
}

// Sorted puts the diagnostics in file order and drops repeats.
func (ds Diagnostics) Sorted() Diagnostics {
	slices.SortFunc(ds, func(a, b Diagnostic) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line),
			cmp.Compare(a.Column, b.Column), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(ds)
}
