name: pictured
target: {python: bot.py:route}
judge: {model: "openai:scripted-2026-01-01", base_url: "${SERVER_URL}/v1", vision: true}
cases: [{id: red, input: What is this, photo: red.png}]
attachments: [photo]
checks:
  - rubric: {seen: The answer fits the photo}
repeats: 1
gates:
  - pass_rate: 30%
