# The steps that were found for this suite's goals. Commit this file, so that runs replay them with no model.
# You may edit or remove an entry. `nofluke run --replan` finds new steps.
format: 1
goals:
  - goal: Say "good"
    target: target
    steps:
      - fill: Message
        with: good
      - click: Send
      - wait: settled
