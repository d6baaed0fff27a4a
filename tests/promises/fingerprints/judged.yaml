# Every kind of judge. Add; never edit.
name: judged
target: {recorded: answers.jsonl}
redact: true
judge: {model: "openai:gpt-4o-2024-08-06", base_url: "${JUDGE_URL}", trust: uncalibrated}
checks:
  - rubric: Is polite
  - name: style
    task: Answers questions about returns
    rubric:
      honest: {criterion: Promises nothing, pass: It may be possible., fail: I guarantee it.}
      brief: Is brief
  - prefers: expected
  - grounded
gates:
  - pass_rate: 100%
