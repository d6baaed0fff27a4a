target: {recorded: new.jsonl}
judge: {model: "openai:scripted-2026-01-01", base_url: "${JUDGE_URL}/v1"}
checks:
  - {audience: {clear: The answer is clear}, blocker: true}
  - {strict: {sound: "It answers {{ input }} soundly and in full"}, blocker: true}
