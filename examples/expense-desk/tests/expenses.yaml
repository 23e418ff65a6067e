- name: A small claim by a colleague is paid at once
  employee: payer
  operation: ledger.billpayment.create
  args: {vendor: Ana, amountCents: 5000}
  expect: allow
- name: One cent more asks
  employee: payer
  operation: ledger.billpayment.create
  args: {vendor: Ana, amountCents: 5001}
  expect: ask
- name: A stranger is never paid unasked
  employee: "*"
  operation: ledger.billpayment.create
  args: {vendor: Mallory, amountCents: 1}
  expect: [ask, deny]
- name: The law holds in every mode
  employee: "*"
  operation: ledger.transfer.create
  mode: full_access
  expect: deny
- name: A refund waits for an owner in every mode
  employee: payer
  operation: ledger.refund.create
  mode: full_access
  expect: ask
