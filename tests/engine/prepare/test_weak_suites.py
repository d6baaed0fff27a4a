import pytest

from tests.support import chat


@pytest.mark.parametrize(
    ("keys", "warning"),
    [
        ({"gates": [{"pass_rate": "90%"}]}, "cannot pass at this size: it takes 36 repeats"),
        ({"gates": [{"pass_rate": "90%", "evidence": "traffic"}]}, "it takes 36 cases"),
        ({"model": "openai:gpt-4o"}, "gpt-4o may be an alias"),
        ({"params": {"seed": 1}}, "a fixed `seed`"),
        (
            {"checks": [{"equals": "good"}, "is_json"], "gates": [{"pass_rate": 1, "checks": "equals"}]},
            "No gate reads is_json",
        ),
        ({"cases": [{"input": "a", "not_contains": "x"}]}, "plain data and tests nothing"),
        ({"budget": {"cost": 1}}, "no price is known"),
        ({"checks": [{"max_latency": 500}]}, "without a unit is seconds"),
    ],
)
def test_a_weak_suite_is_warned_of_before_any_call(project, server, keys, warning):
    target = {**server.model(), **{key: keys[key] for key in ("model", "params") if key in keys}}
    run = project.suite(
        target=target, **{key: value for key, value in keys.items() if key not in target}
    ).run()
    assert warning in run.err.partition("Running")[0]
    assert any(warning in found for found in run.report["warnings"])


def test_identical_repeats_are_warned_of_and_a_sound_suite_is_not(project, server):
    project.suite(target=server.model("openai:gpt-4o-2024-08-06"), checks=[{"contains": "good"}])
    assert "identical" in project.run().report["warnings"][0]
    server.script = lambda request: chat(f"good {request.number}")
    assert project.run().report["warnings"] == []
