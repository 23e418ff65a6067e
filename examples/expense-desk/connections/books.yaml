plugin: ledger
for: [claims, payer]
stages: [production, dev]
