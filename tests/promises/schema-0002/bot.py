def answer(text, context):
    return "INTERNAL" if text == "Leak" else "Hello"
