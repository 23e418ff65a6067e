department: legal
accepts_from: [clerk]
