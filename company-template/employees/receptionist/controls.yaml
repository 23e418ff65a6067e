department: operations
abilities: [chat, file, system] # system lets it put a notice in your inbox
accepts_from: [coordinator]

# Strangers write to this employee, so it can't write back, or propose changes to the company.
operations:
  mail.message.send: blocked
  chat.change.propose: blocked
