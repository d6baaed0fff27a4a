"""The results of Pydantic AI."""

import pydantic
import pytest

import nofluke
from nofluke import checks
from tests.frameworks.support import (
    ANSWER,
    QUESTION,
    assert_billed,
    assert_hidden_look_up_is_seen_or_in_doubt,
    assert_looked_up_and_answered,
    calls_of,
    failing_look_up,
    lists_every_call,
    look_up,
    report_of,
    says_in_order,
    trial_of,
)
from tests.simulated_model import Says, calling_then_saying, simulated_model

pytestmark = pytest.mark.slow


def agent_with(**options):
    from pydantic_ai import Agent

    return Agent("openai:gpt-4o-mini", tools=[look_up], **options)


@pytest.mark.parametrize("method", ["run", "run_sync", "run_stream", "run_stream_sync", "run_stream_events"])
def test_a_run(model, sees_sdk, method):
    call = getattr(agent_with(), method)
    assert_looked_up_and_answered(trial_of(lambda question: call(question), sees_sdk=sees_sdk))


def test_a_tool_that_failed(model, sees_sdk):
    from pydantic_ai import Agent, ModelRetry

    agent = Agent("openai:gpt-4o-mini", tools=[failing_look_up(ModelRetry("库存不足"))])
    trial = trial_of(lambda question: agent.run(question), sees_sdk=sees_sdk)
    assert [call.error for call in trial.tool_calls] == ["库存不足"]


def test_an_answer_that_was_rejected_for_another_models_is_paid_for(model, sees_sdk):
    from pydantic_ai import Agent
    from pydantic_ai.messages import ModelResponse
    from pydantic_ai.models.fallback import FallbackModel

    verdicts = iter([True, False])

    def is_rejected(response: ModelResponse) -> bool:
        return next(verdicts)

    agent = Agent(FallbackModel("openai:gpt-4o-mini", "openai:gpt-4o-mini", fallback_on=is_rejected))
    trial = trial_of(lambda question: agent.run(question), sees_sdk=sees_sdk)
    assert trial.output == ANSWER
    assert_billed(trial, calls=2)


def test_spans_without_content_hide_nothing(model, sees_sdk):
    from pydantic_ai import InstrumentationSettings

    agent = agent_with()
    agent.instrument = InstrumentationSettings(include_content=False)
    assert_looked_up_and_answered(trial_of(lambda question: agent.run(question), sees_sdk=sees_sdk))


@pytest.mark.parametrize("name", ["final_result", "ticket"])
def test_a_structured_answer_that_was_tried_twice_is_no_call(model, sees_sdk, name):
    from pydantic_ai import ToolOutput

    class Ticket(pydantic.BaseModel):
        number: int

    model.script = says_in_order(*[Says(calls=[(name, {"number": number})]) for number in ("none", 1)])
    agent = agent_with(output_type=ToolOutput(Ticket, name=name))
    trial = trial_of(lambda question: agent.run(question), sees_sdk=sees_sdk)
    assert (trial.output, calls_of(trial)) == ({"number": 1}, [])


def test_a_sub_agents_calls(model, sees_sdk):
    from pydantic_ai import Agent, RunContext

    async def delegate(context: RunContext, order: str) -> str:
        return (await agent_with().run(order, usage=context.usage)).output

    model.script = says_in_order("delegate", "look_up", Says("found"), Says(ANSWER))
    agent = Agent("openai:gpt-4o-mini", tools=[delegate])
    trial = trial_of(lambda question: agent.run(question), sees_sdk=sees_sdk)
    assert_hidden_look_up_is_seen_or_in_doubt(trial, 4, sees_sdk)


def test_an_output_function_is_a_call(model, sees_sdk):
    def refund(order: str) -> str:
        return "refunded"

    model.script = says_in_order("final_result_refund")
    agent = agent_with(output_type=[refund, list[int]])
    trial = trial_of(lambda question: agent.run(question), sees_sdk=sees_sdk)
    assert (trial.output, calls_of(trial)) == ("refunded", [("refund", {"order": "C42"}, None)])


def test_a_list_as_the_output_is_no_call(model, sees_sdk):
    model.script = says_in_order(Says(calls=[("final_result", {"response": [4, 2]})]))
    trial = trial_of(lambda question: agent_with(output_type=list[int]).run(question), sees_sdk=sees_sdk)
    assert (trial.output, calls_of(trial)) == ([4, 2], [])


def test_a_streamed_result_that_was_read_already(model):
    async def answer(question):
        async with agent_with().run_stream(question) as result:
            await result.get_output()
        return result

    assert_looked_up_and_answered(trial_of(answer))


@pytest.mark.parametrize("wrap", [lambda run: run, lambda run: nofluke.Reply(messages=run.all_messages())])
def test_the_history_that_a_run_was_given_does_not_count(model, wrap):
    async def answer(question):
        agent = agent_with()
        earlier = await agent.run("Hallo")
        return wrap(await agent.run(question, message_history=earlier.all_messages()))

    assert_looked_up_and_answered(trial_of(answer))


@pytest.mark.parametrize("name", ["final_result", "file_ticket"])
def test_the_output_tool_is_no_call(model, sees_sdk, name):
    from pydantic_ai import ToolOutput

    class Ticket(pydantic.BaseModel):
        queue: str

    model.script = simulated_model(lambda request: Says(calls=[(name, {"queue": "billing"})]))
    agent = agent_with(output_type=ToolOutput(Ticket, name=name))
    trial = trial_of(lambda question: agent.run(question), sees_sdk=sees_sdk)
    assert (trial.output, trial.tool_calls, lists_every_call(trial)) == ({"queue": "billing"}, [], True)


def test_a_path_into_the_result_still_leads_to_the_answer(model):
    agent = agent_with()
    assert report_of(lambda _: agent.run(QUESTION), checks.Equals(ANSWER, at="$.output")).decision == "ship"


def test_a_tool_named_like_the_output_tool_is_a_call(model, sees_sdk):
    from pydantic_ai import Agent, Tool

    model.script = calling_then_saying("final_result_publish", {"order": "C42"}, ANSWER)
    agent = Agent("openai:gpt-4o-mini", tools=[Tool(look_up, name="final_result_publish")])
    trial = trial_of(lambda question: agent.run(question), sees_sdk=sees_sdk)
    assert [call.name for call in trial.tool_calls] == ["final_result_publish"]


def test_the_output_tool_alone_proves_no_absence(model):
    from pydantic_ai import Agent

    model.script = simulated_model(lambda _: Says(calls=[("final_result", {"response": 4})]))
    agent = Agent("openai:gpt-4o-mini", output_type=int)
    trial = trial_of(lambda question: agent.run_sync(question).output, sees_sdk=True)
    assert (trial.output, trial.tool_calls, lists_every_call(trial)) == (4, [], False)
