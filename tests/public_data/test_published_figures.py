import csv

import pytest

pytestmark = pytest.mark.public_data

LITERALS = """
import ast

def same(case, trial):
    try:
        return ast.literal_eval(trial.output) == ast.literal_eval(case.expected)
    except (ValueError, SyntaxError, TypeError):
        return False
"""


def test_tau_bench_pass_k(project, data):
    target = {
        "recorded": str(data / "tau-bench/gpt-4o-airline.json"),
        "fields": {"id": "task_id", "messages": "traj"},
    }
    found = project.suite(target=target, cases=None, checks=[{"recorded": "reward"}]).run().target
    assert [round(rate, 3) for rate in found["pass_all_k"].values()] == [0.420, 0.273, 0.220, 0.200]
    assert (found["trials"], round(found["low"], 4), round(found["high"], 4)) == (200, 0.3565, 0.4835)


def test_cruxeval_by_text_and_by_meaning(project, data):
    project.write("literals.py", LITERALS)
    found = (
        project.suite(
            target={"recorded": str(data / "cruxeval/gpt-4-0613_temp0.2_answers.jsonl")},
            cases=str(data / "cruxeval/cases.jsonl"),
            checks=[{"equals": "{{ expected }}"}, {"python": "literals.py:same"}],
        )
        .run()
        .target
    )
    assert (found["trials"], found["checks"]["equals"]["passed"], found["checks"]["python"]["passed"]) == (
        8000,
        4361,
        5493,
    )


def test_cruxeval_pass_at_5(project, data):
    with (data / "cruxeval/trials/gpt-4-0613_temp0.8_output.csv").open() as file:
        project.rows(
            "rows.jsonl",
            [{"id": row["case"], "ok": mark} for row in csv.DictReader(file) for mark in row["trials"]],
        )
    found = (
        project.suite(target={"recorded": "rows.jsonl"}, cases=None, checks=[{"recorded": "ok"}]).run().target
    )
    assert round(found["pass_any_k"]["5"], 3) == 0.730
