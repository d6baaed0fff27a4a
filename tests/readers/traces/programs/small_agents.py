"""Small agents that the instrumentations watch. Each asks the model at MODEL_URL until it answers."""

import json
import os

URL = os.environ["MODEL_URL"]
MODEL = "gpt-4o-mini"
POLICY = {"page_content": "Returns take 30 days.", "metadata": {"id": "policy"}}


def chat_loop(client, question, refund, *, stream=False):
    messages = [{"role": "user", "content": question}]
    while True:
        if stream:
            chunks = client.chat.completions.create(
                model=MODEL, messages=messages, stream=True, stream_options={"include_usage": True}
            )
            message = _whole_message(chunks)
        else:
            message = client.chat.completions.create(model=MODEL, messages=messages).choices[0].message
        if not message.tool_calls:
            return message.content
        messages.append(message.to_dict())
        for call in message.tool_calls:
            result = refund(**json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


def _whole_message(chunks):
    from openai.lib.streaming.chat import ChatCompletionStreamState

    state = ChatCompletionStreamState()
    for chunk in chunks:
        state.handle_chunk(chunk)
    return state.get_final_completion().choices[0].message


def responses_loop(client, question, refund):
    items = [{"role": "user", "content": question}]
    while True:
        reply = client.responses.create(model=MODEL, input=items)
        calls = [item for item in reply.output if item.type == "function_call"]
        if not calls:
            return reply.output_text
        for call in calls:
            result = refund(**json.loads(call.arguments))
            items += [
                call.to_dict(),
                {"type": "function_call_output", "call_id": call.call_id, "output": result},
            ]


def messages_loop(client, question, refund):
    messages = [{"role": "user", "content": question}]
    while True:
        reply = client.messages.create(model=MODEL, max_tokens=100, messages=messages)
        call = reply.content[-1]
        if call.type == "text":
            return call.text
        result = {"type": "tool_result", "tool_use_id": call.id, "content": refund(**call.input)}
        messages += [
            {"role": "assistant", "content": [call.to_dict()]},
            {"role": "user", "content": [result]},
        ]


def langchain_agent(question, callbacks=()):
    from langchain.agents import create_agent
    from langchain_core.documents import Document
    from langchain_core.retrievers import BaseRetriever
    from langchain_openai import ChatOpenAI

    class Policies(BaseRetriever):
        def _get_relevant_documents(self, query):
            return [Document(**POLICY)]

    def refund(order: str) -> str:
        """Refunds an order."""
        Policies().invoke(order)
        return "paid"

    agent = create_agent(ChatOpenAI(model=MODEL, base_url=f"{URL}/v1", api_key="none"), [refund])
    state = agent.invoke({"messages": [("user", question)]}, {"callbacks": list(callbacks)})
    return state["messages"][-1].content
