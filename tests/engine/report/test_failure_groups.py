import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.support import ECHO

FENCED = '```json\n{"queue": "billing"}\n```'
RIGHT = '{"queue": "billing"}'


def rows(**outputs_by_case):
    return [{"id": case, "output": output} for case, outputs in outputs_by_case.items() for output in outputs]


def groups_of(target):
    return [
        (group["check"], group["code"], group["trials"], group["cases"]) for group in target["failure_groups"]
    ]


def test_every_report_leads_with_the_commonest_cause(project):
    project.rows("rows.jsonl", rows(a=["no"] * 3, b=[FENCED, FENCED, RIGHT], c=[FENCED, RIGHT, FENCED]))
    project.suite(target={"recorded": "rows.jsonl"}, cases=None, checks=["is_json", {"max_length": 99}])
    run = project.run("--markdown", "r.md", "--junit", "r.xml", "--html", "r.html")
    assert groups_of(run.target) == [("is_json", "markdown_fence", 4, 2), ("is_json", "not_json", 3, 1)]
    assert run.target["failure_groups"][0]["example"]["output"] == FENCED
    assert run.target["check_rates"] == {"is_json": 2 / 9, "max_length": 1}
    junit = ElementTree.parse("r.xml").find("testsuite/system-out").text
    for text in (run.err, Path("r.md").read_text(), junit):
        assert text.index("is_json: markdown_fence") < text.index("is_json: not_json")
        assert "22.2%" in text.replace("\\", "")
    assert run.err.index("Why trials failed") < run.err.index("Cases to look at")


def test_crashes_are_a_group_and_missing_evidence_is_none(project):
    code = "def answer(text):\n    return {'a': 'good'}[text]"
    cases = [{"id": "a", "input": "a"}, {"id": "b", "input": "b"}]
    run = project.suite(code, cases=cases, checks=[{"equals": "good"}, {"max_cost": 1}], repeats=2).run()
    assert groups_of(run.target) == [(None, "crashed", 2, 1)]
    assert "b: KeyError: 'b'" in run.err


def test_a_held_back_case_is_counted_and_not_quoted(project):
    cases = [{"input": "good"}, {"input": "confidential", "holdout": True}]
    run = project.suite(ECHO, cases=cases, repeats=1).run("--holdout")
    assert groups_of(run.target) == [("equals", "not_equal", 1, 1)]
    assert "confidential" not in run.out + run.err


class TestGrowth:
    OLD = rows(a=["no", RIGHT], b=[RIGHT, RIGHT])
    NEW = rows(a=["no", "no", FENCED, RIGHT], b=["no", "no", RIGHT, RIGHT])

    def assert_it_grew(self, run, target):
        not_json, fence = run.report["targets"][target]["failure_groups"]
        assert not_json["growth"] == {"baseline_trials": 1, "baseline_share": 0.25, "share": 0.5}
        assert fence["growth"] == {"baseline_trials": 0, "baseline_share": 0, "share": 0.125}
        assert "a rate of 50%, up from 25% in" in run.err
        assert "(new: none in" in run.err

    def test_against_a_target(self, project):
        self.assert_it_grew(project.versions(self.OLD, self.NEW, checks=["is_json"]).run(), "new")

    @pytest.fixture
    def saved(self, project):
        keys = {"target": {"recorded": "rows.jsonl"}, "cases": None, "checks": ["is_json"]}
        project.rows("rows.jsonl", self.OLD)
        project.suite(**keys).run()
        project.cli("baseline", "--output", "baseline.json")
        project.rows("rows.jsonl", self.NEW)
        return project.suite(**keys, baseline={"file": "baseline.json"})

    def test_against_a_file(self, saved):
        self.assert_it_grew(saved.run(), "target")

    def test_it_is_unknown_against_a_file_without_codes(self, saved):
        baseline = json.loads(Path("baseline.json").read_text())
        del baseline["cases"]["a"]["codes"]
        saved.write("baseline.json", json.dumps(baseline))
        assert [group["growth"] for group in saved.run().target["failure_groups"]] == [None, None]


@pytest.mark.parametrize(
    ("output", "check", "reason"),
    [
        (
            '{"queue": "sales", "extra": 1, "items": [1, {"größe": "M"}]}',
            {"equals": {"queue": "billing", "urgent": True, "items": [1, {"größe": "L"}]}},
            '$.queue is "sales", not "billing"; $.urgent is missing; $.items[1].größe is "M", not "L"; '
            "$.extra is not expected",
        ),
        ({"a": {"b c": 0}}, {"equals": '{"b c": false}', "at": "$.a"}, '$.a["b c"] is 0, not false'),
        ("plain words", {"equals": {"a": 1}}, 'expected {"a": 1}, got "plain words"'),
    ],
)
def test_equals_names_the_fields_that_differ(project, output, check, reason):
    run = project.suite(ECHO, cases=[{"input": output}], checks=[check], repeats=1).run()
    assert run.target["failure_groups"][0]["example"]["reason"] == reason
