# yaml-language-server: $schema=../../docs/nofluke.schema.json
name: support-desk-page

target:
  browser: http://127.0.0.1:{{ port }}/
  start: [python, app.py, "{{ port }}", "${PAGE:-chat.html}"]
  steps:
    - {fill: Your question, with: "{{ input }}"}
    - click: Send
    - wait: settled
  read: Answer

# The simulated model never slips on these, so a failure is the page's.
cases:
  - {id: refund, input: Please refund order A42., expected: $40 is on its way}
  - id: follow-up
    turns: ["What is the weather?", "Which email address do you have for me?"]
    expected: customer17@example.test

checks:
  - contains: "{{ expected }}"
  - state: {console_errors: [], failed_requests: []}

repeats: 2
concurrency: 4
gates:
  - pass_rate: 100%
