name: desk
target: {recorded: answers.jsonl}
checks:
  - {never_calls: refund, blocker: true}
