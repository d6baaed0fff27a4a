import pytest

from tests.providers.test_wire import FORMATS, as_the_sdk_sees
from tests.support import Answer
from tests.targets.support import TOOLS, TURNS, asking_for_a_refund


@pytest.mark.parametrize("provider", FORMATS)
def test_a_model_runs_its_tools(project, server, provider):
    _, params_type, _, reply = FORMATS[provider]
    steps = [
        *(asking_for_a_refund(provider, {"amount": n}) for n in ("lots", 40)),
        Answer(status=500),
        reply("good"),
        reply("bye"),
    ]
    server.script = lambda request: steps[request.number]
    checks = [{"equals": "good", "turn": 1}, {"calls_tool": "refund", "times": 2}]
    target = server.model(f"{provider}:m", tools=["bot.py:refund"])
    run = project.suite(TOOLS, target=target, cases=TURNS, checks=checks, repeats=1).run()
    last = server.requests[-1].body
    assert (run.code, run.target["input_tokens"]) == (0, 4000)
    assert as_the_sdk_sees(params_type, last) == last
    for text in ("Pay money back.", "Error: amount", '{"paid": 40}', "good", "two"):
        assert str(last).count(text) == 1


def test_the_tool_loop_has_a_limit(project, server):
    server.script = lambda request: asking_for_a_refund("openai", {"amount": 1})
    run = project.suite(TOOLS, target=server.model(tools="bot.py:refund", max_steps=3), repeats=1).run()
    assert (run.counts, len(server.requests), "max_steps" in run.err) == ((0, 1, 0), 3, True)
