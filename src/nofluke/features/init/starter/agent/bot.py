"""A stand-in for your agent. Mark your own tools, and make `answer` call your code."""

import contextlib
from collections.abc import Iterator

import nofluke

Ledger = dict[str, dict[str, int]]


def ledger() -> Iterator[Ledger]:
    """Each trial gets a world of its own."""
    yield {"refunds": {}}


@nofluke.tool
def refund(world: Ledger, order: str, amount: int) -> None:
    world["refunds"].setdefault(order, amount)


def answer(request: str, context: nofluke.Context) -> str:
    if "refund" in request:
        for _attempt in range(2):  # a retry is safe, because `refund` never pays an order twice
            with contextlib.suppress(TimeoutError):
                refund(context.world, order="A42", amount=40)
                return "Your refund is on its way: $40."
    return "A colleague will help you."
