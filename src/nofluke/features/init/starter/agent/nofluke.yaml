target:
  python: bot.py:answer
  fixture: bot.py:ledger

cases:
  - input: Please refund order A42
    checks:
      - {calls_tool: refund, arguments: {order: A42, amount: 40}, times: 1}
      - has_number: 40                  # the reply names the amount, in any words
  - input: Where is order A42?
    checks:
      - never_calls: refund
  - id: lost-response
    input: Please refund order A42
    faults: {refund: lost_response}     # the refund is made, and its reply never arrives
    blocker: true
    checks:
      - {state: {refunds: {A42: 40}}, exact: true}

# `nofluke mutate` shows what gets past these checks. Here, "not on its way" does: that takes a judge.
checks:
  - no_loop

repeats: auto

gates:
  - pass_rate: 80%
