from app import agent


def answer(question):
    return agent.invoke({"messages": [("user", question)]})
