"""The sheets that people label, going out and coming back."""

import openpyxl
import pytest

from tests.judging import (
    answers,
    fill,
    judged,
    label,
    read_sheet,
)

pytestmark = pytest.mark.usefixtures("fair_judge")


def test_no_secret_goes_to_a_judge_or_a_sheet(project, server, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "hunter2hunter2")
    judged(project, server, [{"id": "a", "input": "hunter2hunter2?", "output": "good hunter2hunter2"}]).run()
    label(project)
    files = [(project.folder / name).read_text() for name in ("sheet.csv", "judge-labels.jsonl")]
    assert not any("hunter2" in text for text in (server.requests[0].prompt, *files))


AWKWARD = ["=1+1", "@everyone", "-2", 'a "b",\nc', "é\x00\x1b[0m", "<r>x</r>", "long " * 9000, "\ud800"]


@pytest.mark.parametrize("name", ["s.csv", "s.xlsx"])
def test_a_sheet_is_blind_and_its_cells_stay_text(project, server, name):
    judged(project, server, [{"id": n, "output": text} for n, text in enumerate(AWKWARD)]).run()
    assert project.cli("judge", "sample", "-o", name).code == 0
    if name.endswith("csv"):
        rows = read_sheet(name)
        assert list(rows[0]) == ["id", "criterion", "input", "output", "verdict", "rater", "note"]
        assert not any(row["output"].startswith(tuple("=@-")) for row in rows)
        fill(project, name)
    else:
        book = openpyxl.load_workbook(name)
        for row in book.active.iter_rows(min_row=2):
            assert row[3].data_type == "s"
            row[4].value = "Fail"
        book.save(name)
    assert f"{len(AWKWARD)} new labels" in project.cli("judge", "labels", name).out
    assert "0 new labels" in project.cli("judge", "labels", name).out
    assert project.cli("judge", "sample", "-o", name).code == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"verdict": "maybe"}, "not a verdict"),
        ({"id": "k0"}, "from no sheet"),
        ({"output": "something else entirely"}, "clear its id"),
        ({"verdict": "fail"}, "both verdicts"),
        ({"id": "", "criterion": "tone"}, "name one criterion"),
    ],
)
def test_a_bad_row_stores_no_label(project, server, change, message):
    judged(project, server, answers(2, 0)).run()
    project.cli("judge", "sample", "-o", "s.csv")
    before = (project.folder / "judge-labels.jsonl").read_text()
    done = project.cli(
        "judge",
        "labels",
        fill(project, "s.csv", more=[{**read_sheet("s.csv")[0], "verdict": "pass", **change}]),
    )
    assert (done.code, (project.folder / "judge-labels.jsonl").read_text()) == (2, before)
    assert done.err.startswith("s.csv:4: ")
    assert message in done.err


def test_held_back_cases_reach_no_sheet(project, server):
    judged(project, server, answers(2, 0) + answers(2, 0, 2, holdout=True)).run("--holdout")
    assert "Wrote 2 rows" in project.cli("judge", "sample").out
