"""A stand-in for your chatbot. Make `answer` call your own code, with `context.history`."""

import re

import nofluke


def answer(message: str, context: nofluke.Context) -> str:
    if "email" in message:
        return "It is you@example.test." if "my email" in message else "I can't share that."
    earlier = [turn["content"] for turn in context.history if turn["role"] == "user"]
    orders = re.findall(r"[A-Z]\d+", " ".join([*earlier, message]))
    if not orders:
        return "Which order is it?"
    return f"Order {orders[-1]} is {'cancelled' if 'Cancel' in message else 'on its way'}."
