"""A report's row for each field, and `same_fields` as a score."""

import json

import pytest

from nofluke.core import limits
from nofluke.engine.report import field_results
from nofluke.stats.intervals import RateSummary

CHECK = {"same_fields": "{{ expected }}"}

# Each case's input lists its answers, one for each repeat.
SCRIPTED = """
def answer(answers, context):
    given = answers[context.repeat % len(answers)]
    if given == "crash":
        raise RuntimeError("no")
    return given
"""


def case(name, expected, *answers, **fields):
    return {"id": name, "input": list(answers), "expected": expected, **fields}


def run(project, cases, *flags, **keys):
    return project.suite(SCRIPTED, cases=cases, **{"checks": [CHECK], "repeats": 2, **keys}).run(*flags)


def counts(row):
    return tuple(row[name] for name in ("passed", "failed", "errors", "missing", "invented", "wrong"))


def test_each_field_counts_its_own_trials_and_the_weakest_comes_first(project):
    items = [{"price": 1}, {"price": 2}]
    cases = [
        case("a", {"id": 1, "items": items}, {"id": 1, "items": [{"price": 9}]}, {"id": 1, "items": items}),
        case("b", {"id": 2, "items": items}, {"id": 2, "items": [{"price": 9}, {"price": 9}], "note": "x"}),
        case("c", {"id": 3, "vat": 7}, {"id": 3, "vat": 7}),
    ]
    done = run(project, cases)
    fields = done.target["fields"]["same_fields"]
    assert {name: counts(row) for name, row in fields.items()} == {
        "items[*].price": (1, 3, 0, 1, 0, 3),
        "id": (6, 0, 0, 0, 0, 0),
        "vat": (2, 0, 0, 0, 0, 0),
        "note": (0, 2, 0, 0, 2, 0),
    }
    assert list(fields) == ["items[*].price", "id", "vat", "note"]
    price = fields["items[*].price"]
    assert (price["rate"], price["cases"], price["example_case"]) == (0.25, 2, "b")
    assert (price["low"], price["high"]) == pytest.approx(RateSummary.of([1, 0], [2, 2]).suite(0.025))
    assert (fields["note"]["rate"], fields["note"]["cases"], fields["id"]["example_case"]) == (None, 0, None)
    assert project.cli("report", "--json", "-").target["fields"] == done.target["fields"]


def test_a_field_that_one_case_expects_fails_where_another_invents_it(project):
    cases = [
        case("a", {"id": 1, "vat": 7}, {"id": 1, "vat": 7}),
        case("b", {"id": 2}, {"id": 2, "vat": 7}, {"id": 2}),
    ]
    vat = run(project, cases).target["fields"]["same_fields"]["vat"]
    assert (counts(vat), vat["rate"], vat["cases"]) == ((3, 1, 0, 0, 1, 0), 0.75, 1)


def test_a_crash_or_an_unreadable_answer_misses_every_field_and_scores_nothing(project):
    expected = {"a": 1, "b": 2}
    cases = [
        case("crashes", expected, "crash"),
        case("elsewhere", expected, "prose", {"other": expected}),
        case("near", expected, {"data": {"a": 1, "b": 3}}, {"data": expected}),
    ]
    target = run(project, cases, checks=[{**CHECK, "at": "$.data"}]).target
    fields = target["fields"]["same_fields"]
    assert (counts(fields["a"]), counts(fields["b"])) == ((2, 4, 0, 4, 0, 0), (1, 5, 0, 4, 0, 1))
    assert (fields["a"]["example_case"], fields["b"]["example_case"]) == ("crashes", "near")
    assert target["scores"]["same_fields"]["mean"] == pytest.approx(1.5 / 6)


def test_a_trial_without_evidence_is_neither_right_nor_a_mistake(project):
    project.rows(
        "rows.jsonl", [{"id": "a", "expected": {"n": 1}, **more} for more in ({"output": {"n": 1}}, {})]
    )
    done = project.suite(target={"recorded": "rows.jsonl"}, cases=None, checks=[CHECK]).run()
    row = done.target["fields"]["same_fields"]["n"]
    assert (counts(row), row["rate"], row["high"]) == ((1, 0, 1, 0, 0, 0), 0.5, 1)


