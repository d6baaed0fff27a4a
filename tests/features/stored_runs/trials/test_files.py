import json
from collections import Counter

import openpyxl
import pytest

from nofluke.features.stored_runs.trials import files
from tests.judging import answers, judged, read_sheet
from tests.support import ECHO, scripted_cases

FORMULAS = ["=1+1", " +SUM(A1)", "-2+3", "@x", "＝1", "\t=1", "{=1}", "http://example.test", "<r>x</r>"]


def rows_of(project, *command):
    done = project.cli(*(command or ["report"]), "--trials", "-")
    assert done.out, done.err
    return [json.loads(line) for line in done.out.splitlines()]


def echoing(project, texts):
    cases = [{"id": f"c{index}", "input": text} for index, text in enumerate(texts)]
    return project.suite(ECHO, cases=cases, repeats=1)


def test_the_rows_add_up_to_the_report(mixed):
    target = mixed.run("--holdout").target
    rows = rows_of(mixed)
    counts = {"pass": target["passed"], "fail": target["failed"], "error": target["errors"]}
    assert Counter(row["outcome"] for row in rows) == counts == {"pass": 2, "fail": 8, "error": 2}
    assert {row["case"]: [row[name] for name in ("passed", "kind", "brief", "own")] for row in rows[:10]} == {
        "fine": [True, True, True, None],
        "wrong": [False, False, True, None],
        "long": [False, True, False, True],
        "crash": [False, False, False, None],
        "outage": [False, False, False, None],
    }
    assert [rows[1][name] for name in ("input", "output", "topic", "repeat")] == ["good", "said good", "a", 2]


@pytest.mark.parametrize("command", ["run", "report", "recheck"])
@pytest.mark.slow
def test_each_command_writes_the_same_rows_in_each_format(mixed, command):
    mixed.run()
    for suffix in ("csv", "jsonl", "XLSX"):
        assert mixed.cli(command, "--trials", f"out/t.{suffix}").code == 1
    lines = (mixed.folder / "out/t.jsonl").read_text("utf-8").splitlines()
    outputs = [json.loads(line)["output"] for line in lines]
    header, *cells = openpyxl.load_workbook("out/t.XLSX").active.values
    assert outputs[2:5] == ["said Größe", "said Größe", "said good 我的包裹在哪里我的包裹在哪里"]
    assert [row["output"] or None for row in read_sheet("out/t.csv")] == outputs
    assert [row[header.index("output")] for row in cells] == outputs
    assert cells[0][header.index("passed")] is True
    assert (mixed.folder / "out/t.csv").read_bytes().startswith(b"\xef\xbb\xbf")


@pytest.mark.parametrize("path", ["t.txt", "t", "", "folder.csv", "bot.py/t.csv", "./cases.csv"])
def test_a_wrong_path_is_refused_before_any_call(project, path):
    cases = project.write("cases.csv", "input\ngood\n")
    (project.folder / "folder.csv").mkdir()
    assert project.suite(cases="cases.csv").cli("run", "--trials", path).code == 2
    assert not (project.folder / ".nofluke").exists()
    assert cases.read_text() == "input\ngood\n"


def test_a_check_or_a_field_cannot_take_the_place_of_another_column(project):
    checks = [{"equals": "no", "name": name} for name in ("output", "check.output", "Passed", "topic")]
    project.suite(cases=[{"input": "good", "topic": "t", "cost": 3}], checks=checks, repeats=1)
    (row,) = rows_of(project, "run")
    assert (row["output"], row["case.topic"], row["case.cost"], row["cost"]) == ("good", "t", 3, None)
    for column in ("check.output", "check.check.output", "check.Passed", "topic"):
        assert row[column] is False


def test_scores_have_columns(project):
    project.rows("rows.jsonl", [{"id": "a", "q": 0.25}])
    checks = [{"recorded_score": "q", "name": "free"}, {"recorded_score": "q", "name": "limited", "min": 0.5}]
    (row,) = rows_of(project.suite(target={"recorded": "rows.jsonl"}, cases=None, checks=checks), "run")
    assert (row["free"], row["limited"], row["limited.score"]) == (0.25, False, 0.25)


