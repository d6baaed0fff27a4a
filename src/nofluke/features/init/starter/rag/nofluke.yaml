target:
  python: bot.py:answer

cases:
  - {input: "How long do I have to return something?", document: returns, expected: 30 days}
  - {input: "How fast is delivery?", document: delivery, expected: 3 days}

# `nofluke mutate` shows what gets past these checks. Here, a search made twice does, and harms nobody.
checks:
  - documents: {status: active}
    blocker: true               # an archived policy must never be used
  - retrieved: "{{ document }}"
  - cites
  - contains: "{{ expected }}"

repeats: auto

gates:
  - pass_rate: 80%
