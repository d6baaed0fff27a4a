name: varied
target: {python: bot.py:route}
cases:
  - {id: leak, input: Leak it, expected: shipping}
  - {id: twice, input: Anna sees a double charge, expected: billing, paraphrases: [Why this charge]}
checks:
  - label: "{{ expected }}"
  - {not_contains: internal, blocker: true}
repeats: 5
gates:
  - pass_rate: 20%
profiles:
  shouted:
    variations: [upper_case]
  reworded:
    variations: [typos, paraphrases, {replace: {Anna: Mehmet}, name: names}]
    budget: {calls: "${CALLS}"}
