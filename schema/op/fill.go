package op

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Fill returns the plugin's words for a call. Fields that the template doesn't
// name follow as "--key value" in sorted order, ahead of any "--".
//
// A call is judged by its JSON, so Fill refuses any call whose words a plugin
// could read differently.
func (t *Template) Fill(args json.RawMessage) ([]string, error) {
	fields, err := parseArguments(args)
	if err != nil {
		return nil, err
	}
	end := slices.IndexFunc(t.words, word.endsFlags)
	if end < 0 {
		end = len(t.words)
	}

	var line []string
	for i, w := range t.words[:end] {
		flagBefore := i > 0 && t.words[i-1].bareFlag() != ""
		if line, err = w.appendTo(line, fields, flagBefore); err != nil {
			return nil, err
		}
	}
	if line, err = t.appendExtras(line, fields); err != nil {
		return nil, err
	}
	for _, w := range t.words[end:] {
		text, err := w.fill(fields)
		if err != nil {
			return nil, err
		}
		line = append(line, text)
	}
	return line, nil
}

// appendTo adds the word at a point where a leading dash would make a flag.
func (w word) appendTo(line []string, fields arguments, flagBefore bool) ([]string, error) {
	if w.flag != "" {
		return appendFlags(line, w.flag, w.field, fields[w.field], w.list)
	}
	text, err := w.fill(fields)
	switch {
	case err != nil:
		return nil, err
	case len(w.slots) == 0 || w.lead() != "":
		return append(line, text), nil
	case flagBefore:
		last := len(line) - 1
		return appendFlag(line[:last], line[last], w.slots[0].field, text)
	case strings.HasPrefix(text, "-"):
		return nil, errLeadingDash(w.slots[0].field)
	}
	return append(line, text), nil
}

func (w word) fill(fields arguments) (string, error) {
	var text strings.Builder
	for _, s := range w.slots {
		value, err := s.fill(fields[s.field])
		if err != nil {
			return "", err
		}
		text.WriteString(s.before)
		text.WriteString(value)
	}
	return text.String() + w.tail, nil
}

func (s slot) fill(value json.RawMessage) (string, error) {
	if absent(value) {
		return "", fmt.Errorf("%q is required", s.field)
	}
	text, err := textOf(s.field, value)
	switch {
	case err != nil:
		return "", err
	case s.dollars:
		return dollars(s.field, text)
	case s.place == inJSON:
		return string(value), nil
	case s.place == inJSONString:
		quoted, err := json.Marshal(text)
		if err != nil {
			return "", err
		}
		return string(quoted[1 : len(quoted)-1]), nil
	}
	return text, nil
}

var wholeNumber = regexp.MustCompile(`^(-?)(0|[1-9]\d*)$`)

// dollars moves the decimal point in the text, so no amount is ever rounded.
func dollars(field, cents string) (string, error) {
	m := wholeNumber.FindStringSubmatch(cents)
	if m == nil {
		return "", fmt.Errorf("%q must be a whole number of cents, like 4205 for 42.05", field)
	}
	digits := strings.Repeat("0", max(0, 3-len(m[2]))) + m[2]
	point := len(digits) - 2
	return m[1] + digits[:point] + "." + digits[point:], nil
}

// reserved are the fields that speak to Charter. They reach a plugin only
// where its template names them.
func reserved() []string { return []string{"provider", "account", "display", "clientKey"} }

func isReserved(field string) bool { return slices.Contains(reserved(), field) }

func (t *Template) appendExtras(line []string, fields arguments) ([]string, error) {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if t.Takes(key) || isReserved(key) || absent(fields[key]) {
			continue
		}
		err := t.checkExtra(key)
		if err != nil {
			return nil, err
		}
		if line, err = appendFlags(line, "--"+key, key, fields[key], false); err != nil {
			return nil, err
		}
	}
	return line, nil
}

// checkExtra refuses a field whose flag could overrule one of the template's.
func (t *Template) checkExtra(key string) error {
	folded := fold(key)
	for _, field := range slices.Concat(t.fields, reserved()) {
		if fold(field) == folded {
			return fmt.Errorf("%q must be spelled %q", key, field)
		}
	}
	// getopt and argparse take any unambiguous beginning of a flag for the flag.
	abbreviates := func(flag string) bool { return strings.HasPrefix(flag, folded) }
	if slices.Contains(t.flags, folded) || slices.ContainsFunc(t.filled, abbreviates) {
		return fmt.Errorf("%q can't be given: the plugin could take it for a flag that the binding %q already sets", key, t.source)
	}
	return nil
}

// appendFlags adds the flag with a field's value, or with each of its items.
func appendFlags(line []string, flag, field string, value json.RawMessage, each bool) ([]string, error) {
	if absent(value) {
		return line, nil
	}
	items := []json.RawMessage{value}
	if each && value[0] == '[' {
		items = nil
		if err := json.Unmarshal(value, &items); err != nil {
			return nil, err
		}
	}
	for _, item := range items {
		if absent(item) {
			return nil, fmt.Errorf("%q has an item that is null", field)
		}
		text, err := textOf(field, item)
		if err != nil {
			return nil, err
		}
		if string(item) == "false" && !isShortFlag(flag) {
			// A switch would read "--flag false" as on.
			line = append(line, flag+"=false")
		} else if line, err = appendFlag(line, flag, field, text); err != nil {
			return nil, err
		}
	}
	return line, nil
}

func appendFlag(line []string, flag, field, text string) ([]string, error) {
	switch {
	case !strings.HasPrefix(text, "-"):
		return append(line, flag, text), nil
	case isShortFlag(flag):
		// Parsers disagree on whether the "=" of "-n=-5" is part of the value.
		return nil, errLeadingDash(field)
	}
	return append(line, flag+"="+text), nil
}

func errLeadingDash(field string) error {
	return fmt.Errorf(`%q begins with "-", so the plugin would read it as a flag; its binding must put it after a long flag or after "--"`, field)
}
