"""Adding shows what it would do, and never leaves a suite that cannot run."""

import json

import pytest

from nofluke.core.errors import SuiteError
from nofluke.core.workspace import Workspace
from nofluke.readers.cases import read_cases
from tests.features.cases.adding import AS_EXPECTED, NOT_BAD, PYTHON, add, failed_rollout, files_of, preview
from tests.stories.test_production import canary, planned
from tests.support import ECHO


def last_case(project, name):
    return read_cases(name, Workspace(project.folder), None)[-1]


def test_a_preview_writes_nothing_and_says_what_is_missing(project):
    failed_rollout(
        project, events=[{"input": "one"}, {"input": "OLD"}, {}, {"input": "two", "expected": "x"}]
    )
    before = files_of(project)
    shown = preview(canary=True, holdout=True)
    assert [(case.input, case.expected, case.holdout, case.needs) for case in shown.cases] == [
        ("one", None, True, ["expected"]),
        ("two", "x", True, []),
    ]
    assert (shown.path.name, shown.duplicates, shown.without_input) == ("nofluke.yaml", 1, 1)
    dry_run = project.cli("cases", "add", "--canary", "--dry-run")
    assert (dry_run.code, "needs: expected" in dry_run.out) == (0, True)
    assert files_of(project) == before


@pytest.mark.parametrize(
    ("name", "text"),
    [("c.yaml", "- {input: old, expected: good}\n"), ("c.csv", "input,expected\nold,good\n")],
)
def test_cases_that_lack_a_value_are_refused_until_it_is_filled_in(project, name, text):
    project.write(name, text)
    before = files_of(failed_rollout(project, cases=name))
    refused = project.cli("cases", "add", "--canary")
    assert (refused.code, "--expected" in refused.err, "--to FILE" in refused.err) == (2, True, True)
    one, two = (case.id for case in preview(canary=True).cases)
    values = {one: {"expected": "good"}, two: {"expected": " "}}
    with pytest.raises(SuiteError, match=two):
        add(canary=True, values=values)
    assert files_of(project) == before
    assert add(canary=True, values=values, only=[one]).ids == [one]
    assert add(canary=True, values=values, only=[one]).duplicates == 1
    assert project.run("--repeats", 1).counts == (2, 0, 0)


def test_a_draft_may_be_incomplete(project):
    added = failed_rollout(project).cli("cases", "add", "--canary", "--to", "draft.yaml")
    assert (added.code, "Fill in their expected" in added.out) == (0, True)


def test_a_terminal_asks_for_each_value_and_a_blank_leaves_a_case_out(project, monkeypatch):
    project.write("c.yaml", "- {input: old, expected: good}\n")
    failed_rollout(project, cases="c.yaml")
    answers = iter(["", "good"])
    monkeypatch.setattr("nofluke.cli.case_prompts.can_ask", lambda: True)
    monkeypatch.setattr("builtins.input", lambda _: next(answers))
    assert "Added 1 case" in project.cli("cases", "add", "--canary").out
    assert (last_case(project, "c.yaml").input, last_case(project, "c.yaml").expected) == ("two", "good")


OLD = {"input": "old", "expected": "good", "language": "de", "order": {"id": 7}, "topic": "returns"}
MODEL = {"model": "openai:gpt-4o-mini", "prompt": "In {{ language }}: {{ input }}"}
HTTP = {
    "http": "${SHOP_URL}/chat",
    "body": {"q": "{{ input }}", "in": "{{ language }}", "s": "{{ session }}"},
}


@pytest.mark.parametrize(
    ("keys", "needs"),
    [
        ({"checks": [{"contains": "{{ order.id }} {{ expected }}"}]}, ["expected", "order"]),
        ({"checks": [{"contains": "{{ expected }} {{ language | default('en') }}"}]}, ["expected"]),
        ({"checks": [NOT_BAD, {**AS_EXPECTED, "when": {"topic": "returns"}}]}, []),
        ({"checks": [{**NOT_BAD, "when": {"topic": "returns"}}]}, ["topic"]),
        ({"checks": [{"prefers": "Is better"}], "judge": "openai:gpt-4o-mini"}, ["expected"]),
        ({"checks": [{"json_schema": "missing.json"}, AS_EXPECTED]}, ["expected"]),
        ({"target": MODEL}, ["language"]),
        ({"target": HTTP}, ["language"]),
        ({"profiles": {"live": {"target": MODEL}}}, ["language"]),
    ],
)
def test_what_a_case_needs(project, keys, needs):
    project.suite(cases=[OLD], **keys)
    (case,) = preview(input="new").cases
    assert (case.needs, case.problem) == (needs, None)


def test_a_neighbour_that_reads_the_same_file_must_run_too(project):
    project.write("c.yaml", "- {input: old, expected: good}\n")
    project.write("other.yaml", json.dumps({"target": PYTHON, "cases": "c.yaml", "checks": [AS_EXPECTED]}))
    assert project.suite(cases="c.yaml").cli("cases", "add", "new").code == 2
    assert project.cli("cases", "add", "new", "--expected", "good").code == 0


@pytest.mark.parametrize(
    ("keys", "flags", "problem"),
    [
        ({"cases": [{"input": "old", "checks": [NOT_BAD]}], "checks": None}, [], "no check applies"),
        (
            {"cases": [{"input": "old", "expected": 3}], "checks": [{"max_length": "{{ expected }}"}]},
            ["--expected", "many"],
            "many",
        ),
    ],
)
def test_a_case_that_the_suite_would_refuse_is_not_added(project, keys, flags, problem):
    before = files_of(project.suite(**keys))
    added = project.cli("cases", "add", "new", *flags)
    assert (added.code, problem in added.err, files_of(project)) == (2, True, before)


