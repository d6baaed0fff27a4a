import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nofluke
from nofluke.core.places import plain
from nofluke.readers.json_rows import json_rows
from nofluke.readers.text import open_text
from nofluke.readers.yaml import parse_yaml
from nofluke.suitefile.new_files import yaml_text
from tests.readers.parsers import PARSERS, parse

SCALARS = st.none() | st.booleans() | st.integers() | st.text(max_size=8)
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("abc", min_size=1), inner),
    max_leaves=6,
)
NOT_DATA = (".csv", ".py", ".log", ".html", ".md", ".text")
ODD = [
    None,
    True,
    -1,
    10**400,
    1e308,
    "",
    "\x00",
    "\ud800",
    "{{",
    "${X}",
    "1e999",
    [],
    [[]],
    [None],
    {},
    {"a": {}},
]


def places_in(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in list(keys):
        yield value, key
        yield from places_in(value[key])


def documents(name):
    sample = PARSERS[name][1]
    is_lines = name.endswith((".jsonl", ".gz"))
    return list(map(json.loads, sample.splitlines())) if is_lines else [plain(parse_yaml(sample, name))]


@pytest.mark.parametrize("name", [name for name in PARSERS if name != "runs.gz"])  # which is only a beginning
@pytest.mark.slow
def test_each_sample_is_read_so_that_damage_to_it_tests_something(name, tmp_path):
    read, sample = PARSERS[name]
    (tmp_path / name).write_text(sample, "utf-8")
    read(tmp_path / name)


@pytest.mark.parametrize("name", PARSERS)
@settings(max_examples=40)
@given(data=st.data())
@pytest.mark.slow
def test_damaged_bytes_give_a_clear_error_or_none(name, data):
    sample = PARSERS[name][1].encode()
    start = data.draw(st.integers(0, len(sample)))
    content = (
        sample[:start] + data.draw(st.binary(max_size=4)) + sample[start + data.draw(st.integers(0, 9)) :]
    )
    with tempfile.TemporaryDirectory() as folder:
        parse(name, content, folder)


@pytest.mark.parametrize("name", [name for name in PARSERS if not name.endswith(NOT_DATA)])
@settings(max_examples=60)
@given(data=st.data())
@pytest.mark.slow
def test_a_value_of_another_type_gives_a_clear_error_or_none(name, data):
    found = documents(name)
    places = list(places_in(found))
    holder, key = places[data.draw(st.integers(0, len(places) - 1))]
    holder[key] = data.draw(st.sampled_from(ODD))
    with tempfile.TemporaryDirectory() as folder:
        parse(name, "\n".join(map(json.dumps, found)).encode(), folder)


@given(VALUES)
def test_yaml_reads_back_what_is_written(value):
    assert plain(parse_yaml(yaml_text({"a": value}), "a")) == {"a": value}


@given(
    st.lists(st.fixed_dictionaries({"a": VALUES}), min_size=1, max_size=3),
    st.sampled_from([None, 1]),
    st.booleans(),
)
def test_json_rows_are_the_same_in_any_layout(rows, indent, as_list):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.json")
        path.write_text("\n".join(json.dumps(part, indent=indent) for part in ([rows] if as_list else rows)))
        with open_text(path) as file:
            assert [row for row, _ in json_rows(file, "a")] == rows


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("suite.yaml", "profiles:", "profiles: true\nowned:"),
        ("cases.json", '"no"', '"\\ud800"'),
        ("traces.jsonl", '"2"', "1" + "0" * 400),
    ],
)
def test_what_fuzzing_found_stays_a_clear_error(tmp_path, name, old, new):
    read, sample = PARSERS[name]
    (path := tmp_path / name).write_text(sample.replace(old, new))
    with pytest.raises(nofluke.SuiteError, match=name):
        read(path)


def read_as(folder, name, text):
    (folder / name).write_text(text, "utf-8")
    return PARSERS[name][0](folder / name)


@pytest.mark.parametrize(
    "line",
    [
        "[12:00:01]\xa0{}:\xa0{}",
        "\x1b[32m{}: {}\x1b[0m",
        "[3/1/26, 9:41\u202fPM] {}: {}",
        "01.03.26, 09:41 - {}: {}",
    ],
)
def test_a_transcript_keeps_every_message_whatever_opens_its_lines(tmp_path, line):
    lines = ["User: Where is it?", line.format("Agent", "On its way"), line.format("User", "Since when?")]
    (case,) = read_as(tmp_path, "chats.log", "\n".join([*lines, "Agent: Today"]))
    assert case["turns"] == ["Where is it?", "Since when?"]


def test_a_case_is_accepted_in_a_table_with_spaces_after_its_commas(tmp_path):
    table = 'input, suggested_by\n"Größe, bitte?", m\nWann?, m\nWo?, m\n'
    assert read_as(tmp_path, "suggested.csv", table) == [("Größe, bitte?", "Jörg"), ("Wo?", "")]


def test_a_rule_to_draft_from_ends_neither_in_a_quotation_nor_at_an_abbreviation(tmp_path):
    rules = ['Never say "Sorry. Goodbye" to Dr. Größe.', "Nenne max. 3 Preise."]
    assert read_as(tmp_path, "prompt.md", " ".join(rules)) == rules
