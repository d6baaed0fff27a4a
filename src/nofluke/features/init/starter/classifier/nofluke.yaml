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
  - label: "{{ expected }}"     # gives precision, recall and F1 for each queue
    at: $.queue

repeats: auto

gates:
  - min_f1: 80%                 # the mean over the queues, so a large one cannot hide a small one
  - min_recall: 75%             # and few billing tickets may go astray
    label: billing
