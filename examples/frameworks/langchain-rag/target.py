from app import chain


def answer(question):
    return chain.invoke(question)
