"""What a judge is shown and sent, and how the votes of a panel combine."""

import json

import pytest

import nofluke
from nofluke import checks, gates
from tests.judging import (
    entry,
    fenced,
    judged,
)
from tests.support import ECHO, chat

SOUND = {"rubric": {"sound": "The answer is sound"}}

pytestmark = pytest.mark.usefixtures("fair_judge")


@pytest.mark.parametrize(
    ("verdicts", "counts"),
    [([True] * 3, (1, 0, 0)), ([False] * 3, (0, 1, 0)), ([True, True, False], (0, 0, 1))],
)
@pytest.mark.parametrize("how", [{"votes": 3}, {"panel": ["openai:a", "openai:b", {"model": "openai:c"}]}])
def test_a_split_is_uncertain(project, server, how, verdicts, counts):
    server.script = lambda request: chat(json.dumps({"sound": entry(verdicts[request.number])}))
    assert judged(project, server, ["good"], {**SOUND, **how}, trusted=True).run().counts == counts
    assert len({request.body["model"] for request in server.requests}) == (3 if "panel" in how else 1)


def test_a_key_never_follows_a_check_to_another_address(project, server):
    judge = {"model": "openai:a", "base_url": "http://127.0.0.1:1/v1", "api_key": "sk-the-suites-own-key"}
    judged(project, server, ["good"], {**SOUND, "judge": server.model()}, judge=judge).run()
    assert "authorization" not in server.requests[0].headers


def test_the_judge_reads_the_task_context_and_transcript_but_not_expected(project, server):
    row = {
        "id": "a",
        "input": "Q",
        "expected": "the key",
        "context": "Policy",
        "retrieved": [{"id": "d1", "text": "Doc"}],
    }
    row["messages"] = [{"role": "user", "content": "Q"}, {"role": "assistant", "content": "good"}]
    judged(project, server, [row], {**SOUND, "task": "Answer billing questions"}).run()
    (request,) = server.requests
    assert [fenced(request, part) for part in ("input", "context", "transcript")] == [
        "Q",
        "Policy\n\n[d1] Doc",
        "user: Q\nassistant: good",
    ]
    assert "Answer billing questions" in request.prompt
    assert "the key" not in request.prompt


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"judge": None}, "needs a judge"),
        ({"judge": {"modle": "openai:x"}}, 'Did you mean "model"'),
        ({"checks": [{"rubric": []}]}, "no criteria"),
        ({"checks": [{"rubric": {"a": ""}}]}, "not a criterion"),
        ({"checks": [{"rubric": {"a": {"criterion": "x", "fails": "y"}}}]}, 'Did you mean "fail"'),
        ({"checks": ["prefers"]}, "no `expected`"),
        ({"checks": [{"prefers": "baseline"}]}, "must name a target"),
        ({"checks": [{**SOUND, "max_missed": "100%"}]}, "max_missed"),
        (
            {"checks": [SOUND, "is_json"], "gates": [{"pass_rate": "50%", "corrected": True}]},
            "one judged criterion",
        ),
    ],
)
def test_mistakes_cost_no_call(project, server, keys, message):
    run = judged(project, server, ["good"], **keys).run()
    assert (run.code, server.requests) == (2, [])
    assert message in run.err
    assert run.err.startswith("nofluke.yaml:")


def test_the_python_api(project, server):
    suite = nofluke.Suite(
        target=str.lower,
        cases=[{"input": "GOOD"}],
        judge=checks.Judge(**server.model()),
        checks=[checks.Rubric("Is sound", trust="uncalibrated")],
        gates=[gates.PassRate("100%")],
    )
    assert nofluke.run(suite).judging.calls == 5


def test_a_held_back_case_may_have_a_judge_of_its_own(project, server):
    held_back = {"id": "b", "input": "good", "holdout": True, "checks": [{"rubric": "Mentions Paris"}]}
    cases = [{"id": "a", "input": "good"}, held_back]
    judge = server.model(trust="uncalibrated")
    run = project.suite(ECHO, cases=cases, checks=[SOUND], judge=judge, repeats=1).run("--holdout")
    assert (run.code, len(server.requests), "Paris" in run.out + run.err) == (0, 3, False)
