# With no server, this mailbox is two folders in the controller's state, and no mail leaves the machine.
# For a real one, take `dev` out of the stages, use an address that belongs to the job, and add:
#   MAIL_HOST and MAIL_USER under env
#   secrets: {MAIL_PASSWORD: "env:FRONT_DESK_PASSWORD"}
plugin: mail
account: hello@example.com
for: [receptionist, closer]
stages: [production, dev]
env:
  MAIL_FROM: hello@example.com
