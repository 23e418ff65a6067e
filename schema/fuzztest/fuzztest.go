// Package fuzztest gives a fuzz target its seeds, and mutations of them that are
// the same on every run. So plain `go test` tries more than the seeds, without
// the instrumented build that fuzzing needs. No program imports it.
package fuzztest

import (
	"flag"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
)

// Run holds each seed, and as many mutations of them, to a property. Under -fuzz, Go makes the mutations.
func Run(f *testing.F, mutations int, seeds []string, property func(t *testing.T, input string)) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	if flag.Lookup("test.fuzz").Value.String() != "" {
		mutations = 0 // a brief run would be spent on measuring their coverage
	}
	random := rand.New(rand.NewPCG(7, 420))
	for i := range mutations {
		input := seeds[i%len(seeds)]
		for range 1 + random.IntN(3) {
			input = mutate(random, input, seeds[random.IntN(len(seeds))])
		}
		f.Add(input)
	}
	f.Fuzz(func(t *testing.T, input string) {
		t.Logf("input: %.2000q", input) // shown only on a failure, or with -v
		property(t, input)
	})
}

// Pair makes one input of two, of which only the second may hold a NUL.
func Pair(first, second string) string { return first + "\x00" + second }

// Unpair undoes Pair.
func Unpair(input string) (first, second string) {
	first, second, _ = strings.Cut(input, "\x00")
	return first, second
}

// File returns a seed that is kept in a file.
func File(f *testing.F, path string) string {
	content, err := os.ReadFile(path)
	if err != nil {
		f.Fatal(err)
	}
	return string(content)
}

// awkward is what parsers tend to trip on.
var awkward = []string{
	"\x00", "\n", "\r", "\t", " ", `"`, "'", `\`, "{", "}", "{{", "}}", "[", "]", "(", ")", "<", ">", "$", "%", "&", "*", ",", "-", ".", "..", "/", ":", ";", "=", "@",
	"0", "-1", "99999999999999999999", "1e9", "null", "\xff", "\ufeff", "\u00a0", "\u202e", "İ", "ſ",
}

// mutate replaces one short span of the input.
func mutate(random *rand.Rand, input, other string) string {
	span := func(text string) (start, end int) {
		start = random.IntN(len(text) + 1)
		return start, min(len(text), start+random.IntN(1<<random.IntN(6)))
	}
	start, end := span(input)
	var replacement string
	switch random.IntN(6) {
	case 0: // the span is dropped
	case 1:
		replacement = strings.Repeat(input[start:end], 2+random.IntN(8))
	case 2:
		from, to := span(other)
		replacement = other[from:to]
	case 3:
		replacement, end = string([]byte{byte(random.Uint32())}), min(len(input), start+1)
	default:
		replacement = awkward[random.IntN(len(awkward))]
	}
	return input[:start] + replacement + input[end:]
}
