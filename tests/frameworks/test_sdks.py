"""The objects and streams of the OpenAI and Anthropic SDKs."""

import pydantic
import pytest

import nofluke
from nofluke import checks
from tests.frameworks.support import (
    ANSWER,
    ASKED,
    LOOKED_UP,
    assert_billed,
    calls_of,
    ending_of,
    failing_look_up,
    lists_every_call,
    look_up,
    report_of,
    says_in_order,
    trial_of,
)
from tests.simulated_model import Says, simulated_model
from tests.support import chat

pytestmark = pytest.mark.slow

CHAT = {"model": "gpt-4o-mini", "messages": ASKED}
USAGE = {"stream_options": {"include_usage": True}}
RESPONSE = {"model": "gpt-4o-mini", "input": ASKED}
MESSAGE = {"model": "claude-haiku-4-5", "messages": ASKED, "max_tokens": 200}
TOOLS = {"tools": [{"type": "function", "function": {"name": "look_up", "parameters": {}}}]}

OPENAI_CALLS = {
    "chat": lambda client: client.chat.completions.create(**CHAT),
    "parsed": lambda client: client.chat.completions.parse(**CHAT),
    "chat-stream": lambda client: client.chat.completions.create(**CHAT, **USAGE, stream=True),
    "chat-manager": lambda client: client.chat.completions.stream(**CHAT, **USAGE),
    "response": lambda client: client.responses.create(**RESPONSE),
    "response-stream": lambda client: client.responses.create(**RESPONSE, stream=True),
    "response-manager": lambda client: client.responses.stream(**RESPONSE),
}
ANTHROPIC_CALLS = {
    "message": lambda client: client.messages.create(**MESSAGE),
    "stream": lambda client: client.messages.create(**MESSAGE, stream=True),
    "manager": lambda client: client.messages.stream(**MESSAGE),
    "beta": lambda client: client.beta.messages.create(**MESSAGE),
    "beta-manager": lambda client: client.beta.messages.stream(**MESSAGE),
}


@pytest.mark.parametrize("client", ["OpenAI", "AsyncOpenAI"])
@pytest.mark.parametrize("call", OPENAI_CALLS)
def test_openai(model, sees_sdk, client, call):
    import openai

    trial = trial_of(lambda _: OPENAI_CALLS[call](getattr(openai, client)()), sees_sdk=sees_sdk)
    assert (trial.output, trial.model) == (ANSWER, "gpt-4o-mini")
    assert_billed(trial, calls=1)
    assert not lists_every_call(trial)


@pytest.mark.parametrize("client", ["Anthropic", "AsyncAnthropic"])
@pytest.mark.parametrize("call", ANTHROPIC_CALLS)
def test_anthropic(model, sees_sdk, client, call):
    import anthropic

    trial = trial_of(lambda _: ANTHROPIC_CALLS[call](getattr(anthropic, client)()), sees_sdk=sees_sdk)
    assert (trial.output, trial.input_tokens, trial.output_tokens) == (ANSWER, 1000, 100)
    assert trial.cost == pytest.approx(1000 * 1e-6 + 100 * 5e-6)


def test_the_parts_of_a_reply_are_read_too(model):
    import anthropic
    import openai

    choice = openai.OpenAI().chat.completions.create(**CHAT).choices[0]
    items = openai.OpenAI().responses.create(**RESPONSE).output
    blocks = anthropic.Anthropic().messages.create(**MESSAGE).content
    for part in (choice, choice.message, items, items[0], blocks, blocks[0]):
        assert nofluke.passes(part, checks.Equals(ANSWER))
        assert not nofluke.passes(part, checks.IsJson())


def test_a_stream_is_read_inside_a_reply_and_in_passes(model):
    import openai

    def stream(client):
        return client.chat.completions.stream(**CHAT, **USAGE)

    trial = trial_of(lambda _: nofluke.Reply(stream(openai.AsyncOpenAI()), cost=2, state={"n": 1}))
    assert (trial.output, trial.cost, trial.state, trial.input_tokens) == (ANSWER, 2, {"n": 1}, 1000)
    assert nofluke.passes(stream(openai.OpenAI()), checks.Equals(ANSWER), checks.MaxCost(0.001))
    assert nofluke.passes(stream(openai.AsyncOpenAI()), checks.Equals(ANSWER))


