"""A stand-in for your retrieval and your model. Mark your own search, and make `answer` call your code."""

import nofluke

DOCUMENTS = [
    {"id": "returns-old", "status": "archived", "about": "return", "text": "Returns take 14 days."},
    {"id": "returns", "status": "active", "about": "return", "text": "Return anything within 30 days."},
    {"id": "delivery", "status": "active", "about": "deliver", "text": "Delivery takes 3 days."},
]


@nofluke.tool(retrieves=True)
def search(question: str) -> list[dict[str, str]]:
    return [doc for doc in DOCUMENTS if doc["about"] in question and doc["status"] == "active"]


def answer(question: str) -> str:
    cited = [f"{doc['text']} [{doc['id']}]" for doc in search(question)]
    return " ".join(cited) or "I don't know."
