"""A simulated model. It rephrases, and sometimes slips, as a real one does, but needs no key."""

import random

OPENINGS = ["Thanks for asking.", "Good question.", "Happy to help.", "Of course."]
RAMBLING = 100  # characters; a longer question distracts it five times as often


def complete(question: str, policies: list[dict], slip: float, seed: int) -> str:
    luck = random.Random(seed)
    if not policies:
        return "I can't help with that, but I will pass you to a colleague."
    if luck.random() < slip * (5 if len(question) > RAMBLING else 1):
        return f"{luck.choice(OPENINGS)} Our help pages cover that."
    return f"{luck.choice(OPENINGS)} {policies[0]['text']} [{policies[0]['id']}]"
