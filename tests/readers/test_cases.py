import csv
import io
import json
import tempfile
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nofluke import SuiteError
from nofluke.core.workspace import Workspace
from nofluke.readers.cases import read_cases

HEADER = ["id", "input", "expected", "tags", "blocker", "topic"]
ROWS = [["007", 'Café, "now";\nplease', "No", "a, b", "yes", "x"], ["8", "Größe – 5 €", "12", "", "", "y"]]
CASES = [
    {"id": "007", "input": ROWS[0][1], "expected": "No", "tags": ["a", "b"], "topic": "x", "blocker": True},
    {"id": "8", "input": ROWS[1][1], "expected": "12", "tags": [], "topic": "y", "blocker": False},
]


def read(name, content, **options):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_bytes(content if isinstance(content, bytes) else content.encode())
        cases = read_cases({"file": name, **options}, Workspace(Path(folder)), None)
    return [{**case.values(), "blocker": case.blocker} for case in cases]


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("above", [[], [["Cases, March; draft"], []], [["Prompt", "v2"], ["", "", ""]]])
def test_a_spreadsheets_csv(separator, encoding, above):
    text = table([*above, HEADER, ROWS[0], [], [""] * 6, ROWS[1]], delimiter=separator).replace("\n", "\r\n")
    assert read("cases.csv", text.encode(encoding)) == CASES


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("c.JSON", json.dumps(CASES, indent=2)),
        ("c.json", json.dumps({"cases": CASES})),
        ("c.json", "\n".join(map(json.dumps, CASES))),
        ("c.jsonl", "\ufeff" + "\r\n\r\n".join(map(json.dumps, CASES))),
        ("c.jsonl", "\n".join(json.dumps(case, indent=1) for case in CASES)),
        ("c.yaml", json.dumps(CASES, ensure_ascii=False)),
        ("c.tsv", table([HEADER, *ROWS], delimiter="\t")),
        ("c.csv", "```csv\n" + table([HEADER, *ROWS]) + "```\n"),
        ("c.csv", "sep=;\n" + table([HEADER, *ROWS], delimiter=";")),
        ("c.csv", table([[" ID", "Input ", "EXPECTED", "Tags", "Blocker", "topic", ""], *ROWS])),
        (
            "c.xlsx",
            workbook(
                Notes=[["Read me"]],
                Data=[["Title"], [], HEADER, ROWS[0], [8, ROWS[1][1], 12.0, None, False, "y"]],
            ),
        ),
    ],
    ids=lambda value: value if len(value) < 9 else "",
)
def test_every_format_gives_the_same_cases(name, content):
    assert read(name, content) == CASES


cell = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\r\x00"), min_size=1) | st.text(
    ',;\t|"\n a', min_size=1
)


@given(st.lists(st.tuples(cell, cell), min_size=1, max_size=8), st.sampled_from(",;\t"))
def test_any_text_survives_a_table(rows, separator):
    text = table(
        [["id", "input", "note"], *([index, *row] for index, row in enumerate(rows))], delimiter=separator
    )
    assert [(case["input"], case["note"]) for case in read("c.csv", text)] == rows


@given(
    st.binary(max_size=60) | st.text('[]{}",:\n -&*a1<!', max_size=40),
    st.sampled_from(["csv", "jsonl", "yaml"]),
)
def test_any_bytes_give_cases_or_a_message(content, suffix):
    try:
        assert read(f"c.{suffix}", content)
    except SuiteError as error:
        assert error.place or "case" in error.problem


def test_other_tools_names_are_ours():
    (case,) = read("c.csv", "User Input,Ground Truth\nq,a\n")
    assert (case["input"], case["expected"]) == ("q", "a")
    (case,) = read("c.jsonl", '{"input": "ours", "question": "theirs", "query": "too"}')
    assert case["input"] == "ours"
    (case,) = read(
        "c.jsonl",
        '{"question": "q", "query": "k", "a": {"b": 1}}',
        fields={"input": "query", "expected": "a.b"},
    )
    assert (case["input"], case["expected"], case["question"]) == ("k", 1, "q")


def test_tab_separated_text_may_hold_bare_quotes():
    assert read("c.tsv", 'id\tinput\na\t"Hi" she said\n')[0]["input"] == '"Hi" she said'


def test_one_column_may_hold_other_separators():
    assert [case["input"] for case in read("c.csv", "input\na; b\nc, d\n")] == ["a; b", "c, d"]


def test_another_code_page_is_named_not_guessed():
    content = "id,input\na,Где мой заказ\n".encode("cp1251")
    with pytest.raises(SuiteError, match=r"c\.csv:2: this is not UTF-8"):
        read("c.csv", content)
    assert read("c.csv", content, encoding="cp1251")[0]["input"] == "Где мой заказ"


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("c.csv", "question,query\na,b\n", {}, "fields: {input: question}"),
        ("c.csv", "id,input\na,one, two\n", {}, "c.csv:2: this row has 3 cells"),
        ("c.csv", 'id,input\na,"one\nb,two\n', {}, "c.csv:2: a quoted cell"),
        ("c.csv", "id,input,Input\na,b,c\n", {}, "two columns"),
        ("c.csv", "id,input,n\na,b,1\nTotal,,1\n", {}, "c.csv:3: this looks like a row of totals"),
        ("c.csv", "id,input\n", {}, "no rows"),
        ("c.csv", "id,input,blocker\na,b,maybe\n", {}, "c.csv:2: blocker"),
        ("c.csv", "id,input,checks\na,b,contain: x\n", {}, 'c.csv:2: unknown check "contain"'),
        ("c.csv", "id,text\na,b\n", {"fields": {"input": "txt"}}, 'Did you mean "text"'),
        ("c.jsonl", '{"input": "a"}\n{"input": "b"\n', {}, "c.jsonl:2: not valid JSON"),
        (
            "c.json",
            '[\n{"input": "a", "input": "b"}]',
            {},
            'c.json:2: not valid JSON: "input" is written twice',
        ),
        ("c.json", '[{"input": "a"},\n', {}, "not valid JSON"),
        ("c.json", "[" * 100_000, {}, "nested too deeply"),
        ("c.yaml", "- &a [*a]", {}, "contains itself"),
        ("c.xlsx", "id,input", {}, "cannot be read as a workbook"),
        ("c.xlsx", workbook(A=[["input"], ["a"]], B=[["input"], ["b"]]), {}, "Name one with `sheet:`"),
        ("c.csv", workbook(A=[["input"]]), {}, "this is a workbook"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_bad_file_gets_its_place_and_a_fix(name, content, options, message):
    with pytest.raises(SuiteError) as error:
        read(name, content, **options)
    assert message in str(error.value)
