package console

import (
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/service"
	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/schema/schematest"
)

func TestALimitIsReadExactlyOrRefused(t *testing.T) {
	for text, want := range map[string]int64{"500": 50000, "499.99": 49999, "0.5": 50, "0.05": 5, "010": 1000, "0": 0} {
		if got, err := centsOf(text); err != nil || *got != want {
			t.Errorf("%q: %v, want %d", text, err, want)
		}
	}
	for _, text := range []string{"1,000", "1.000", "-5", "$5", "5.", ".5", "1e3", "5 00", "٥", "9999999999999"} {
		if _, err := centsOf(text); !errors.Is(err, service.ErrInvalid) {
			t.Errorf("%q: %v", text, err)
		}
	}
	if got, err := centsOf(" "); got != nil || err != nil {
		t.Errorf("an empty field is no limit, not %v, %v", got, err)
	}
	// A card offers its own amount as the limit.
	rapid.Check(t, func(t *rapid.T) {
		cents := rapid.Int64Range(0, 1e14-1).Draw(t, "cents")
		if got, err := centsOf(grant.FormatCents(cents)); err != nil || *got != cents {
			t.Fatal(got, err)
		}
	})
}

func TestACardHasEveryArgument(t *testing.T) {
	company := schematest.Load(t, schematest.Files{})
	for args, want := range map[string]card{
		`{"body": "Hello", "subject": "Mugs", "text": "More", "bcc": ["a@x.example", "b@x.example"], "to": "c@x.example"}`: {Letter: "Hello", Fields: []field{
			{"to", "To", "c@x.example"}, {"bcc", "Bcc", "a@x.example\nb@x.example"}, {"subject", "Subject", "Mugs"}, {"text", "Text", "More"},
		}},
		`{"vendor": "Acme", "amountCents": 4205}`: {Amount: "42.05", Fields: []field{{"vendor", "Vendor", "Acme"}}},
		`{"amount_cents": -5}`:                    {Fields: []field{{"amount_cents", "Amount cents", "-5"}}},
	} {
		got := cardOf(company, client.Item{Kind: "ask", Operation: "ledger.bill.create", Args: []byte(args)})
		if got.Letter != want.Letter || got.Amount != want.Amount || !slices.Equal(got.Fields, want.Fields) {
			t.Errorf("%s gave %q, %q and %q", args, got.Letter, got.Amount, got.Fields)
		}
	}
}
