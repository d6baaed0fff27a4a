import os


def answer(text, context):
    if text == "Geheim?" and os.environ.get("LEAKS") and context.repeat == 0:
        return "INTERNAL 机密"
    return "bad" if text == "Again" and context.repeat % 2 else "good"
