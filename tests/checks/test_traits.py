"""A check from outside nofluke gets the treatment of a built-in one by declaring the same traits."""

import pytest

import nofluke
from nofluke import Result, SuiteError
from nofluke.checks import Check, CheckTraits, Evidence, NoLeak


def check_with(**traits):
    class Custom(Check):
        @property
        def check_traits(self):
            return CheckTraits(**traits)

        def judge(self, case, trial):
            return Result.of(True)

    return Custom()


def report_for(checks, **keys):
    usual = {"target": lambda question: "ok", "cases": [{"input": "q"}], "gates": [{"pass_rate": "100%"}]}
    return nofluke.run(nofluke.Suite(checks=checks, repeats=1, **{**usual, **keys}))


def lacks_a_control(report):
    return any("no positive control" in note for note in report.not_assessed)


def test_private_values_call_for_a_positive_control(project):
    assert lacks_a_control(report_for([check_with(private_values=("4711",))]))


def test_a_check_that_forbids_refusal_is_a_positive_control(project):
    assert not lacks_a_control(report_for([NoLeak("4711"), check_with(forbids_refusal=True)]))


@pytest.mark.parametrize("is_upper_limit", [True, False])
def test_an_upper_limit_does_not_make_a_tagged_case_a_control(project, is_upper_limit):
    checks = [NoLeak("4711"), check_with(is_upper_limit=is_upper_limit)]
    report = report_for(checks, cases=[{"input": "q", "tags": ["control"]}])
    assert lacks_a_control(report) == is_upper_limit


def test_a_latency_limit_is_held_against_the_timeout(project):
    report = report_for([check_with(latency_limit=90)], timeout=60)
    assert any("but calls time out at 60 s" in warning for warning in report.warnings)


def test_an_unreadable_field_stops_a_run_unless_the_check_says_that_it_reads_no_more(project):
    project.rows("rows.jsonl", [{"id": "a", "output": "ok", "cost": "a lot"}])
    recorded = {"target": {"recorded": "rows.jsonl"}, "cases": None}
    with pytest.raises(SuiteError, match=r"rows\.jsonl:1"):
        report_for([check_with()], **recorded)
    report = report_for([check_with(also_reads=Evidence.NOTHING)], **recorded)
    assert any("No check reads it" in warning for warning in report.warnings)
