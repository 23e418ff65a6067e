#Employee: {
	mode: !="full_access"
	operations: {
		"ledger.billpayment.create": max_cents: <=5000

		// Whoever may record a claim may not pay one.
		"ledger.bill.create": verdict: _
		if operations["ledger.bill.create"].verdict != "deny" {
			"ledger.billpayment.create": verdict: "deny"
		}
	}
}
