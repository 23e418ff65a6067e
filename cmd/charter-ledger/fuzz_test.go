package main

import (
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/charter-controller/charter/schema/fuzztest"
)

func FuzzWhatIsReadBalances(f *testing.F) {
	const short = "2027-01-04 * (7) Acme | paper ; number: A-1\n    expenses:office  $1,234.50\n    assets:bank\n"
	fuzztest.Run(f, 500, []string{fuzztest.File(f, "testdata/by-hand.journal"), short}, func(t *testing.T, text string) {
		j, err := parseJournal(text, "USD")
		if err != nil {
			return
		}
		for _, entry := range j.transactions {
			var sum int64
			for _, p := range entry.postings {
				sum += p.Cents
			}
			if sum != 0 {
				t.Errorf("this is off by %d cents:\n%s", sum, entry.format("USD"))
			}
		}
	})
}

func FuzzAnAmountReadsBackAsItself(f *testing.F) {
	const dollars currency = "USD"
	fuzztest.Run(f, 300, []string{"-1,234.50 USD", "$12", "USD -.5", "9999999999.99 USD"}, func(t *testing.T, amount string) {
		if cents, err := dollars.parse(amount); err == nil {
			if again, err := dollars.parse(dollars.format(cents)); err != nil || again != cents {
				t.Errorf("%d cents became %d (%v)", cents, again, err)
			}
		}
	})
}

// A vendor's name comes from an outsider's bill.
func FuzzTextStaysTextInTheJournal(f *testing.F) {
	fuzztest.Run(f, 300, []string{"Acme\n    assets:bank  5 USD", "(a) * b ; c: d,  [e] | 10%"}, func(t *testing.T, text string) {
		if text == "" || !utf8.ValidString(text) { // JSON can't carry the latter
			return
		}
		written := transaction{date: "2027-01-04", description: escape(text), tags: []tag{{"memo", text}}, postings: []posting{{"expenses:" + escape(text), 5}, {"assets:bank", -5}}}
		j, err := parseJournal(written.format("USD"), "USD")
		if err != nil || len(j.transactions) != 1 {
			t.Fatalf("%v in:\n%s", err, written.format("USD"))
		}
		if read := j.transactions[0]; unescape(read.description) != text || !slices.Equal(read.tags, written.tags) || !slices.Equal(read.postings, written.postings) {
			t.Errorf("%+v became %+v", written, *read)
		}
	})
}
