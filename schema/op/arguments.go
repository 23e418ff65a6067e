package op

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// arguments are a call's fields, each as compact JSON so that numbers keep
// their digits.
type arguments map[string]json.RawMessage

var plainKey = regexp.MustCompile(`^_*[A-Za-z][\w-]*$`)

func parseArguments(args json.RawMessage) (arguments, error) {
	if len(bytes.TrimSpace(args)) == 0 {
		return nil, nil
	}
	var (
		compact bytes.Buffer
		fields  arguments
	)
	if !utf8.Valid(args) || json.Compact(&compact, args) != nil || json.Unmarshal(compact.Bytes(), &fields) != nil {
		return nil, errors.New("the arguments must be one JSON object")
	}
	decoder := json.NewDecoder(&compact)
	decoder.UseNumber()
	if err := refuseRepeatedKeys(decoder); err != nil {
		return nil, err
	}

	spellings := make(map[string]string, len(fields))
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if !plainKey.MatchString(key) {
			return nil, fmt.Errorf(`%q is not a field name: use letters, digits, "_" and "-", and begin with a letter`, key)
		}
		if other, ok := spellings[fold(key)]; ok {
			return nil, fmt.Errorf("%q and %q are one field given twice", other, key)
		}
		spellings[fold(key)] = key
	}
	return fields, nil
}

// refuseRepeatedKeys reads one value. Readers of JSON disagree on which of two
// equal keys counts, at any depth.
func refuseRepeatedKeys(decoder *json.Decoder) error {
	opening, err := decoder.Token()
	if _, nests := opening.(json.Delim); err != nil || !nests {
		return err
	}
	seen := map[json.Token]bool{}
	for decoder.More() {
		if opening == json.Delim('{') {
			key, err := decoder.Token()
			if err != nil {
				return err
			}
			if seen[key] {
				return fmt.Errorf("%q is given twice", key)
			}
			seen[key] = true
		}
		if err := refuseRepeatedKeys(decoder); err != nil {
			return err
		}
	}
	_, err = decoder.Token()
	return err
}

func absent(value json.RawMessage) bool { return len(value) == 0 || string(value) == "null" }

// textOf returns a string without its quotes, and any other value as JSON.
func textOf(field string, value json.RawMessage) (string, error) {
	if value[0] != '"' {
		return string(value), nil
	}
	var text string
	if err := json.Unmarshal(value, &text); err != nil {
		return "", err
	}
	if strings.ContainsRune(text, 0) {
		return "", fmt.Errorf("%q contains a NUL character, which a program's arguments can't carry", field)
	}
	return text, nil
}
