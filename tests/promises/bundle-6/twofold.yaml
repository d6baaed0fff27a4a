name: twofold
target: {recorded: answers.jsonl}
judge: {model: "openai:scripted-2026-01-01", base_url: "${SERVER_URL}/v1"}
checks:
  - rubric: {kind: The answer is kind, brief: The answer is brief}
gates:
  - pass_rate: 30%
canary: {candidate: new, control: old, limit: 3%}