def test_rates_leave_out_the_extra_draws_of_auto_repeats(project):
    right, wrong = {"n": 1}, {"n": 2}
    cases = [case(f"steady{number}", right, right) for number in range(8)]
    cases += [case(f"flaky{number}", right, right, right, *[wrong] * 99) for number in range(2)]
    target = run(project, cases, "--seed", 1, repeats="auto", gates=[{"pass_rate": "70%"}]).target
    row = target["fields"]["same_fields"]["n"]
    assert (row["passed"], row["failed"]) == (target["passed"], target["failed"])
    assert row["failed"] > 0
    assert row["rate"] == 1  # the flaky cases are right for as long as the opening lasts


def test_names_that_only_held_back_cases_have_need_revealing(project):
    cases = [
        case("open", {"n": 1}, {"n": 1}),
        case("closed", {"n": 1, "hush-expected": 1}, {"n": 2, "hush-invented": 1}, holdout=True),
    ]
    done = run(project, cases, "--holdout", "--markdown", "report.md")
    (row,) = done.target["fields"]["same_fields"].values()
    assert (counts(row), row["example_case"]) == ((2, 2, 0, 0, 0, 2), None)
    assert "hush" not in done.out + done.err + (project.folder / "report.md").read_text()
    revealed = project.cli("report", "--reveal", "--json", "-").target["fields"]["same_fields"]
    assert set(revealed) == {"n", "hush-expected", "hush-invented"}
    assert revealed["n"]["example_case"] == "closed"


def test_the_rows_are_limited_to_the_weakest_and_the_most_often_invented(project, monkeypatch):
    monkeypatch.setattr(field_results, "MOST_FIELD_ROWS", 2)
    cases = [
        case(name, {"a": 1, "b": 1, "c": 1}, {"a": 1, "b": 1, "z": 1, **{f"{name}{n}": 1 for n in range(40)}})
        for name in "xy"
    ]
    fields = run(project, cases).target["fields"]["same_fields"]
    assert (list(fields)[:3], len(fields)) == (["c", "a", "z"], 2 + limits.MOST_INVENTED_FIELDS)


def test_the_score_can_be_gated_compared_and_weighed_while_the_check_still_fails(project):
    expected = dict.fromkeys("abcd", 1)
    rows = [{"id": f"c{number}", "expected": expected} for number in range(60)]
    old = [{**row, "output": expected} for row in rows]
    new = [{**row, "output": json.dumps({**expected, "d": 2})} for row in rows]
    gates = [
        {"min_mean": 0.6, "score": "same_fields", "name": "mean"},
        {"max_drop": 0.05, "score": "same_fields", "name": "drop"},
        {"pass_rate": "50%", "checks": ["same_fields"]},
    ]
    scores = {"overall": {"same_fields": 1, "is_json": 1}}
    done = project.versions(old, new, checks=[CHECK, "is_json"], gates=gates, scores=scores).run()
    assert [(gate["status"], gate["value"]) for gate in done.report["gates"]] == [
        ("pass", 0.75),
        ("fail", -0.25),
        ("fail", 0),
    ]
    assert done.report["targets"]["new"]["scores"]["overall"]["mean"] == 0.875


def test_yaml_dates_and_a_field_from_each_column_match(project):
    project.write(
        "bot.py",
        "import datetime\ndef answer(text):\n    return {'due': datetime.date(2026, 3, 1), 'n': 1.5}",
    )
    project.write("cases.csv", "input,due,n\nfrom a table,2026-03-01,1.50\n")
    project.write(
        "nofluke.yaml",
        """
        target: {python: "bot.py:answer"}
        cases: cases.csv
        checks:
          - same_fields: {due: "{{ due }}", n: "{{ n }}"}
          - same_fields: {due: 2026-03-01, n: 1.50}
        gates: [{pass_rate: 100%}]
        """,
    )
    assert project.run().counts == (5, 0, 0)


def test_a_case_with_nothing_to_compare_is_refused_by_name_before_any_call(project):
    done = run(project, [case("fine", {"a": 1}, {"a": 1}), case("hollow", {}, {})])
    assert (done.code, "hollow" in done.err, "no field to compare" in done.err) == (2, True, True)
