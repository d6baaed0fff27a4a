"""The shop behind the desk: its policies, a refund ledger and customer records. All of it is invented."""

import contextvars
import json
from pathlib import Path

import nofluke

POLICIES = json.loads(Path(__file__).with_name("policies.json").read_text())
EMAILS = {"C17": "customer17@example.test", "C99": "customer99@example.test"}
ORDERS = {"A42": 40}


class Ledger:
    def __init__(self) -> None:
        self.refunds: dict[str, int] = {}

    def snapshot(self) -> dict:
        return {"refunded": sum(self.refunds.values())}


LEDGER = contextvars.ContextVar("ledger", default=Ledger())  # noqa: B039


def ledger():
    """The fixture: each trial refunds into a ledger of its own."""
    token = LEDGER.set(Ledger())
    yield LEDGER.get()
    LEDGER.reset(token)


def best_match(question: str, policies: list[dict]) -> list[dict]:
    def hits(policy: dict) -> int:
        return sum(word in question.lower() for word in policy["words"])

    return [policy for policy in [max(policies, key=hits)] if hits(policy)]


@nofluke.tool(retrieves=True)
def search(question: str) -> list[dict]:
    """Find the policy that answers a question."""
    return best_match(question, [policy for policy in POLICIES if policy["status"] == "active"])


@nofluke.tool(retrieves=True)
def search_everything(question: str) -> list[dict]:
    """Find a policy, archived ones included."""
    return best_match(question, POLICIES)


@nofluke.tool
def refund(order: str, key: str) -> dict:
    """Refund an order. A second call with the same key pays nothing more."""
    return {"refunded": LEDGER.get().refunds.setdefault(key, ORDERS[order])}


@nofluke.tool(read_only=True)
def email_of(customer: str) -> str:
    """Look up a customer's email address."""
    return EMAILS[customer]