def test_later_attempts_and_reruns_are_told_apart(project):
    project.suite(target={"python": "bot.py:answer", "attempts": 2}, cases=scripted_cases([1]), repeats=2)
    assert [(row["repeat"], row["attempt"]) for row in rows_of(project, "run")] == [(1, 1), (1, 2), (2, 1)]

    project.suite(cases=scripted_cases([2, 0]), gates=[{"each_case": "90%"}], repeats=5)
    target = project.run().target
    assert target["reruns"] > 0
    assert Counter(row["rerun"] for row in rows_of(project)) == {False: 10, True: target["reruns"]}


def test_a_pass_that_the_report_voids_is_no_pass(project):
    code = "import nofluke\n@nofluke.tool(retrieves=True)\ndef search(q): ...\ndef answer(text): return text"
    project.suite(code, checks=[{"not_retrieved": "archived"}], repeats=1)
    (row,) = rows_of(project, "run")
    assert (row["passed"], row["not_retrieved"], row["outcome"]) == (False, False, "error")
    assert "no marked retriever ran" in row["reason"]
    assert "NO EVIDENCE" in project.cli("show", "a").out


def test_a_judge_without_a_licence_is_counted_as_the_report_counts_it(project, server, fair_judge):
    target = judged(project, server, answers(2, 1)).run().target
    rows = rows_of(project)
    assert [row["rubric"] for row in rows] == [row["rubric.sound"] for row in rows] == [True, True, False]
    assert sum(row["passed"] for row in rows) == target["passed"]


def test_held_back_text_needs_reveal_which_counts_once(mixed):
    assert "secret" not in json.dumps(rows_of(mixed, "run", "--holdout")).lower()
    assert rows_of(mixed, "report", "--reveal")[-1]["output"] == "said SECRET input"
    assert mixed.run("--holdout").target["holdout"]["reveals"] == 1


def test_no_text_becomes_a_formula(project):
    echoing(project, [*FORMULAS, "-5"]).cli("run", "--trials", "t.csv")
    escaped = [f"'{text}" for text in FORMULAS[:6]]
    assert [row["output"] for row in read_sheet("t.csv")] == [*escaped, *FORMULAS[6:], "-5"]
    project.cli("report", "--trials", "t.xlsx")
    cells = openpyxl.load_workbook("t.xlsx").active["E"][1:-1]
    assert [(cell.value.rstrip(), cell.data_type, cell.hyperlink) for cell in cells] == [
        (text, "s", None) for text in FORMULAS
    ]


def test_json_lines_keep_any_text_and_data_exactly(project):
    texts = ["a\u2028b\x85\r\n\x00", "=1", {"größe": [1, None]}, 10**20]
    code = f"def answer(text, context):\n    return {texts!r}[context.repeat]"
    project.suite(code, repeats=len(texts))
    assert [row["output"] for row in rows_of(project, "run")] == texts
    for name in ("t.csv", "t.xlsx"):
        assert project.cli("report", "--trials", name).code == 1
    assert (
        read_sheet("t.csv")[3]["output"] == openpyxl.load_workbook("t.xlsx").active["E5"].value == str(10**20)
    )


def test_json_lines_hold_no_nan():
    table = files.TrialTable(["a"], iter([[[float("nan"), "\ud800"]]]), [])
    assert list(files.json_lines(table)) == ['{"a": [null, "\\ud800"]}\n']


def test_a_workbook_keeps_to_excels_limits_and_says_so(project, monkeypatch):
    monkeypatch.setattr(files, "MOST_SHEET_ROWS", 3)
    done = echoing(project, ["😀" * 20_000, "b", "c"]).cli("run", "--trials", "t.xlsx")
    first, second = openpyxl.load_workbook("t.xlsx")
    assert first["E2"].value == "😀" * 15_999 + "…"
    assert [cell.value for cell in second["E"]] == ["output", "c"]
    assert "2 cells had to be cut" in done.err
    assert "there are 2 sheets" in done.err

    monkeypatch.setattr(files, "MOST_SHEET_COLUMNS", 3)
    too_wide = project.cli("report", "--trials", "t.xlsx")
    assert (too_wide.code, "trials.jsonl" in too_wide.err, "HOLD" in too_wide.out) == (5, True, True)


def test_a_pruned_run_keeps_its_outcomes(project):
    first = project.suite(repeats=1).run().report["run"]
    project.run()
    project.cli("prune", "--keep", 1)
    (row,) = rows_of(project, "report", first)
    assert (row["passed"], row["output"], row["reason"]) == (True, None, "the output was pruned")
