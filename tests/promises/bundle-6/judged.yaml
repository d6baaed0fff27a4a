name: judged
target: {recorded: answers.jsonl}
judge: {model: "openai:scripted-2026-01-01", base_url: "${SERVER_URL}/v1"}
checks:
  - rubric: {sound: {criterion: "The answer is sound", fail: ["(input: question 78) bad answer 78.", "(input: question 47) bad answer 47.", "(input: question 44) bad answer 44.", "(input: question 79) bad answer 79."]}}
gates:
  - pass_rate: 30%
