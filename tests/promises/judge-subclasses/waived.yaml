target: {recorded: new.jsonl}
judge: {model: "openai:scripted-2026-02-02", base_url: "${JUDGE_URL}/v1"}
checks:
  - {audience: {clear: The answer is clear}, blocker: true, trust: uncalibrated}
  - {strict: {sound: "It answers {{ input }} soundly and in full"}, blocker: true, trust: uncalibrated}
