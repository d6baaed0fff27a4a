name: talks
target: {python: bot.py:answer}
cases: talks.jsonl
checks: [{equals: good, turn: every}]
repeats: 4
gates: [pass_rate: 30%]
