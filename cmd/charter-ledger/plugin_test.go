package main

import (
	"io"
	"strings"
	"testing"

	"github.com/charter-controller/charter/cmd/internal/plugintest"
)

func TestEveryBindingReachesItsCommand(t *testing.T) {
	const (
		payment  = `"amountCents":500,"date":"2027-01-05","memo":"--key=x"`
		document = payment + `,"number":"-1","due":"2027-02-05","category":"paper"`
		search   = `"query":"--key","since":"2027-01-01","until":"2027-12-31","limit":5`
	)
	calls := []struct{ operation, args, want string }{
		{"bill.create", `"vendor":"-A","clientKey":"1",` + document, `"id":"bill-1","vendor":"-A"`},
		{"billpayment.create", `"vendor":"-A","bill":"-1","clientKey":"2",` + payment, `"bill":"bill-1"`},
		{"invoice.create", `"customer":"-B","clientKey":"3",` + document, `"id":"invoice-1","customer":"-B"`},
		{"payment.apply", `"customer":"-B","invoice":"-1","clientKey":"4",` + payment, `"invoice":"invoice-1"`},
		{"bill.search", `"vendor":"-A","number":"-1","status":"paid",` + search, `"total":1`},
		{"invoice.search", `"customer":"-B","number":"-1","status":"paid",` + search, `"total":1`},
		{"transaction.search", `"account":"assets:bank",` + search, `"total":2`},
		{"balance.get", `"account":"expenses","asOf":"2027-01-05"`, `"balanceCents":500`},
		{"account.list", `"account":"income"`, `"balanceCents":-500`},
	}
	if bindings := plugintest.ManifestOf(t, "ledger").InterfaceBindings; len(calls) != len(bindings) {
		t.Errorf("%d bindings, and calls for %d", len(bindings), len(calls))
	}
	f := newFolder(t, "")
	for _, c := range calls {
		args, err := plugintest.Binding(t, "ledger", c.operation).Fill([]byte("{" + c.args + "}"))
		if err != nil {
			t.Fatalf("%s: %v", c.operation, err)
		}
		for range 2 { // the second is a retry
			if out, err := f.try("", args...); err != nil || !strings.Contains(out, c.want) {
				t.Errorf("%q: got %s%v, want %s", args, out, err, c.want)
			}
		}
	}
}

func TestTheManifestDeclaresEverySetting(t *testing.T) {
	plugintest.DeclaresItsSettings(t, "ledger", func(environ []string) error { return run([]string{"account", "list"}, environ, io.Discard) })
}
