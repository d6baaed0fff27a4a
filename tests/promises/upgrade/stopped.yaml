name: stopped
target: {python: bot.py:answer}
cases: [{id: a, input: Hello}, {id: b, input: Bye}]
checks: [equals: good]
repeats: 10
gates: [pass_rate: 70%]
budget: {calls: "${CALLS}"}
