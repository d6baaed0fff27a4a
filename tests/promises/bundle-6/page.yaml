name: page
target:
  browser: ${SERVER_URL}
  quiet: 50ms
  read: Answer
  steps: [goal: 'Say "{{ input }}"']
  planner: {model: "openai:scripted-2026-01-01", base_url: "${SERVER_URL}/v1"}
cases: [{id: a, input: good}]
checks: [equals: good, accessible]
repeats: 1
gates: [{pass_rate: 100%, evidence: observed}]
