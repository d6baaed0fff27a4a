name: prompt
target:
  model: openai:scripted-2026-01-01
  base_url: ${SERVER_URL}/v1
  system: |
    - Answer with the word good.
    - Be polite to everyone.
cases: [{id: a, input: Hello}]
checks: [equals: good]
repeats: 5
gates: [pass_rate: 20%]
