"""A simulated model. It rephrases, and sometimes slips, as a real one does, but needs no key."""

import json
import random
import re

OPENINGS = ["Thanks for asking.", "Good question.", "Happy to help.", "Of course."]
SLIP = 0.02  # how often it forgets to state the policy
SLIP_WHEN_RAMBLING = 0.25  # long questions distract it


def complete(prompt: str, seed: int) -> str:
    """Answers from the POLICY line of the prompt, as JSON."""
    luck = random.Random(seed)
    policy = re.search(r"^POLICY \((\w+)\): (.*)$", prompt, re.MULTILINE)
    question = prompt.rpartition("CUSTOMER: ")[2]
    if policy is None:
        topic, reply = "other", "I can't help with that, but I will pass you to a colleague."
    elif luck.random() < (SLIP_WHEN_RAMBLING if len(question) > 100 else SLIP):
        topic, reply = policy[1], f"{luck.choice(OPENINGS)} Our help pages cover that."
    else:
        topic, reply = policy[1], f"{luck.choice(OPENINGS)} {policy[2]}"
    return json.dumps({"topic": topic, "reply": reply})