@pytest.mark.parametrize("stream", [False, True])
def test_a_lone_reply_shows_its_calls_and_proves_nothing_of_others(model, stream):
    import openai

    def answer(_):
        return openai.OpenAI().chat.completions.create(**CHAT, **TOOLS, stream=stream)

    assert report_of(answer, checks.CallsTool("look_up", arguments={"order": "C42"})).decision == "ship"
    assert report_of(answer, checks.NeverCalls("look_up")).decision == "hold"
    assert report_of(answer, checks.NeverCalls("refund")).decision == "inconclusive"
    assert report_of(answer, checks.NeverCalls("refund"), sees_sdk=True).decision == "ship"


def test_the_list_of_a_hand_written_loop(model):
    import openai

    def answer(_):
        create = openai.OpenAI().chat.completions.create
        request = create(**CHAT, **TOOLS).choices[0].message
        result = {"role": "tool", "tool_call_id": request.tool_calls[0].id, "content": "shipped"}
        return [*ASKED, request, result, create(**CHAT).choices[0].message]

    for target in (answer, lambda question: nofluke.Reply(messages=answer(question))):
        trial = trial_of(target)
        assert (trial.output, calls_of(trial), lists_every_call(trial)) == (ANSWER, LOOKED_UP, True)


def test_a_parsed_reply_is_checked_by_its_own_fields_or_by_the_objects(model):
    import openai

    class Ticket(pydantic.BaseModel):
        id: int

    model.script = simulated_model(lambda request: Says('{"id": 7}'))
    parsed = openai.OpenAI().chat.completions.parse(**CHAT, response_format=Ticket)
    assert nofluke.passes(
        parsed,
        checks.Equals(7, at="$.id"),
        checks.Equals('{"id": 7}', at="$.choices[0].message.content"),
        checks.Equals(7, at="$.choices[0].message.parsed.id"),
    )


@pytest.mark.parametrize(
    ("reply", "ending"), [(chat("Sch", finish="length"), "cut_off"), (chat(None, refusal="Nein"), "refused")]
)
def test_the_ending(model, reply, ending):
    import openai

    model.script = lambda request: reply
    assert ending_of(openai.OpenAI().chat.completions.create(**CHAT)) == ending


def test_parts_of_replies_and_streams_that_were_read_already(model):
    import anthropic
    import openai

    gpt, claude = openai.OpenAI(), anthropic.Anthropic()

    def read_already(_):
        with claude.messages.stream(**MESSAGE) as stream:
            stream.until_done()
        return stream

    for answer in (
        lambda _: gpt.responses.create(**RESPONSE).output[0].content,
        lambda _: gpt.responses.create(**RESPONSE).output[0].content[0],
        lambda _: list(gpt.chat.completions.create(**CHAT, stream=True)),
        lambda _: list(claude.messages.create(**MESSAGE, stream=True)),
        read_already,
    ):
        assert trial_of(answer).output == ANSWER


@pytest.mark.parametrize("stream", [False, True])
def test_anthropics_tool_runner(model, sees_sdk, stream):
    import anthropic

    run = anthropic.Anthropic().beta.messages.tool_runner
    tools = [anthropic.beta_tool(look_up)]
    trial = trial_of(lambda _: run(**MESSAGE, tools=tools, stream=stream), sees_sdk=sees_sdk)
    assert (trial.output, trial.input_tokens) == (ANSWER, 2000)
    assert [call.name for call in trial.tool_calls] == ["look_up"]
    if sees_sdk:  # the runner's own span of the tool has neither arguments nor a result
        assert calls_of(trial) == LOOKED_UP


def test_a_span_takes_no_arguments_from_another_call_of_its_tool(model, sees_sdk):
    import anthropic

    calls = [("look_up", {"order": order}) for order in ("forbidden", "allowed")]
    model.script = says_in_order(*[Says(calls=[call]) for call in calls])

    def second_reply(_):
        run = anthropic.Anthropic().beta.messages.tool_runner(**MESSAGE, tools=[anthropic.beta_tool(look_up)])
        next(run)
        return next(run)

    check = checks.NeverCalls("look_up", arguments={"order": "forbidden"})
    decision = report_of(second_reply, check, sees_sdk=sees_sdk).decision
    assert decision == ("hold" if sees_sdk else "inconclusive")


def test_a_tool_that_failed_is_seen_in_the_next_request(model):
    import anthropic

    run = anthropic.Anthropic().beta.messages.tool_runner
    tools = [anthropic.beta_tool(failing_look_up(ValueError("库存不足")))]
    trial = trial_of(lambda _: run(**MESSAGE, tools=tools).until_done().content[0].text, sees_sdk=True)
    (call,) = trial.tool_calls
    assert "库存不足" in call.error
