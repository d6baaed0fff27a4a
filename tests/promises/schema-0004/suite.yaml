name: router
target: {python: bot.py:answer}
cases:
  - {id: a, input: billing, expected: billing}
  - {id: b, input: shipping, expected: billing}
  - {id: c, input: shipping, expected: shipping}
checks:
  - {label: "{{ expected }}", at: $.queue}
  - same_fields: {queue: "{{ expected }}"}
repeats: auto
max_repeats: 4
gates:
  - min_f1: 60%
