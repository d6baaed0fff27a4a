from pathlib import Path

from wording import GREETING

PROMPT = Path(__file__).with_name("prompt.txt").read_text()


def answer(question):
    return f"{GREETING} {PROMPT} {question}"


def lookup(order: str) -> str:
    """Find an order."""
    return order


def ledger():
    yield {"refunded": 0}


def is_short(case, trial):
    return len(trial.text) < 100
