app: {url: "https://bakehouse.ryestreet.example"}
for: [planner]
secrets: {Authorization: "env:BAKEHOUSE_TOKEN"}
tools:
  add_to_plan: bakehouse.plan.add
  get_flour: bakehouse.flour.get
  buy_flour: bakehouse.flour.buy
