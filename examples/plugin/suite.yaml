name: faq
target: {faq: faq.json}
cases:
  - input: Where is my order
  - input: How can I get a refund?
judge:
  model: openai:gpt-4o-mini-2024-07-18
  trust: uncalibrated
checks:
  - max_sentences: 2
  - tone: friendly
gates:
  - pass_rate: 80%
  - in_time: 80%
    within: 5s
repeats: 20
