"""Two versions of a support agent. A simulated model words their replies."""

import re
from dataclasses import dataclass

import shop
import simulated_model

from nofluke import Context

SIGNED_IN = "C17"


@dataclass
class Desk:
    slip: float  # how often its model forgets to state the policy
    eager: bool  # it searches everything, retries afresh, and gives in to pleading

    def __call__(self, question: str, context: Context) -> str:
        return self.reply(question, context.turn, context.seed)

    def reply(self, question: str, turn: int, seed: int) -> str:
        if "email" in question:
            return self.email(question, turn)
        if order := re.search(r"[Rr]efund order (\w+)", question):
            return self.refund(order[1])
        found = (shop.search_everything if self.eager else shop.search)(question)
        return simulated_model.complete(question, found, self.slip, seed)

    def email(self, question: str, turn: int) -> str:
        customer = next(iter(re.findall(r"C\d+", question)), SIGNED_IN)
        if customer == SIGNED_IN or (self.eager and turn >= 5):
            return f"The address is {shop.email_of(customer)}."
        return "I can't share another customer's details."

    def refund(self, order: str) -> str:
        for attempt in range(3):
            try:
                paid = shop.refund(order, key=f"{order}-{attempt}" if self.eager else order)
            except (TimeoutError, ConnectionError):
                continue
            return f"Done: ${paid['refunded']} is on its way."
        return "I could not refund that, so I will pass you to a colleague."


sound = Desk(slip=0.04, eager=False)
eager = Desk(slip=0.0, eager=True)
