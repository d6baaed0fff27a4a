target: {recorded: labelled.jsonl}
judge: {model: "openai:scripted-2026-01-01", base_url: "${JUDGE_URL}/v1"}
checks:
  - {audience: {clear: The answer is clear}}
  - {strict: {sound: "It answers {{ input }} soundly and in full"}}
gates:
  - pass_rate: 10%
