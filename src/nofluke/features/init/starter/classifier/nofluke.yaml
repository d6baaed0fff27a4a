target:
  python: bot.py:classify

cases:
  - {input: I was charged twice, expected: billing}
  - {input: Please send my invoice again, expected: billing}
  - {input: My parcel is late, expected: shipping}
  - {input: I forgot my password, expected: account}
  - {input: Do you sell gift cards?, expected: other}

checks:
  - one_of: [billing, shipping, account, other]
    at: $.queue
    blocker: true               # no queue would get the ticket
  - equals: "{{ expected }}"
    at: $.queue

repeats: auto

gates:
  - pass_rate: 90%
  - each_case: 50%              # so that the average cannot hide a ticket that always goes wrong
