target: {python: bot.py:answer}
cases:
  - {input: Please refund A42, expected: good, lang: en, topic: refunds, live: true}
checks:
  - contains: good
repeats: 2
gates:
  - pass_rate: 100%
canary: {candidate: new, control: old, limit: 3%}
