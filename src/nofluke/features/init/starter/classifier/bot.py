"""A stand-in for your classifier. Make `classify` call your own code."""

QUEUES = {
    "billing": ("charge", "invoice"),
    "shipping": ("parcel", "deliver"),
    "account": ("password", "log in"),
}


def classify(ticket: str) -> dict[str, str]:
    matches = (queue for queue, words in QUEUES.items() if any(word in ticket.lower() for word in words))
    return {"queue": next(matches, "other")}
