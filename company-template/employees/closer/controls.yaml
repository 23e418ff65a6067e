department: sales
accepts_from: [coordinator]

# It writes from the front desk's address, and sees only the mail that it is handed.
# Anyone can put any address in the form, so give `recipients` or `max_per_day` to an always.
operations:
  mail.message.send: approval
  mail.inbox.*: blocked
  kb.article.create: blocked
  kb.article.update: blocked
  kb.article.archive: blocked
  chat.change.propose: blocked
