"""A bundle carries the verdicts of judges."""

import pytest

from tests.judging import (
    answers,
    judged,
)

pytestmark = pytest.mark.usefixtures("fair_judge")


def test_verdicts_travel_in_a_bundle(project, server):
    run = judged(project, server, answers(2, 1)).run()
    project.cli("export", "-o", "b.gz")
    project.cli("import", "b.gz", "--store", "other")
    assert project.cli("report", "--store", "other", "--json", "-").report == run.report
