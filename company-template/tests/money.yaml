- name: No one pays a large bill unasked
  employee: "*"
  operation: ledger.billpayment.create
  args: {amountCents: 500000}
  expect: [ask, deny]

- name: No one refunds, even in the loosest mode
  employee: "*"
  operation: ledger.refund.create
  mode: full_access
  expect: deny
