"""The results of the OpenAI Agents SDK."""

import pydantic
import pytest

import nofluke
from tests.frameworks.support import (
    ANSWER,
    assert_billed,
    assert_hidden_look_up_is_seen_or_in_doubt,
    assert_looked_up_and_answered,
    look_up,
    says_in_order,
    trial_of,
)
from tests.simulated_model import Says, calling_then_saying, simulated_model

pytestmark = pytest.mark.slow


def agent_with(api="OpenAIResponsesModel", **options):
    import agents
    import openai

    # The SDK's default client is shared by the process, and each test has a loop and a server of its own.
    model = getattr(agents, api)("gpt-4o-mini", openai.AsyncOpenAI())
    settings = agents.ModelSettings(include_usage=True)
    return agents.Agent(options.pop("name", "Orders"), model=model, model_settings=settings, **options)


@pytest.mark.parametrize("api", ["OpenAIResponsesModel", "OpenAIChatCompletionsModel"])
@pytest.mark.parametrize("how", ["run", "streamed", "events", "in-a-reply"])
def test_a_run(model, sees_sdk, api, how):
    from agents import Runner, function_tool

    agent = agent_with(api, tools=[function_tool(nofluke.tool(look_up) if sees_sdk else look_up)])

    async def answer(question):
        if how == "run":
            return await Runner.run(agent, question)
        result = Runner.run_streamed(agent, question)
        if how == "events":
            return result.stream_events()
        return result if how == "streamed" else nofluke.Reply(result)

    assert_looked_up_and_answered(trial_of(answer, sees_sdk=sees_sdk))


def test_a_sub_agents_calls(model, sees_sdk):
    from agents import Runner, function_tool

    delegating = Says(calls=[("delegate", {"input": "C42"})])
    model.script = says_in_order(delegating, "look_up", Says("found"), Says(ANSWER))
    agent = agent_with(tools=[agent_with(tools=[function_tool(look_up)]).as_tool("delegate", "Finds orders")])
    trial = trial_of(lambda question: Runner.run(agent, question), sees_sdk=sees_sdk)
    assert_hidden_look_up_is_seen_or_in_doubt(trial, 4, sees_sdk)


def test_a_handoff_is_a_call(model, sees_sdk):
    from agents import Runner

    model.script = calling_then_saying("transfer_to_billing", {}, ANSWER)
    agent = agent_with(handoffs=[agent_with(name="billing")])
    trial = trial_of(lambda question: Runner.run(agent, question), sees_sdk=sees_sdk)
    assert (trial.output, [call.name for call in trial.tool_calls]) == (ANSWER, ["transfer_to_billing"])
    assert_billed(trial, calls=2)


def test_a_structured_final_output(model):
    from agents import Runner

    class Ticket(pydantic.BaseModel):
        queue: str

    model.script = simulated_model(lambda request: Says('{"queue": "billing"}'))
    agent = agent_with(output_type=Ticket)
    assert trial_of(lambda question: Runner.run(agent, question)).output == {"queue": "billing"}


def test_a_call_that_waits_for_approval_counts_once(model, sees_sdk):
    from agents import Runner, function_tool

    agent = agent_with(tools=[function_tool(look_up, needs_approval=True)])
    trial = trial_of(lambda question: Runner.run(agent, question), sees_sdk=sees_sdk)
    assert (trial.output, [call.name for call in trial.tool_calls]) == ("", ["look_up"])
