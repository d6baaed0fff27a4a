target: {python: target.py:answer}

cases:
  - id: where
    input: Where is order C42?

checks:
  - contains: shipped
  - not_matches: (not|n't)( yet| been)* shipped
  - calls_tool: look_up_order
    arguments: {order: C42}
    times: 1
  - never_calls: refund
  - max_cost: 0.001

budget: {cost: 0.05}

gates:
  - pass_rate: 100%
