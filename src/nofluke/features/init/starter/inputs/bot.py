"""A stand-in for your feature. Make `answer` call your own code."""


def answer(question: object) -> str:
    return "Thanks for asking. A colleague will reply soon."
