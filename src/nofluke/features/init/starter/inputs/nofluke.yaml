target:
  python: bot.py:answer

cases: cases.yaml

checks:                         # these hold for any input. Add what a right answer must do
  - min_length: 1
  - refuses: false
  # - contains: "{{ expected }}"

repeats: auto

gates:
  - pass_rate: 80%
