import pytest

from tests.support import MOVING, scripted_cases

TEN = {"cases": scripted_cases([0] * 10), "repeats": 10, "gates": [{"pass_rate": 0.8}]}


def test_an_unlucky_case_is_rerun_and_cleared(project, monkeypatch):
    bot = """
    import os
    slips = ["bad"] * int(os.environ["SLIPS"])

    def answer(text):
        return slips.pop() if slips else "good"
    """
    monkeypatch.setenv("SLIPS", "0")
    project.suite(bot, repeats=50, gates=None, drift="gate", concurrency=1).run()
    monkeypatch.setenv("SLIPS", "1")
    run = project.run("--repeats", 10)
    assert (run.code, run.report["calls"], [found["confirmed"] for found in run.target["drift"]]) == (
        0,
        40,
        [False],
    )


@pytest.mark.parametrize("keys", [{"budget": {"calls": 100}}, {"drift": "off"}])
@pytest.mark.slow
def test_drift_reruns_respect_the_budget_and_the_switch(project, keys):
    project.suite(MOVING, **TEN).run()
    project.write("world.json", '{"c0": 5}')
    run = project.suite(**TEN, **keys).run()
    assert (run.code, run.report["calls"]) == (0, 100)


def test_recorded_attempts_give_both_rates(project):
    rows = [
        ("a", 1, "bad"),
        ("a", 2, "good"),
        ("a", 1, "bad"),
        ("a", 2, "bad"),
        ("b", 2, "bad"),
        ("b", 1, "good"),
    ]
    project.rows("rows.jsonl", [dict(zip(("id", "attempt", "output"), row, strict=True)) for row in rows])
    found = project.suite(target={"recorded": "rows.jsonl"}, cases=None).run().target
    assert (found["trials"], found["first_attempt_rate"], found["eventual_rate"]) == (3, 0.5, 0.75)
