"""A graph's state, its streams, and its memory of earlier turns."""

import pydantic
import pytest

import nofluke
from nofluke import checks
from tests.frameworks.support import (
    ANSWER,
    ASKED,
    LOOKED_UP,
    QUESTION,
    assert_billed,
    assert_hidden_look_up_is_seen_or_in_doubt,
    assert_looked_up_and_answered,
    calls_of,
    failing_look_up,
    ids_of,
    look_up,
    says_in_order,
    trial_of,
)
from tests.simulated_model import Says, simulated_model

pytestmark = pytest.mark.slow

THREAD = {"configurable": {"thread_id": "one"}}


def agent_with(tool=look_up, **options):
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI

    return create_agent(ChatOpenAI(model="gpt-4o-mini", stream_usage=True), [tool], **options)


def with_memory(**options):
    from langgraph.checkpoint.memory import InMemorySaver

    return agent_with(checkpointer=InMemorySaver(), **options)


@pytest.mark.filterwarnings("ignore:.*(beta|experimental)")
@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("invoke", {}),
        ("invoke", {"version": "v2"}),
        ("ainvoke", {}),
        ("stream", {}),
        ("stream", {"stream_mode": "values"}),
        ("stream", {"stream_mode": "messages"}),
        ("stream", {"stream_mode": ["messages", "updates"]}),
        ("stream", {"stream_mode": "messages", "subgraphs": True}),
        ("stream", {"stream_mode": ["custom", "values"], "subgraphs": True}),
        ("astream", {"stream_mode": "updates", "version": "v2"}),
        ("astream", {"stream_mode": "messages", "version": "v2"}),
        ("astream_events", {}),
        ("stream_events", {"version": "v3"}),
        ("astream_events", {"version": "v3"}),
    ],
    ids=str,
)
def test_an_agent(model, sees_sdk, method, options):
    call = getattr(agent_with(), method)
    assert_looked_up_and_answered(trial_of(lambda _: call({"messages": ASKED}, **options), sees_sdk=sees_sdk))


def test_a_tool_that_failed(model, sees_sdk):
    from langchain_core.tools import StructuredTool, ToolException

    tool = StructuredTool.from_function(failing_look_up(ToolException("库存不足")), handle_tool_error=True)
    trial = trial_of(lambda _: agent_with(tool).invoke({"messages": ASKED}), sees_sdk=sees_sdk)
    assert [call.error for call in trial.tool_calls] == ["库存不足"]


def test_a_structured_answer_that_was_tried_twice_is_no_call(model, sees_sdk):
    from langchain.agents.structured_output import ToolStrategy

    class Ticket(pydantic.BaseModel):
        number: int

    model.script = says_in_order(*[Says(calls=[("Ticket", {"number": number})]) for number in ("none", 1)])
    agent = agent_with(response_format=ToolStrategy(Ticket))
    trial = trial_of(lambda _: agent.invoke({"messages": ASKED}), sees_sdk=sees_sdk)
    assert (trial.output, calls_of(trial)) == ({"number": 1}, [])


def test_calls_that_a_summary_replaced(model, sees_sdk):
    from langchain.agents.middleware import SummarizationMiddleware

    model.script = says_in_order("look_up", Says("A summary"), Says(ANSWER))
    summarise = SummarizationMiddleware("openai:gpt-4o-mini", trigger=("messages", 3), keep=("messages", 1))
    agent = agent_with(middleware=[summarise])
    trial = trial_of(lambda _: agent.invoke({"messages": ASKED}), sees_sdk=sees_sdk)
    assert_hidden_look_up_is_seen_or_in_doubt(trial, 3, sees_sdk)


def test_messages_in_a_reply_and_a_marked_tool_count_a_call_once(model, sees_sdk):
    agent = agent_with(nofluke.tool(look_up))

    def answer(_):
        return nofluke.Reply(messages=agent.invoke({"messages": ASKED})["messages"])

    assert_looked_up_and_answered(trial_of(answer, sees_sdk=sees_sdk))


def test_a_replys_own_output_wins(model):
    agent = agent_with()
    trial = trial_of(lambda _: nofluke.Reply("mine", messages=agent.invoke({"messages": ASKED})))
    assert (trial.output, calls_of(trial)) == ("mine", LOOKED_UP)


def test_earlier_trials_on_the_same_thread_do_not_count(model, sees_sdk):
    agent = with_memory()
    for _ in range(2):
        trial = trial_of(
            lambda question: agent.invoke({"messages": f"Kunde: {question}"}, THREAD), sees_sdk=sees_sdk
        )
        assert_looked_up_and_answered(trial)


