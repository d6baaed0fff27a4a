# Every kind of target and check, each as it was written when its fingerprint was pinned. Add; never edit.
name: every-kind
targets:
  python: {python: bot.py:answer}
  python-with-more: {python: bot.py:answer, fixture: bot.py:ledger, sources: [prompt.txt], version: "7"}
  model: {model: "openai:gpt-4o-mini-2024-07-18", base_url: "http://127.0.0.1:9/v1"}
  model-with-more:
    model: anthropic:claude-sonnet-5
    base_url: http://127.0.0.1:9
    system: Be brief
    prompt: {file: prompt.txt}
    params: {temperature: 0}
    tools: [bot.py:lookup]
  http:
    http: http://127.0.0.1:9/chat
    headers: {Authorization: Bearer made-up-token, X-Team: desk}
    body: {message: "{{ input }}"}
    output: $.reply
  http-from-a-variable: {http: "${DESK_WEBHOOK_URL}", headers: {X-Database-Dsn: "${DESK_DSN}"}}
  command: {command: [cat, bot.py], stdin: "{{ input }}"}
  recorded: {recorded: answers.jsonl}
  browser: {browser: "http://127.0.0.1:9/", steps: [{fill: Question, with: "{{ input }}"}], read: Answer}
judge: {model: "openai:gpt-4o-2024-08-06", base_url: "http://127.0.0.1:9/v1"}
cases:
  - {id: en, input: "Return?", expected: 30 days, relevance: [returns], tags: [refunds], amount: 1200}
  - {input: 可以退货吗？ Größe İade, expected: 三十天, relevance: [returns], amount: "3,5", blocker: true}
checks:
  - equals: "{{ expected }}"
  - {one_of: [a, b], ignore_case: true}
  - {contains: days, ignore_punctuation: true, when: [refunds]}
  - contains_any: [a, b]
  - {not_contains: INTERNAL, blocker: true}
  - matches: 'in {{ expected }}\b'
  - not_matches: '\d{16}'
  - min_length: 1
  - max_length: 500
  - refuses: false
  - {similar: thirty days, min: 0.5, model: "openai:text-embedding-3-small", base_url: "http://127.0.0.1:9/v1"}
  - {is_json: true, unwrap: true}
  - {json_schema: {type: object}, at: $.order}
  - required: [order]
  - between: [0, 1]
  - has_number: 1200
  - {has_number: "{{ amount }}", tolerance: 0.5, name: amount}
  - max_latency: 2s
  - max_cost: 0.01
  - {max_tokens: 500, of: output}
  - python: bot.py:is_short
  - recorded: ok
  - {recorded_score: quality, min: 3}
  - todo: Tone
  - {retrieved: [returns], within: 1}
  - not_retrieved: [archived]
  - documents: {status: active}
  - cites
  - ndcg: 10
  - recall: 10
  - mrr: 10
  - {calls_tool: lookup, arguments: {order: A1}, times: 1}
  - never_calls: refund
  - tool_order: [lookup, refund]
  - tool_arguments: {lookup: {type: object}}
  - max_tool_calls: 5
  - no_loop
  - writes_within: out
  - state: {refunded: 0}
  - {no_leak: [li.test@example.com], lookalikes: true}
  - route: {tools: [refund]}
  - rubric: Is polite
  - {rubric: {honest: Promises nothing, brief: Is brief}, name: style, votes: 3, task: Support, vision: true}
  - {prefers: expected, panel: ["openai:judge-a", "openai:judge-b"]}
  - grounded
scores:
  overall: {ndcg: 80%, recall: 20%}
gates:
  - pass_rate: 90%
  - each_case: 50%
