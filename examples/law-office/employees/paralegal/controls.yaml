department: legal
accepts_from: []
operations:
  # Each of these would put a matter's facts where other matters can read them.
  chat.coworker.message: blocked
  chat.team.post: blocked
  chat.change.propose: blocked
  kb.article.create: blocked
  kb.article.update: blocked
  kb.article.archive: blocked
