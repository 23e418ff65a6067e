package op

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/charter-controller/charter/schema/fuzztest"
)

func FuzzWordsSurviveQuoting(f *testing.F) {
	fuzztest.Run(f, 300, []string{`mail watch --label "In box"`, `a\ b 'c "d"' "e\"f" ''`}, func(t *testing.T, command string) {
		words, err := SplitWords(command)
		if err != nil {
			return
		}
		var quoted []string
		for _, word := range words {
			quoted = append(quoted, "'"+strings.ReplaceAll(word, "'", `'\''`)+"'")
		}
		if again, err := SplitWords(strings.Join(quoted, " ")); err != nil || !slices.Equal(again, words) {
			t.Errorf("%q became %q (%v)", words, again, err)
		}
	})
}

func FuzzAValueStaysInItsWord(f *testing.F) {
	seeds := []string{
		fuzztest.Pair("bills pay {id} {memo?:--memo}", "a b --force"),
		fuzztest.Pair(`send --to {to} "--subject=Re: {subject}" -- {body}`, `"; rm {to} '`),
	}
	fuzztest.Run(f, 500, seeds, func(t *testing.T, input string) {
		const marker = "vMARKER"
		source, value := fuzztest.Unpair(input)
		template, err := ParseTemplate(source)
		if err != nil || !utf8.ValidString(value) {
			return
		}
		fill := func(value string) ([]string, error) {
			args := map[string]string{}
			for _, field := range template.Fields() {
				args[field.Name] = value
			}
			encoded, _ := json.Marshal(args)
			return template.Fill(encoded)
		}
		want, wantErr := fill(marker)
		got, err := fill(marker + value)
		if wantErr != nil || err != nil || strings.Contains(source, "MARK") {
			return
		}
		for i := range want {
			want[i] = strings.ReplaceAll(want[i], marker, marker+value)
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

// A call is judged by its JSON, so no field of it may reach the plugin under another's flag.
func FuzzNoArgumentRepeatsAFlag(f *testing.F) {
	template, err := ParseTemplate("pay --amount {amountCents} {memo?:--memo}")
	if err != nil {
		f.Fatal(err)
	}
	seeds := []string{`{"amountCents": 4205, "memo": "--amount"}`, `{"amountCents": 1, "tags": ["a", "--amount=9"], "mount": 9, "draft": true}`, `{"amountCents": 1, "amount": 9}`}
	fuzztest.Run(f, 500, seeds, func(t *testing.T, args string) {
		words, err := template.Fill(json.RawMessage(args))
		amounts := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word != "--amount" && !strings.HasPrefix(word, "--amount=") })
		if err == nil && (len(amounts) != 1 || !json.Valid([]byte(args)) || strings.Contains(strings.Join(words, ""), "\x00")) {
			t.Errorf("the words are %q", words)
		}
	})
}
