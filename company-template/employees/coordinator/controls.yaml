department: executive
abilities: [chat, system] # system lets it put a notice in your inbox
accepts_from: [receptionist, closer, bookkeeper] # a reply is a message too

workflows:
  digest: {enabled: false} # it spends tokens every weekday, so switch it on once there is something to report
