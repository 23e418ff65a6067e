// What must hold of every employee, including those not yet hired.
#Employee: {
	// In this mode, whatever has no control of its own runs unasked.
	mode: !="full_access"

	// No one is ever granted a payment of more than 500.00.
	operations: "ledger.billpayment.create": max_cents: <=50000

	// Outside accounting, no one records a bill unasked.
	department: _
	if department != "accounting" {
		operations: "ledger.bill.create": verdict: "ask" | "deny"
	}
}
