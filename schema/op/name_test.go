package op

import "testing"

func TestValid(t *testing.T) {
	for name, want := range map[string]bool{
		"mail.send": true, "email-marketing.campaign.test-send": true, "mcp.My_Server.v2": true,
		"": false, "mail": false, "mail.": false, ".send": false, "a..b": false,
		"mail.*": false, "mail.se nd": false, "mail.sénd": false, "mail.send\n": false,
	} {
		if got := Valid(name); got != want {
			t.Errorf("Valid(%q) = %v", name, got)
		}
	}
}

func TestPattern(t *testing.T) {
	for _, c := range []struct {
		text, prefix, matches, misses string
		exact                         bool
	}{
		{"ledger.*", "ledger.", "ledger.card.limit.set", "ledgers.bill.create", false},
		{"ledger.bill.*", "ledger.bill.", "ledger.bill.create", "ledger.billpayment.create", false},
		{"ledger.bill.*", "ledger.bill.", "ledger.bill.create", "ledger.bill", false},
		{"mail.send", "mail.send", "mail.send", "mail.send.now", true},
		{"*", "", "any.thing", "", false},
	} {
		p, err := ParsePattern(c.text)
		if err != nil || p.Prefix() != c.prefix || p.Exact() != c.exact || !p.Match(c.matches) || c.misses != "" && p.Match(c.misses) {
			t.Errorf("%+v does not hold; error: %v", c, err)
		}
	}
	for _, text := range []string{"", "mail", ".*", "*.send", "mail.*.send", "mail.se*", "mail.*.*", "**"} {
		if _, err := ParsePattern(text); err == nil {
			t.Errorf("ParsePattern(%q) succeeded", text)
		}
	}
}

func TestMatchingDoesNotAllocate(t *testing.T) {
	allocations := testing.AllocsPerRun(10, func() {
		if Capability("mail.message.send") != "mail" || !Pattern("mail.*").Match("mail.message.send") {
			t.Error("mail.message.send is not in mail")
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}
