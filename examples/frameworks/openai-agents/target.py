from agents import Runner
from app import agent


async def answer(question):
    return await Runner.run(agent, question)
