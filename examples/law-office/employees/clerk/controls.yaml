department: operations
abilities: [chat]
