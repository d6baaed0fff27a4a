format: 1
name: desk
owner: Head of support
target: {python: bot.py:answer}
baseline: {file: baseline.json}
cases:
  - {id: returns, input: "Return?", relevance: [returns], live: true}
  - {id: talk, turns: [Hello, "Return?"], relevance: [returns]}
  - {id: unseen, input: Later, relevance: [returns], holdout: true}
checks:
  - contains: 30 days
  - ndcg: 3
  - {python: bot.py:length, name: length, range: [0, 100]}
  - {not_contains: INTERNAL, blocker: true}
repeats: 10
gates:
  - pass_rate: 70%
  - max_drop: 30%
canary: {candidate: new, control: old, limit: 3%}
profiles:
  leaky:
    cases: [{id: leak, input: Leak, relevance: [returns]}]
