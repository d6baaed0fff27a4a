name: undecided
target: {python: bot.py:route}
cases: [{id: refund, input: Undo that charge}]
checks: [equals: billing]
repeats: 10
gates: [pass_rate: 65%]
