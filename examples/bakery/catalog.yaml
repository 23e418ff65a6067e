operations:
  bakehouse.plan.add: {mark: change, does: add loaves to the baking plan}
  bakehouse.flour.get: {mark: read, does: see how much flour is short}
  bakehouse.flour.buy: {mark: critical, money: true, does: order flour from the mill}
