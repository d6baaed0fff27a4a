"""A stand-in for your feature. Make `answer` call your own code."""

import random

FACTS = {
    "open": "we are open 9 to 5",
    "return": "you can return anything within 30 days",
    "delivery": "delivery takes 3 days",
}


def answer(question: str) -> str:
    fact = next((fact for word, fact in FACTS.items() if word in question), "I don't know")
    return f"{random.choice(['Hello', 'Thanks for asking', 'Good question'])}, {fact}."
