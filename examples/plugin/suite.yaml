name: faq
target: {faq: faq.json}
cases:
  - input: Where is my order
    expected: is on its way
  - input: How can I get a refund?
    expected: within 30 days
judge:
  model: openai:gpt-4o-mini-2024-07-18
  trust: uncalibrated
# The package's own mutant, unfilled_template, is left to survive, so that `nofluke mutate` shows its advice.
checks:
  - contains: "{{ expected }}"  # a short and friendly answer can still be wrong
  - max_sentences: 2
  - tone: friendly
gates:
  - pass_rate: 80%
  - in_time: 80%
    within: 5s
repeats: 20
