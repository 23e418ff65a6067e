plugin: ledger
for: [bookkeeper]
# The books are a file in each controller's own state, so `charter dev` may have some too.
stages: [production, dev]
env:
  LEDGER_CURRENCY: USD