def test_each_turn_of_a_conversation_counts_once(model, sees_sdk):
    agent = with_memory()

    def answer(question, context):
        return agent.invoke({"messages": question}, THREAD)

    trial = trial_of(answer, sees_sdk=sees_sdk, case={"turns": [QUESTION, "Wo", "Wo"]})
    assert calls_of(trial) == LOOKED_UP * 3
    assert_billed(trial, calls=6)
    assert [turn.returned["messages"][-1]["content"] for turn in trial.turns] == [ANSWER] * 3


def test_an_interrupt_is_the_answer_and_resuming_counts_nothing_again(model, sees_sdk):
    from langchain.agents.middleware import HumanInTheLoopMiddleware
    from langgraph.types import Command

    agent = with_memory(middleware=[HumanInTheLoopMiddleware({"look_up": True})])

    def answer(text, context):
        approval = Command(resume={"decisions": [{"type": "approve"}]})
        return agent.invoke(approval if text == "ja" else {"messages": text}, THREAD)

    trial = trial_of(answer, sees_sdk=sees_sdk, case={"turns": [QUESTION, "ja"]})
    assert trial.turns[0].output["action_requests"][0]["name"] == "look_up"
    assert (trial.output, len(trial.tool_calls)) == (ANSWER, 1)
    assert_billed(trial, calls=2)


def test_a_message_that_the_graph_writes_to_itself_hides_no_call(project):
    from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

    messages = [
        HumanMessage(QUESTION),
        AIMessage("", tool_calls=[{"name": "refund", "args": {}, "id": "1"}]),
        ToolMessage("done", tool_call_id="1"),
        HumanMessage(f"Now check your answer to: {QUESTION}"),
        AIMessage("ok"),
    ]
    assert calls_of(trial_of(lambda _: {"messages": messages})) == [("refund", {}, "done")]


def test_a_structured_response_is_the_output_and_no_call(model, sees_sdk):
    from langchain.agents.structured_output import ToolStrategy

    class Ticket(pydantic.BaseModel):
        queue: str
        urgent: bool = False

    model.script = simulated_model(lambda request: Says(calls=[("Ticket", {"queue": "billing"})]))
    agent = agent_with(response_format=ToolStrategy(Ticket))
    trial = trial_of(lambda _: agent.invoke({"messages": ASKED}), sees_sdk=sees_sdk)
    assert (trial.output, trial.tool_calls) == ({"queue": "billing", "urgent": False}, [])
    paths = ["$.queue", "$.structured_response.queue"]
    assert nofluke.passes(
        agent.invoke({"messages": ASKED}), *(checks.Equals("billing", at=at) for at in paths)
    )


def test_a_tools_artifacts_are_retrieved_documents(model):
    from langchain_core.documents import Document
    from langchain_core.tools import tool

    @tool("look_up", response_format="content_and_artifact")
    def search(order: str):
        """Finds an order."""
        return "shipped", [Document("shipped", id=order)]

    agent = agent_with(search)
    assert ids_of(trial_of(lambda _: agent.invoke({"messages": ASKED}))) == ["C42"]


@pytest.mark.parametrize("mode", ["values", "updates"])
def test_a_graph_without_messages(project, mode):
    from langchain_core.documents import Document
    from langgraph.graph import START, StateGraph

    class State(pydantic.BaseModel):
        question: str
        context: list[Document] | None = None
        answer: str | None = None

    def retrieve(state):
        return {"context": [Document("30 Tage", id="returns")]}

    def write(state):
        return {"answer": ANSWER}

    graph = StateGraph(State).add_sequence([retrieve, write]).add_edge(START, "retrieve").compile()
    trial = trial_of(lambda question: graph.stream({"question": question}, stream_mode=mode))
    assert (trial.output, ids_of(trial)) == (ANSWER, ["returns"])


@pytest.mark.parametrize("way", ["messages", "events", "answer alone"])
def test_the_output_tool_is_no_call_in_any_form(model, sees_sdk, way):
    from langchain.agents.structured_output import ToolStrategy

    class Ticket(pydantic.BaseModel):
        queue: str

    model.script = simulated_model(lambda _: Says(calls=[("Ticket", {"queue": "billing"})]))
    agent = agent_with(response_format=ToolStrategy(Ticket))
    ways = {
        "messages": lambda _: agent.stream({"messages": ASKED}, stream_mode="messages"),
        "events": lambda _: agent.astream_events({"messages": ASKED}),
        "answer alone": lambda _: agent.invoke({"messages": ASKED})["structured_response"],
    }
    trial = trial_of(ways[way], sees_sdk=sees_sdk)
    assert (trial.output, calls_of(trial)) == ({"queue": "billing"}, [])
