department: accounting
accepts_from: [receptionist]

# Each is always, approval or blocked. An always can have limits:
#   {setting: always, max_cents: 10000}
operations:
  ledger.bill.create: approval
