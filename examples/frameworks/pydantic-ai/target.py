from app import agent


async def answer(question):
    return await agent.run(question)
