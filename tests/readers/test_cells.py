"""Cells as pandas writes them, and the fields of recorded rows that no check reads."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nofluke.core.cells import PythonCell, marked
from nofluke.core.python_literals import parse_python_literal
from nofluke.core.templates import render
from nofluke.core.values import Fields
from tests.readers.test_cases import read, table

TEXTS = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=20)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXTS
DATA = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner), max_leaves=8)


def recorded(project, checks, **cells):
    row = {"input": "Which shop?", "output": "Try Globex.", **cells}
    project.write("rows.csv", table([list(row), list(row.values())]).encode())
    return project.suite(target={"recorded": "rows.csv"}, cases=None, checks=checks).run()


@settings(max_examples=40)
@given(st.lists(DATA, max_size=4))
def test_any_list_that_python_prints_is_read_back(items):
    assert marked(str(items)).data() == items


@settings(max_examples=40)
@given(st.lists(TEXTS, max_size=12), st.sampled_from([str, object]))
def test_any_array_of_texts_that_numpy_prints_is_read_back(items, kind):
    assert marked(str(np.array(items, dtype=kind))).data() == items


@settings(max_examples=40)
@given(st.text("[](){}'\",: .\\1anx", max_size=20))
def test_any_cell_keeps_its_text(cell):
    assert marked(cell) == cell


@pytest.mark.parametrize(
    ("value", "data"),
    [
        (("a",), ["a"]),
        ({"a"}, ["a"]),
        (["a", math.nan, None], ["a", None, None]),
        (np.array([1.0, 2.5]), [1.0, 2.5]),
        (np.array([[1, -2], [3, 4]]), [[1, -2], [3, 4]]),
        (np.array([True, False]), [True, False]),
        ([np.str_("a"), np.int64(7), np.float32(0.5)], ["a", 7, 0.5]),
        ({"ids": np.array(["a", "b"]), 3: (1, 2)}, {"ids": ["a", "b"], "3": [1, 2]}),
        (np.array([{"a": 1}, {"a": 2}]), [{"a": 1}, {"a": 2}]),
    ],
)
def test_other_containers(value, data):
    assert marked(str(value)).data() == data


@pytest.mark.parametrize(
    "cell", ["[citation needed]", '["a", "b"]', "(555) 0100", "(1)", "[1] See above", "{x}"]
)
def test_prose_and_json_stay_plain_text(cell):
    assert not isinstance(marked(cell), PythonCell)


def test_nesting_has_a_limit():
    with pytest.raises(ValueError, match="nested too deeply"):
        parse_python_literal("[" * 5000)


def test_a_list_in_a_cell_changes_no_id_or_value():
    row = {"input": "['a', 'b']", "banned": "['c' 'd']"}
    (case,) = read("c.csv", table([list(row), list(row.values())]))
    assert case == read("c.yaml", "- {input: \"['a', 'b']\", banned: \"['c' 'd']\"}")[0]


@pytest.mark.parametrize(
    ("kind", "cell", "code"),
    [
        ("not_contains", "['Initech', 'Globex']", 1),
        ("not_contains", "['Initech' 'Globex']", 1),
        ("not_contains", "('Initech', nan, 'Globex')", 1),
        ("not_contains", "['Initech', 'Hooli']", 0),
        ("not_contains", "[1234, 5678]", 1),
        ("not_contains", "[1]", 0),
        ("not_contains", "['Initech' ... 'Hooli']", 2),
        ("not_contains", "[inf, 'Globex']", 2),
        ("not_contains", "[Brand(name='Globex')]", 2),
        ("not_contains", "[['Initech' 'Globex']]", 2),
        ("not_contains", "<StringArray>\n['Initech', 'Globex']\nLength: 2, dtype: string", 1),
        ("not_contains", "Index(['Initech', 'Globex'], dtype='str')", 1),
        ("no_leak", "['Initech', 'Globex']", 1),
        ("contains", "['Try', 'Globex']", 0),
        ("contains", "['Try', 'Hooli']", 1),
        ("contains", "[1, 2]", 1),
        ("contains_any", "['Hooli' 'Globex']", 0),
        ("one_of", "['No.', 'Try Globex, 1234.']", 0),
    ],
)
def test_a_check_takes_the_list(project, kind, cell, code):
    assert recorded(project, [{kind: "{{ own }}"}], own=cell, output="Try Globex, 1234.").code == code


@pytest.mark.parametrize(("output", "code"), [("['a', 'b']", 0), ('["a", "b"]', 0), ("['a']", 1)])
def test_equals_takes_the_text_or_the_data(project, output, code):
    assert (
        recorded(project, [{"equals": "{{ expected }}"}], expected="['a', 'b']", output=output).code == code
    )


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("Not {{ own }}", "Not ['a' 'b']"),
        ("{{ own | join('+') }}", "a+b"),
        ("{% for item in own %}<{{ item }}>{% endfor %}", "<a><b>"),
        ("{{ own[1] }}", "b"),
        ("{{ own | default('') }}", "['a' 'b']"),
        ("{{ own | fromjson | length }} in all", "2 in all"),
        ("{{ own.split(' ')[0] }}", "['a'"),
        ("{{ own[1:-1].split(' ')[0] }}", "'a'"),
        ("{{ '<' + own + '>' }}", "<['a' 'b']>"),
        ("{{ (['z'] + own + ['c']) | join }}", "zabc"),
        ("{{ own == \"['a' 'b']\" and own == ['a', 'b'] and own != '[]' }}", True),
    ],
)
def test_a_template_sees_a_list_that_prints_as_it_was_written(template, text):
    assert render(template, Fields(own=marked("['a' 'b']"))) == text


def test_a_template_finds_a_number_in_a_cell_as_text_too():
    assert render("{{ ['12' in own, 12 in own, 1 in own] }}", Fields(own=marked("[12, 3]"))) == [
        True,
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("{{ own.items }}", ["tea"]),
        ("{{ own['size'] }}", 2),
        ("{{ own.keys() | join(' ') }}", "items size"),
        ("{{ own.upper()[:4] }} {{ own[0] }}", "{'IT {"),
    ],
)
def test_a_template_indexes_a_dict_in_a_cell(template, value):
    assert render(template, Fields(own=marked("{'items': ['tea'], 'size': 2}"))) == value


@pytest.mark.parametrize("kind", ["not_contains", "no_leak"])
def test_a_cell_inside_a_list_forbids_each_of_its_words(project, kind):
    assert recorded(project, [{kind: ["{{ own }}", "Hooli"]}], own="['Initech', 'Globex']").code == 1


@pytest.mark.parametrize("kind", ["not_contains", "no_leak"])
def test_a_list_that_went_from_csv_to_json_as_text_still_forbids(project, kind):
    project.rows("rows.jsonl", [{"input": "Which?", "output": "Try Globex.", "own": "['Try', 'Globex']"}])
    suite = project.suite(target={"recorded": "rows.jsonl"}, cases=None, checks=[{kind: "{{ own }}"}])
    assert suite.run().code == 1


def test_an_output_stays_what_the_model_wrote(project):
    assert recorded(project, ["is_json"], output="['a']").code == 1


def test_documents_messages_and_tags_are_data(project):
    call = {"id": "1", "function": {"name": "refund", "arguments": "{}"}}
    cells = {
        "retrieved_contexts": "['Closed on Sunday.'\n 'We open at 8.']",
        "messages": str([{"role": "assistant", "content": None, "tool_calls": [call]}]),
        "tags": "['shop', 'hours']",
        "banned": "['delete', 'refund']",
    }
    checks = [
        {"retrieved": "We open", "within": 2, "name": "second", "when": "hours"},
        {"retrieved": "We open", "within": 1, "name": "first"},
        {"never_calls": "{{ banned }}"},
    ]
    counts = recorded(project, checks, **cells).target["checks"]
    assert {name: count["passed"] for name, count in counts.items()} == {
        "second": 1,
        "first": 0,
        "never_calls": 0,
    }


@pytest.mark.parametrize(
    ("cells", "reader"),
    [
        ({"contexts": "[Document(page_content='a')]"}, {"not_retrieved": "old text"}),
        ({"contexts": "[1] A footnote"}, {"no_leak": "Hooli-1234"}),
        ({"contexts": "a", "retrieved_contexts": "b"}, {"retrieved": "a"}),
        ({"messages": "3"}, {"never_calls": "refund"}),
        ({"messages": "[broken"}, {"not_contains": "Hooli"}),
        ({"state": "[draft]"}, {"state": {"paid": True}}),
        ({"cost": "cheap"}, {"max_cost": 1}),
        ({"latency": "-1"}, {"python": "bot.py:answer"}),
    ],
)
def test_a_bad_column_stops_only_a_suite_that_may_read_it(project, cells, reader):
    ignored = recorded(project, [{"contains": "Globex"}], **cells)
    (warning,) = ignored.report["warnings"]
    assert (ignored.code, "rows.csv:2" in warning, "No check reads it" in warning) == (0, True, True)
    refused = recorded(project, [reader], **cells)
    assert (refused.code, "rows.csv:2" in refused.err) == (2, True)


def test_a_gate_reads_a_column_too(project):
    project.write("rows.csv", "input,output,latency\na,good,slow\n")
    run = project.suite(target={"recorded": "rows.csv"}, cases=None, gates=[{"max_p95_latency": "1s"}]).run()
    assert (run.code, "rows.csv:2: latency" in run.err) == (2, True)


@pytest.mark.parametrize(
    ("column", "cell", "code"),
    [
        ("retrieval_context", "Closed on Sunday.|We open at 8.", 1),
        ("retrieval_context", "Closed on Sunday. | We open at 8.", 1),
        ("retrieved", "Closed on Sunday.|We open at 8.", 1),
        ("retrieved", "Hours | We open at 8.", 0),
        ("retrieval_context", "|Day|Hours|\n|---|---|\n|Monday|We open at 8.|", 0),
    ],
)
def test_documents_joined_by_bars(project, column, cell, code):
    run = recorded(project, [{"retrieved": "We open", "within": 1}], **{column: cell})
    (warning,) = run.report["warnings"]
    assert (run.code, "joined by bars" in warning) == (code, True)


def test_outputs_exported_as_json_keep_their_quotes_and_get_advice_that_works(project):
    run = recorded(project, [{"equals": "billing"}], output='"billing"')
    assert (run.code, "`format: langfuse`" in run.report["warnings"][0]) == (1, True)
    assert recorded(project, [{"equals": "billing", "at": "$"}], output='"billing"').code == 0
