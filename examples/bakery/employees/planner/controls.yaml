department: operations
abilities: []
operations:
  bakehouse.flour.buy: {setting: always, max_cents: 15000, max_per_day: 1}
