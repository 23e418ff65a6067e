package op

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A Template turns the JSON arguments of a call into a plugin's words. It is
// split into words before it is filled, so a value is never more than one word.
type Template struct {
	source string
	words  []word
	fields []string
	flags  []string // every flag that it writes, folded
	filled []string // the flags that carry a caller's value, folded
}

// A word is text with slots, or one field that stands for any number of flags.
type word struct {
	slots []slot
	tail  string // the text after the last slot

	flag  string // of {field?:--flag} and {field[]:--flag}
	field string
	list  bool
}

// A slot is a required value, with the text that comes before it.
type slot struct {
	before  string
	field   string
	dollars bool
	place   place
}

// A place is what surrounds a slot, which decides how its value is escaped.
type place int

const (
	inText place = iota
	inJSON
	inJSONString
)

const identifier = `[A-Za-z_][\w-]*`

var (
	flagForm = regexp.MustCompile(`^\{(` + identifier + `)(\?|\[\]):(--?[A-Za-z0-9][\w.-]*)\}$`)
	// Doubled braces are matched only to be passed over.
	slotForm   = regexp.MustCompile(`\{\{[^{}]*\}\}|\{(` + identifier + `)([?\[:][^{}\s]*)?\}`)
	jsonEscape = regexp.MustCompile(`\\.`)
)

// ParseTemplate reads a binding such as "bills pay {id} {memo?:--memo}".
func ParseTemplate(source string) (*Template, error) {
	texts, err := SplitWords(source)
	if err != nil {
		return nil, err
	}
	if len(texts) == 0 {
		return nil, errors.New("the binding is empty")
	}
	t := &Template{source: source}
	flagsEnded := false
	for _, text := range texts {
		w, err := parseWord(text)
		if err != nil {
			return nil, err
		}
		if flagsEnded && w.flag != "" {
			return nil, fmt.Errorf(`%s must come before "--", which ends the flags`, text)
		}
		flagsEnded = flagsEnded || w.endsFlags()
		t.add(w)
	}
	return t, nil
}

func parseWord(text string) (word, error) {
	if m := flagForm.FindStringSubmatch(text); m != nil {
		return word{field: m[1], list: m[2] == "[]", flag: m[3]}, nil
	}
	// A value in a word like {"to":"{to}"} must not be able to add a field.
	isJSON := strings.Contains(text, `"`) && json.Valid([]byte(slotForm.ReplaceAllString(text, "0")))

	var w word
	done, quotes := 0, 0
	for _, at := range slotForm.FindAllStringSubmatchIndex(text, -1) {
		if at[2] < 0 {
			continue
		}
		s := slot{before: text[done:at[0]], field: text[at[2]:at[3]], dollars: at[4] >= 0}
		if s.dollars && text[at[4]:at[5]] != ":cents->dollars" {
			return word{}, fmt.Errorf("%s is not a placeholder: write {f} or {f:cents->dollars}, or as a word of its own {f?:--flag} or {f[]:--flag}", text[at[0]:at[1]])
		}
		if isJSON {
			quotes += strings.Count(jsonEscape.ReplaceAllString(s.before, ""), `"`)
			s.place = inJSON
			if quotes%2 == 1 {
				s.place = inJSONString
			}
		}
		w.slots = append(w.slots, s)
		done = at[1]
	}
	w.tail = text[done:]

	if lead := w.lead(); len(w.slots) > 0 && strings.HasPrefix(lead, "-") && !strings.Contains(lead, "=") && !isShortFlag(lead) {
		return word{}, fmt.Errorf("%s would let a value choose the flag; write --flag={%s}", text, w.slots[0].field)
	}
	return w, nil
}

// add appends a word, and notes the fields and flags that it claims.
func (t *Template) add(w word) {
	var fields []string
	if w.flag != "" {
		fields = append(fields, w.field)
	}
	for _, s := range w.slots {
		fields = append(fields, s.field)
	}
	flag := w.flag
	if lead := w.lead(); strings.HasPrefix(lead, "-") {
		flag, _, _ = strings.Cut(lead, "=")
	} else if flag == "" && len(t.words) > 0 {
		flag = t.words[len(t.words)-1].bareFlag()
	}
	if flag = fold(flag); flag != "" {
		t.flags = append(t.flags, flag)
		if slices.ContainsFunc(fields, func(field string) bool { return !isReserved(field) }) {
			t.filled = append(t.filled, flag)
		}
	}
	t.fields = append(t.fields, fields...)
	t.words = append(t.words, w)
}

// String returns the template as it was written.
func (t *Template) String() string { return t.source }

// Takes reports whether the template names the field.
func (t *Template) Takes(field string) bool { return slices.Contains(t.fields, field) }

// lead returns the fixed text that the word begins with.
func (w word) lead() string {
	if len(w.slots) > 0 {
		return w.slots[0].before
	}
	return w.tail
}

func (w word) endsFlags() bool { return len(w.slots) == 0 && w.tail == "--" }

// bareFlag returns the word if it is a flag that the next word may belong to.
func (w word) bareFlag() string {
	if len(w.slots) == 0 && strings.HasPrefix(w.tail, "-") && fold(w.tail) != "" && !strings.Contains(w.tail, "=") {
		return w.tail
	}
	return ""
}

func isShortFlag(text string) bool { return len(text) == 2 && text[0] == '-' && text[1] != '-' }

// fold drops the differences in spelling that some flag parsers ignore.
func fold(name string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(name, "-", ""), "_", ""))
}
