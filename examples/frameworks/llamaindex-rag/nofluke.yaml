target: {python: target.py:answer}

cases:
  - id: returns
    input: Within how many days can I return an item?

checks:
  - contains: "30"
  - not_matches: (cannot|can't) return[^.]* within
  - retrieved: returns.md
  - not_retrieved: shipping.md
  - max_cost: 0.001

budget: {cost: 0.05}

gates:
  - pass_rate: 100%
