department: accounting
accepts_from: [coordinator]
budget: {tokens_per_run: 1000000} # invoices that are dropped together share one budget

# Where invoices are dropped. A relative path is in STATE/workspaces/bookkeeper.
inputs:
  invoices: invoices

# Each is always, approval or blocked, and the most specific entry wins. An always can have limits:
#   {setting: always, max_cents: 10000}
operations:
  ledger.bill.create: approval
  ledger.billpayment.create: approval
  ledger.bill.search: always
  ledger.balance.get: always
  ledger.account.list: always
  ledger.transaction.search: always
  ledger.*: blocked
