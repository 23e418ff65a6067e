plugin: ledger
for: [claims, payer]
