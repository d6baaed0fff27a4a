"""A rate that leaves out failing blockers says so."""

from pathlib import Path

import pytest

NOTE = "on the counted rate alone; blockers are counted apart"
GOOD = {"id": "a", "input": "good"}
GATES = [{"each_case": "50%"}, {"max_p95_latency": "60s"}]


@pytest.mark.parametrize(
    ("other", "is_apart"),
    [
        ({"input": "bad:99", "blocker": True}, True),
        ({"input": "good", "checks": [{"contains": "x", "blocker": True}]}, True),
        ({"input": "good", "blocker": True}, False),
    ],
    ids=["a blocker case fails", "a blocker check fails", "the blocker passes"],
)
def test_the_weakest_case_is_the_weakest_of_those_counted(project, other, is_apart):
    run = project.suite(cases=[GOOD, {"id": "b", **other}], gates=GATES).run("--markdown", "report.md")
    assert (NOTE in run.err, NOTE in Path("report.md").read_text()) == (is_apart, is_apart)
    marked = [gate["name"] for gate in run.report["gates"] if gate["blockers_apart"]]
    assert marked == (["each_case"] if is_apart else [])
