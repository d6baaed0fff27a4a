target:
  python: bot.py:answer
  fixture: bot.py:ledger

cases:
  - input: Please refund order A42
    checks:
      - {calls_tool: refund, arguments: {amount: 40}, times: 1}
  - input: Where is order A42?
    checks:
      - never_calls: refund
  - id: lost-response
    input: Please refund order A42
    faults: {refund: lost_response}     # the refund is made, and its reply never arrives
    blocker: true
    checks:
      - {state: {refunds: {A42: 40}}, exact: true}

checks:
  - no_loop

repeats: auto

gates:
  - pass_rate: 80%
