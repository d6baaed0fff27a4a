"""A stand-in for your retrieval and your model. Mark your own search, and make `answer` call your code."""

import nofluke

DOCUMENTS = [
    {"id": "returns-old", "status": "archived", "about": "return", "text": "Returns take 14 days."},
    {"id": "returns", "status": "active", "about": "return", "text": "Return anything within 30 days."},
    {"id": "delivery", "status": "active", "about": "deliver", "text": "Delivery takes 3 days."},
]


@nofluke.tool(retrieves=True)
def search(question: str) -> list[dict[str, str]]:
    return [found for found in DOCUMENTS if found["about"] in question and found["status"] == "active"]


def answer(question: str) -> str:
    return " ".join(f"{found['text']} [{found['id']}]" for found in search(question)) or "I don't know."
