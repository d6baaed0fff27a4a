from app import query_engine


def answer(question):
    return query_engine.query(question)
