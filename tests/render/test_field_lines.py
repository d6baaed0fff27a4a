"""The table of fields in the terminal and in Markdown."""

from rich.cells import cell_len

RIGHT = {"金额": 1, "Größe": 2, "id": 3, "date": 4}


def run(project, outputs, expected=RIGHT, **keys):
    """`outputs` holds, for each target, its answer to each of four cases."""
    for name, answers in outputs.items():
        rows = [{"id": f"c{n}", "expected": expected, "output": answer} for n, answer in enumerate(answers)]
        project.rows(f"{name}.jsonl", rows)
    targets = {name: {"recorded": f"{name}.jsonl"} for name in outputs}
    project.suite(
        target=None, targets=targets, cases=None, checks=[{"same_fields": "{{ expected }}"}], **keys
    )
    return project.cli("run", "--markdown", "report.md").out


def table_in(text):
    (_, rest) = text.split("Fields of same_fields\n")
    return rest.split("\n\n")[0].splitlines()


FLAWED = [RIGHT, {**RIGHT, "金额": 9}, {**RIGHT, "金额": None, "Größe": 9}, {**RIGHT, "note": 1}]


def test_one_candidate_gets_its_intervals_and_mistakes_in_straight_columns(project):
    assert table_in(run(project, {"new": FLAWED})) == [
        "  Field  Right            Mistakes            Example",
        "  金额   50% (6.8–93.2)   1 wrong, 1 missing  c1",
        "  Größe  75% (19.4–99.4)  1 wrong             c2",
        "  note   not expected     1 invented          c3",
        "  Always right: id, date",
    ]


def test_a_baseline_adds_a_column(project):
    head, first, *_ = table_in(run(project, {"old": [RIGHT] * 4, "new": FLAWED}, baseline="old"))
    assert ("In old" in head, first.split()[:4]) == (True, ["金额", "50%", "(6.8–93.2)", "100%"])


def test_several_candidates_share_one_table(project):
    assert table_in(run(project, {"small": FLAWED, "大": [RIGHT] * 4})) == [
        "  Field  small       大",
        "  金额   50%         100%",
        "  Größe  75%         100%",
        "  note   1 invented  –",
        "  Always right: id, date",
    ]


def test_targets_whose_names_do_not_fit_are_numbered(project):
    names = [f"{'model-' * 8}{number}" for number in range(3)]
    head, *rows, legend, _ = table_in(run(project, dict.fromkeys(names, FLAWED)))
    assert head.split() == ["Field", "(1)", "(2)", "(3)"]
    assert f"(3) {names[2]}" in legend
    assert max(map(cell_len, rows)) < 60


def test_many_flawed_fields_are_counted_and_an_invented_one_keeps_its_row(project):
    expected = {f"{'long' * 20}{number}": 1 for number in range(20)}
    _, first, *_, last, note = table_in(run(project, {"new": [{"note": 1}]}, expected))
    assert first.startswith("  …") and "long0 " in first
    assert last.split()[0] == "note"
    assert note == "  The --json report has 13 more fields that did not always pass."


def test_a_name_from_an_answer_stays_text(project):
    printed = run(project, {"new": [{**RIGHT, "<b>|@all\x9b": 1}]})
    assert "<b>|@all\\x9b " in table_in(printed)[1]
    markdown = (project.folder / "report.md").read_text()
    assert "| &lt;b&gt;\\|@\u200ball\\\\x9b | not expected | 1 invented | c0 |" in markdown
