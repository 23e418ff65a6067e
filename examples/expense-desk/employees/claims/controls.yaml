department: accounting
abilities: []
operations:
  ledger.*: blocked
  ledger.bill.create: {setting: always, max_cents: 200000, max_per_day: 40}