def test_a_conversation_must_have_the_turn_that_a_check_reads(project):
    checks = [{"min_length": 1, "turn": 3}]
    failed_rollout(project, checks, [{"turns": ["a", "b"]}], cases=[{"turns": ["a", "b", "c"]}])
    (case,) = preview(canary=True).cases
    assert (case.input, "there is no turn 3" in case.problem) == ("a\nb", True)


def test_recorded_answers_that_lack_the_case_or_answer_another_input(project):
    project.suite(target={"recorded": "rows.jsonl"})
    row = {"id": "a", "input": "good", "output": "good"}
    project.rows("rows.jsonl", [row])
    shown = preview(input="new")
    assert (shown.refusal, "no row for 1 new case" in shown.warnings[0]) == (None, True)
    project.rows("rows.jsonl", [row, {**row, "id": shown.cases[0].id}])
    assert "Record it again" in preview(input="new").refusal


@pytest.mark.parametrize(
    "broken",
    [
        {"target": {"model": "openai:gpt-4o-mini"}},
        {"target": {"python": "missing.py:answer"}},
        {"target": {"http": "${SHOP_URL}"}},
        {"checks": [{"rubric": "Is kind"}], "judge": {"model": "openai:x", "api_key": "${JUDGE_KEY}"}},
        {"checks": [{"json_schema": "missing.json"}]},
        {"gates": [{"pass_rate": "90%", "tags": "misspelt"}]},
    ],
)
def test_a_suite_that_was_broken_already_can_be_added_to(project, broken):
    assert "Added 1 case" in project.suite(**broken).cli("cases", "add", "new").out


def test_nothing_is_called(project, server):
    project.suite(target=server.model(), judge=server.model(), checks=[{"rubric": "Is kind"}])
    assert (project.cli("cases", "add", "new").code, server.requests) == (0, [])


@pytest.mark.parametrize(
    ("others", "typed", "written"),
    [
        (3, "42", 42),
        ("A7", "42", "42"),
        ({"a": 1}, '{"a": 2}', {"a": 2}),
        (True, "false", False),
        (3, "007", "007"),
    ],
)
def test_typed_text_becomes_what_the_other_cases_hold(project, others, typed, written):
    project.rows("c.jsonl", [{"input": "old", "expected": others}])
    project.suite(cases="c.jsonl", checks=[AS_EXPECTED])
    (case,) = preview(input="new").cases
    add(input="new", values={case.id: {"expected": typed}})
    assert json.dumps(last_case(project, "c.jsonl").expected) == json.dumps(written)


@pytest.mark.parametrize("given", ["1.10", ""])
def test_the_flags_value_is_written_as_it_was_given(project, given):
    project.rows("c.jsonl", [{"input": "old", "expected": 3}])
    project.suite(cases="c.jsonl", checks=[AS_EXPECTED])
    assert project.cli("cases", "add", "new", "--expected", given).code == 0
    assert json.loads((project.folder / "c.jsonl").read_text().splitlines()[-1])["expected"] == given


def test_broken_json_and_fields_or_ids_that_are_not_offered_are_refused(project):
    project.suite(cases=[{"input": "old", "expected": {"a": 1}}], checks=[AS_EXPECTED])
    (case,) = preview(input="new").cases
    shown = preview(input="new", values={case.id: {"expected": '{"a": 2'}})
    assert "not valid JSON" in shown.refusal
    with pytest.raises(SuiteError, match="not a field to fill in"):
        add(input="new", values={shown.cases[0].id: {"checks": "python: x.py:f"}})
    with pytest.raises(SuiteError, match="not among the cases"):
        add(input="new", only=["another"])


def test_a_case_that_its_run_held_back_shows_no_text(project):
    hidden = {"input": "zebra:9", "expected": "giraffe", "holdout": True}
    project.suite(cases=[{"input": "good"}, hidden]).run("--holdout", "--repeats", 1)
    project.write("c.yaml", "- {input: good, language: de}\n")
    project.suite(cases="c.yaml", checks=[{"contains": "{{ language }}"}])
    shown = preview(run="latest")
    (case,) = shown.cases
    assert (case.input, case.expected, case.holdout, case.needs) == (None, None, True, ["language"])
    added = add(run="latest", values={case.id: {"language": "en"}})
    assert not any(word in f"{shown} {shown.refusal} {added}" for word in ("zebra", "giraffe"))
    assert (last_case(project, "c.yaml").input, last_case(project, "c.yaml").holdout) == ("zebra:9", True)


@pytest.mark.parametrize(("field", "plan"), [("answer", {}), ("reply", {"fields": {"output": "reply"}})])
def test_a_failures_output_stays_out_of_its_case(project, field, plan):
    project.rows("c.jsonl", [{"input": "old", "expected": "good", field: "the right one"}])
    events = [{"version": "new", "input": "one", field: "bad reply"}]
    canary(planned(project, events, [NOT_BAD], {"target": PYTHON, "cases": "c.jsonl"}, **plan))
    assert len(add(canary=True).ids) == 1
    assert "bad reply" not in (project.folder / "c.jsonl").read_text()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("variations", "reason"),
    [(["upper_case"], "only trials under a variation failed"), ([], "no trial failed")],
)
def test_adding_no_case_says_why(project, variations, reason):
    cases = [{"input": "good day"}]
    project.suite(ECHO, cases=cases, checks=[{"matches": "good"}], variations=variations, repeats=1).run()
    for flags in (["--dry-run"], []):
        assert reason in project.cli("cases", "add", "--run", "latest", *flags).out
