package grant_test

import (
	"encoding/json"
	"strconv"
	"testing"

	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/fuzztest"
)

// A tool decodes its arguments leniently: in any case, and the last of two keys wins.
func FuzzWhatIsMeasuredIsWhatAToolReads(f *testing.F) {
	seeds := []string{
		`{"amountCents": 4205, "vendor": "Acme", "to": ["Ann <ann@acme.example>"], "url": "https://acme.example/pay"}`,
		`{"amountCents": "1", "AMOUNTCENTZ": 900000, "vendor": "Acme", "Vendors": "Other", "lines": [{"note": 5}]}`,
		`{"amountCents": 1, "amountCent\u017f": 900000, "vendor": "Acme", "VENDOR": "Other"}`,
	}
	fuzztest.Run(f, 600, seeds, func(t *testing.T, arguments string) {
		args, err := grant.ReadArgs(json.RawMessage(arguments))
		if err != nil || arguments == "" {
			return
		}
		var read struct{ AmountCents, Vendor json.RawMessage }
		if err := json.Unmarshal([]byte(arguments), &read); err != nil {
			t.Fatalf("it isn't a JSON object: %v", err)
		}
		var amount json.Number
		if json.Unmarshal(read.AmountCents, &amount) == nil && args.Cents != 0 && amount.String() != strconv.FormatInt(args.Cents, 10) {
			t.Errorf("%d cents were measured, and a tool reads %s", args.Cents, amount)
		}
		var vendor string
		if json.Unmarshal(read.Vendor, &vendor) == nil && args.Counterparty != "" && args.Counterparty != schema.FoldName(vendor) {
			t.Errorf("the counterparty is %q, and a tool reads %q", args.Counterparty, vendor)
		}
	})
}
