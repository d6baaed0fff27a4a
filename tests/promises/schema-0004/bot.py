def answer(text):
    return {"queue": text}
