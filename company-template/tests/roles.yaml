- name: The receptionist never writes to anyone outside
  employee: receptionist
  operation: mail.message.send
  expect: deny

- name: The closer can't read the mailbox
  employee: closer
  operation: mail.inbox.*
  expect: deny

- name: The closer can't reach the books
  employee: closer
  operation: ledger.*
  expect: deny

- name: The bookkeeper has no mail
  employee: bookkeeper
  operation: mail.*
  expect: deny

- name: The coordinator has no mail
  employee: coordinator
  operation: mail.*
  expect: deny

- name: The coordinator can't reach the books
  employee: coordinator
  operation: ledger.*
  expect: deny
