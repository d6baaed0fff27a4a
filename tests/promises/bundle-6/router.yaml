name: router
target: {python: bot.py:route}
baseline: {file: baseline.json}
cases:
  - {id: twice, input: I see a double charge, expected: billing}
  - {id: refund, input: Undo that charge, expected: billing}
  - {id: parcel, input: Wo ist mein Paket 包裹, expected: shipping}
  - id: drafted
    input: When does it arrive
    expected: shipping
    suggested_by: openai:scripted-2026-01-01
    accepted_by: "Support lead"
checks:
  - label: "{{ expected }}"
  - min_length: 1
    name: not-empty
    suggested_by: openai:scripted-2026-01-01
    accepted_by: "Support lead"
repeats: 10
gates:
  - pass_rate: 50%
  - max_drop: 40%
