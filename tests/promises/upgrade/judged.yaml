name: judged
target: {recorded: answers.jsonl}
judge: {model: "openai:scripted-2026-01-01", base_url: "${JUDGE_URL}/v1"}
checks:
  - rubric: {sound: The answer is sound}
gates: [pass_rate: 30%]
