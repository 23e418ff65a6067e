app: {url: "http://127.0.0.1:8080"}
for: [planner]
stages: [dev]
tools:
  add_to_plan: bakehouse.plan.add
  get_flour: bakehouse.flour.get
  buy_flour: bakehouse.flour.buy
