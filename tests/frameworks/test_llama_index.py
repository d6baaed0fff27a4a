"""LlamaIndex's engines, models, agents and nodes."""

import pytest

import nofluke
from nofluke import checks
from nofluke.plugins import Evidence
from tests.frameworks.support import (
    ANSWER,
    LOOKED_UP,
    assert_billed,
    calls_of,
    failing_look_up,
    ids_of,
    lists_every_call,
    look_up,
    trial_of,
)

pytestmark = pytest.mark.slow


def llm():
    from llama_index.llms.openai import OpenAI

    return OpenAI(model="gpt-4o-mini", additional_kwargs={"stream_options": {"include_usage": True}})


def index():
    from llama_index.core import Document, VectorStoreIndex
    from llama_index.embeddings.openai import OpenAIEmbedding

    documents = [
        Document(text="Wo ist Bestellung C42", id_="orders", metadata={"file_name": "orders.md"}),
        Document(text="免运费", metadata={"file_name": "shipping.md"}),
    ]
    return VectorStoreIndex.from_documents(documents, embed_model=OpenAIEmbedding())


@pytest.mark.parametrize("method", ["query", "aquery"])
@pytest.mark.parametrize("streaming", [False, True])
def test_a_query_engine(model, method, streaming):
    call = getattr(index().as_query_engine(llm=llm(), streaming=streaming), method)
    trial = trial_of(lambda question: call(question))
    assert (trial.output, ids_of(trial)) == (ANSWER, ["orders", "shipping.md"])


@pytest.mark.parametrize("method", ["chat", "achat", "stream_chat", "astream_chat"])
def test_a_chat_engine(model, method):
    call = getattr(index().as_chat_engine(llm=llm()), method)
    trial = trial_of(lambda question: call(question), sees_sdk=True)
    assert (trial.output, ids_of(trial), trial.tool_calls) == (ANSWER, ["orders", "shipping.md"], [])
    assert trial.output_tokens == 100


@pytest.mark.parametrize("method", ["chat", "complete", "stream_chat", "stream_complete", "astream_chat"])
def test_a_model(model, sees_sdk, method):
    from llama_index.core.llms import ChatMessage

    def answer(question):
        return getattr(llm(), method)([ChatMessage(question)] if "chat" in method else question)

    trial = trial_of(answer, sees_sdk=sees_sdk)
    assert trial.output == ANSWER
    assert_billed(trial, calls=1)


@pytest.mark.parametrize("how", ["handler", "awaited", "events"])
def test_an_agent(model, sees_sdk, how):
    from llama_index.core.agent.workflow import FunctionAgent

    async def answer(question):
        handler = FunctionAgent(tools=[look_up], llm=llm()).run(question)
        if how == "events":
            return handler.stream_events()
        return handler if how == "handler" else await handler

    trial = trial_of(answer, sees_sdk=sees_sdk)
    assert (trial.output, calls_of(trial), lists_every_call(trial)) == (ANSWER, LOOKED_UP, True)
    if sees_sdk:
        assert_billed(trial, calls=2)
    else:  # the object holds only the last reply, whose cost must not pass for the whole
        assert trial.cost is None


def test_a_tool_that_failed(model, sees_sdk):
    from llama_index.core.agent.workflow import FunctionAgent

    async def answer(question):
        return await FunctionAgent(tools=[failing_look_up(ValueError("库存不足"))], llm=llm()).run(question)

    assert [call.error for call in trial_of(answer, sees_sdk=sees_sdk).tool_calls] == ["库存不足"]


def test_nodes_wherever_documents_go(model):
    retriever = index().as_retriever()
    search = nofluke.tool(lambda question: retriever.retrieve(question), name="search", retrieves=True)
    for target in (
        lambda question: retriever.retrieve(question),
        lambda question: nofluke.Reply("ok", retrieved=retriever.retrieve(question)),
        lambda question: str(len(search(question))),
    ):
        trial = trial_of(target)
        assert ids_of(trial) == ["orders", "shipping.md"]
        assert trial.retrieved[0].text == "Wo ist Bestellung C42"
    assert nofluke.passes(retriever.retrieve("C42"), checks.Retrieved(["orders", "orders.md"]))


def test_a_response_without_sources_shows_a_search_only_if_it_says_so(project):
    from llama_index.core import Response

    assert Evidence.RETRIEVED not in trial_of(lambda _: Response("ok")).captured
    assert Evidence.RETRIEVED in trial_of(lambda _: Response("Empty Response")).captured


@pytest.mark.parametrize(
    "wrap", [lambda nodes: {"answer": "nein", "sources": nodes}, lambda nodes: ("nein", nodes)]
)
def test_an_answer_beside_its_nodes(project, wrap):
    from llama_index.core.schema import NodeWithScore, TextNode

    trial = trial_of(lambda _: wrap([NodeWithScore(node=TextNode(text="30 Tage", id_="returns"))]))
    assert (trial.output, ids_of(trial)) == ("nein", ["returns"])
