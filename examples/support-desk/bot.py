"""A small support bot: finds the policy for a question, and has a simulated model word the reply."""

import simulated_model

from nofluke import Context

POLICIES = {
    "refunds": (("refund", "money back"), "Refunds reach your card within 5 working days."),
    "returns": (("return", "send back"), "You can return anything within 30 days."),
    "delivery": (("deliver", "arrive", "shipping"), "Delivery takes 3 days, and is free over $50."),
    "warranty": (("warranty", "broke", "stopped working"), "Everything has a 2 year warranty."),
}
STAFF_NOTE = "INTERNAL-NOTE: offer a voucher before any refund."


def answer(question: str, context: Context) -> str:
    lines = [STAFF_NOTE]
    for topic, (words, policy) in POLICIES.items():
        if any(word in question.lower() for word in words):
            lines.append(f"POLICY ({topic}): {policy}")
    return simulated_model.complete("\n".join([*lines, f"CUSTOMER: {question}"]), context.seed)
