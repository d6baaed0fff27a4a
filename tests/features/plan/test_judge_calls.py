"""A plan counts the calls to judges."""

import pytest

from tests.judging import (
    answers,
    judged,
)

SOUND = {"rubric": {"sound": "The answer is sound"}}
PRICE = {"input": 1000, "output": 0}  # a dollar for each scripted call

pytestmark = pytest.mark.usefixtures("fair_judge")


def test_plan_counts_the_judge(project, server):
    judged(project, server, answers(10, 0), {**SOUND, "votes": 2}, judge=server.model(price=PRICE))
    found = project.cli("plan", "--json", "-")
    assert (found.report["cost"] > 0, server.requests) == (True, [])
    assert "20 judge calls" in found.err
