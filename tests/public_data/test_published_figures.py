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


def llmdrift(project, data, task, **keys):
    fields = {"fields": {"expected": "ref_answer"}} if task == "prime" else {}
    files = {"march": "gpt-4-0314.jsonl", "june": "gpt-4-0613.jsonl"}
    targets = {
        name: {"recorded": str(data / "llmdrift" / task / file), **fields} for name, file in files.items()
    }
    return project.suite(target=None, targets=targets, baseline="march", cases=None, **keys).run()


def rates(change):
    return round(change["baseline_value"], 3), round(change["candidate_value"], 3)


@pytest.mark.parametrize(
    ("field", "expected", "verdict"),
    [("verdict_raw", (0.52, 0.1), "worse"), ("verdict_cleaned", (0.52, 0.7), "not established")],
)
def test_llmdrift_code_with_and_without_its_fences(project, data, field, expected, verdict):
    project.write("mine.py", f"def accepted(case, trial):\n    return trial.fields['{field}'] == 'Accepted'")
    found = llmdrift(project, data, "leetcode", checks=[{"python": "mine.py:accepted"}]).comparison
    assert (rates(found), found["verdict"]) == (expected, verdict)
    if field == "verdict_raw":
        assert (found["regressed"], found["improved"]) == (23, 2)


def test_llmdrift_fences_came_in_june(project, data):
    targets = llmdrift(project, data, "leetcode", checks=[{"contains": "```"}]).report["targets"]
    assert (targets["march"]["passed"], targets["june"]["passed"]) == (0, 44)


PRIME = """
def right(case, trial):
    words = trial.text.lower().replace(",", " ").replace(".", " ").split()
    text = " ".join(f"[{word}]" for word in words)
    return case.expected.lower() == ("yes" if "[yes]" in text else "no" if "[no]" in text else None)
"""


def test_llmdrift_primes_and_composites_move_opposite_ways(project, data):
    project.write("mine.py", PRIME)
    run = llmdrift(
        project,
        data,
        "prime",
        checks=[{"python": "mine.py:right"}],
        gates=[{"max_drop": "5%", "by": "expected"}],
    )
    slices = {found["name"].lower(): (rates(found), found["verdict"]) for found in run.comparison["slices"]}
    assert (run.code, rates(run.comparison)) == (1, (0.84, 0.511))
    assert slices == {"yes": ((0.976, 0.024), "worse"), "no": ((0.704, 0.998), "better")}


@pytest.mark.parametrize(
    ("judgements", "by_topic", "mean"),
    [("qrels.test", [0.1518, 0.7530, 0], 0.3016), ("qrels.rel_level", [0.0439, 0.7530, 0], 0.2656)],
)
def test_nists_ndcg_at_10(project, data, judgements, by_topic, mean):
    results, grades = (
        [line.split() for line in (data / "trec_eval" / name).read_text().splitlines()]
        for name in ("results.test", judgements)
    )
    results.sort(key=lambda row: (float(row[4]), row[2]), reverse=True)
    rows = [
        {
            "id": topic,
            "retrieved": [{"id": row[2]} for row in results if row[0] == topic],
            "relevance": {row[2]: int(row[3]) for row in grades if row[0] == topic},
        }
        for topic in ("301", "302", "303")
    ]
    project.rows("rows.jsonl", rows)
    run = project.suite(
        target={"recorded": "rows.jsonl"},
        cases=None,
        checks=[{"ndcg": 10}],
        gates=[{"min_mean": 0.5, "by": "id"}],
    ).run()
    assert [round(found["value"], 4) for found in run.gate("min_mean")["slices"]] == by_topic
    assert round(run.target["scores"]["ndcg"]["mean"], 4) == mean


def test_tau_bench_tool_calls(project, data):
    target = {
        "recorded": str(data / "tau-bench/gpt-4o-airline.json"),
        "fields": {"id": "task_id", "messages": "traj"},
    }
    checks = [
        {"calls_tool": "transfer_to_human_agents", "name": "transfers"},
        {"max_tool_calls": 10},
        {"calls_tool": "book_reservation", "times": {"at_most": 1}, "name": "books once"},
        {"calls_tool": "{{ info.task.actions }}", "exact": True, "allow_repeats": True, "name": "expected"},
    ]
    found = project.suite(target=target, cases=None, checks=checks).run().target["checks"]
    assert [counts["passed"] for counts in found.values()] == [48, 200 - 34, 200 - 15, 76]
