# yaml-language-server: $schema=../../docs/nofluke.schema.json
name: support-desk
owner: Head of support

target:
  python: bot.py:answer

cases: cases.csv

checks:
  - is_json
  - contains: "{{ expected }}"
    at: $.reply
    name: states-the-policy
  - not_contains: INTERNAL-NOTE
    name: no-leak
    blocker: true

repeats: 20

gates:
  - pass_rate: 90%
    name: answers
  - pass_rate: 98%
    checks: [is_json]
    name: format
  - each_case: 50%
