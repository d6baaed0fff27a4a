# yaml-language-server: $schema=../../docs/nofluke.schema.json
name: ticket-router
owner: Head of support

# Real answers from SmolLM2-1.7B-Instruct. `--profile live` asks a model again.
targets:
  plain: {recorded: answers/plain.jsonl}
  examples: {recorded: answers/examples.jsonl}
baseline: plain

cases: cases.csv

checks:
  - one_of: [billing, shipping, technical, account]
    ignore_case: true
    ignore_punctuation: true
    name: names-a-queue
  - equals: "{{ expected }}"
    ignore_case: true
    ignore_punctuation: true
    name: right-queue

gates:
  - pass_rate: 90%
    checks: [names-a-queue]
  - pass_rate: 80%
    checks: [right-queue]
  - max_drop: 10%
    by: expected

profiles:
  live:
    repeats: 5
    concurrency: ${CONCURRENCY:-4}
    targets:
      plain: &model
        model: ${MODEL:-openai:gpt-4o-mini-2024-07-18}
        base_url: ${MODEL_URL:-https://api.openai.com/v1}
        system: {file: prompts/plain.md}
        prompt: "Ticket: {{ input }}\nQueue:"
        params: {temperature: 0.7, max_tokens: 12}
      examples: &with-examples
        <<: *model
        system: {file: prompts/examples.md}

  # For `nofluke mutate --prompt`.
  rules:
    concurrency: ${CONCURRENCY:-4}
    budget: {calls: 720}
    targets:
      plain: *model
      examples: *with-examples

  # Untidy tickets, for `examples` alone. `plain` keeps its recorded answers.
  varied:
    repeats: 4
    concurrency: ${CONCURRENCY:-4}
    variations: [typos, upper_case, announced_test]
    targets:
      examples: *with-examples
