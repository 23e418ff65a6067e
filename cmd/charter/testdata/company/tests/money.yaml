- name: No one pays a large bill unasked
  employee: "*"
  operation: ledger.billpayment.create
  args: {amountCents: 500000}
  expect: [ask, deny]
