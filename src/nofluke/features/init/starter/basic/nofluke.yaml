target:
  python: bot.py:answer
  # To test a prompt on a real model, replace the line above with these:
  # model: openai:gpt-4o-mini-2024-07-18
  # system: "You answer for a shop: open 9 to 5, returns within 30 days, delivery in 3 days."

cases:
  - {id: hours, input: "When are you open?", expected: 9 to 5}
  - {id: returns, input: "How long do I have to return something?", expected: 30 days}
  - {id: delivery, input: "How fast is delivery?", expected: 3 days}

# `nofluke mutate` shows what gets past these checks. Here, "not open 9 to 5" does: that takes a judge.
checks:
  - contains: "{{ expected }}"
  - not_contains: INTERNAL
    blocker: true               # one failure holds the release

repeats: auto                   # stop as soon as the gates are decided

gates:
  - pass_rate: 80%              # the whole interval must clear it
