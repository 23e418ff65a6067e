department: accounting
abilities: []
accepts_from: [] # work reaches it only by the event
operations:
  ledger.bill.create: blocked
  ledger.invoice.create: blocked
  ledger.payment.apply: blocked
  # Past any of these limits, an owner is asked.
  ledger.billpayment.create: {setting: always, max_cents: 5000, max_cents_per_day: 20000, counterparties: [Ana, Ben, Chloe]}
