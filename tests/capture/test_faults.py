import pytest

from tests.targets.support import TOOLS


@pytest.mark.parametrize(
    ("fault", "seen"), [("timeout", "TimeoutError"), ("error", "ConnectionError"), ("garbage", "<html>")]
)
def test_faults_strike_the_chosen_call(project, fault, seen):
    code = TOOLS + (
        "def answer(text):\n    refund(1)\n    try:\n        return refund(2)\n    except OSError as "
        "e:\n        return repr(e)"
    )
    cases = [{"input": "x", "faults": [{"tool": "refund", "fault": fault, "call": 2}]}]
    assert project.suite(code, cases=cases, checks=[{"contains": seen}]).run().code == 0


def test_a_fault_that_never_fired_is_reported(project):
    run = project.suite(cases=[{"id": "a", "input": "good", "faults": {"refund": "timeout"}}]).run()
    assert run.code == 3
    assert run.report["not_assessed"] == [
        "target: in 5 trials of a, the timeout planned for refund never fired."
    ]
