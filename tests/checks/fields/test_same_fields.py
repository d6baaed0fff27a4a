"""What `same_fields` makes of one output."""

import dataclasses
import datetime
import math
import unicodedata

import pydantic
import pytest

from nofluke import SuiteError
from nofluke.checks import SameFields
from nofluke.core import limits
from tests.checks.fields.support import compared, mistakes, prepared

INVOICE = {
    "total": 12.5,
    "address": {"city": "Köln", "zip": "50667"},
    "tags": ["paid", "eu"],
    "items": [{"name": "tea", "price": 5}, {"name": "cake", "price": 7.5}],
}


def test_fields_are_named_without_indexes():
    assert prepared(INVOICE).check_traits.expected_fields == (
        "total",
        "address.city",
        "address.zip",
        "tags",
        "items[*].name",
        "items[*].price",
    )


@pytest.mark.parametrize(
    ("expected", "names"),
    [
        ([{"a": 1}, {"b": 2}], ("[*].a", "[*].b")),
        (["x", "y"], ("$",)),
        ([], ("$",)),
        ({"grid": [[1, 2], [3]], "none": [], "empty": {}}, ("grid", "none", "empty")),
        ({"a.b": 1, "a": {"b": 2, "1.0": 3}}, ('["a.b"]', "a.b", 'a["1.0"]')),
        ({"发票": {"金额": 1}, "Größe in cm": 2, 7: 3}, ("发票.金额", "Größe in cm", "7")),
        ({"": 1, "$": 2, "$ref": 3}, ('[""]', '["$"]', "$ref")),
    ],
)
def test_names_of_unusual_fields(expected, names):
    assert prepared(expected).check_traits.expected_fields == names


def test_a_failure_tells_the_three_mistakes_apart_and_scores_the_share_that_is_right():
    items = [{"name": "tea", "price": 5}, {"name": "cake", "price": 4.5}]
    result = compared(INVOICE, {**INVOICE, "address": {"city": "Köln"}, "items": items, "note": "hi"})
    assert result.reason == (
        'wrong: items[1].price is 4.5, not 7.5; missing: address.zip ("50667"); invented: note ("hi")'
    )
    assert result.detail == (("address.zip",), ("note",), ("items[*].price",))
    assert (result.code, result.score) == ("wrong_value", 7 / 10)


def test_a_reason_counts_the_places_that_it_does_not_name():
    assert compared(list(range(10)), []).reason == "missing: [0] (0), [1] (1), [2] (2) and 7 more"


@pytest.mark.parametrize(
    ("expected", "given", "found"),
    [
        (None, None, {}),
        (None, math.nan, {}),
        (math.nan, None, {}),
        (math.inf, math.inf, {}),
        (1, 1.0, {}),
        ("12.50", 12.5, {}),
        ("TRUE", True, {}),
        ("tea", " tea\n", {}),
        ("Größe", unicodedata.normalize("NFD", "Größe"), {}),
        ([], [], {}),
        ({}, {"b": None}, {}),
        ('["x", "y"]', ["x", "y"], {}),
        ("['x', 'y']", ["x", "y"], {}),
        (None, 0, {"invented": ["a"]}),
        (None, "", {"invented": ["a"]}),
        (None, {"b": 1}, {"invented": ["a"]}),
        ([], [{"b": 1}], {"invented": ["a"]}),
        ({}, {"b": 1}, {"invented": ["a"]}),
        ([1], [1, None], {"invented": ["a"]}),
        (0, None, {"missing": ["a"]}),
        (5, math.nan, {"missing": ["a"]}),
        ("null", None, {"missing": ["a"]}),
        ([], None, {"missing": ["a"]}),
        ({"b": 1, "c": None}, None, {"missing": ["a.b"]}),
        ([{"b": 1}], [], {"missing": ["a[*].b"]}),
        (True, 1, {"wrong": ["a"]}),
        (0, False, {"wrong": ["a"]}),
        (12.5, "12.50", {"wrong": ["a"]}),
        ("007", 7, {"wrong": ["a"]}),
        ("tea", "Tea", {"wrong": ["a"]}),
        ([], {}, {"wrong": ["a"]}),
        (["x"], "x", {"wrong": ["a"]}),
        (["x"], '["x"]', {"wrong": ["a"]}),
        ("x", ["x"], {"wrong": ["a"]}),
        ([1, 2], [2, 1], {"wrong": ["a"]}),
        ({"b": 1, "c": 2}, "text", {"wrong": ["a.b", "a.c"]}),
    ],
)
def test_one_field(expected, given, found):
    assert mistakes({"a": expected}, {"a": given}) == found


def test_null_matches_an_absent_key_and_an_empty_list_does_not():
    assert mistakes({"a": 1, "b": None}, {"a": 1, "c": None}) == {}
    assert mistakes({"a": 1, "b": []}, {"a": 1, "c": []}) == {"missing": ["b"], "invented": ["c"]}


def test_a_key_is_the_same_however_its_letters_are_composed_but_not_in_another_case():
    assert mistakes({"Größe": 1}, {unicodedata.normalize("NFD", "Größe"): 1}) == {}
    assert mistakes({"a": 1}, {"A": 1}, ignore_case=True) == {"missing": ["a"], "invented": ["A"]}


def test_text_options_reach_every_depth():
    expected, given = {"a": [{"b": "Hauptstraße 5, Köln"}]}, {"a": [{"b": "HAUPTSTRASSE 5 KÖLN"}]}
    assert mistakes(expected, given, ignore_case=True) == {"wrong": ["a[*].b"]}
    assert mistakes(expected, given, ignore_case=True, ignore_punctuation=True) == {}


@pytest.mark.parametrize(
    ("expected", "given", "tolerance", "matches"),
    [
        (1, 1.1, 0.1, True),
        (1, 0.9, 0.1, True),
        (0.2, 0.1 + 0.2, 0.1, True),
        (1234567.89, 1234567.9, 0.01, True),
        (1, 1.100000001, 0.1, False),
        (-200, -202, "1%", True),
        (200, 202.01, "1%", False),
        (0, 0.001, "50%", False),
        ("12.50", 12.51, 0.01, True),
        ("10115", "10116", 5, False),
        (1, True, 5, False),
        (1, math.inf, "500%", False),
        (10**400, 10**400 + 1, 1, True),
        (1234567890123456.0, 1234567890123458.0, 1, False),
    ],
)
def test_a_tolerance_holds_to_its_very_edge(expected, given, tolerance, matches):
    assert (mistakes({"n": expected}, {"n": given}, tolerance=tolerance) == {}) == matches


@pytest.mark.parametrize(
    "ignore",
    [
        ["address", "items", "extra"],
        ["$.address.zip", "$.items[*].price", "extra.*"],
        ["address.zip", "items[*]", "extra.id"],
    ],
)
def test_ignored_fields_may_be_missing_invented_or_wrong(ignore):
    items = [{"name": "tea", "price": 0}, {"name": "cake"}]
    given = {**INVOICE, "address": {"city": "Köln"}, "items": items, "extra": {"id": 1}}
    assert mistakes(INVOICE, given, ignore=ignore) == {}
    assert mistakes(INVOICE, {**given, "total": 1}, ignore=ignore) == {"wrong": ["total"]}
    assert "address.zip" not in prepared(INVOICE, ignore=ignore).check_traits.expected_fields


def test_ignoring_a_field_leaves_those_that_only_look_like_it():
    expected = {"id": 1, "idea": 1, "a": {"id": 1, "b": 1}, "a.b": 1}
    found = mistakes(expected, {"a": {}}, ignore=["id", '["a.b"]'])
    assert found == {"missing": ["idea", "a.id", "a.b"]}
    assert mistakes([{"id": 1, "n": 2}], [{"id": 5, "n": 2}], ignore="$[*].id") == {}


def test_models_dataclasses_dates_and_json_text_are_read_as_data():
    @dataclasses.dataclass
    class Line:
        name: str

    class Order(pydantic.BaseModel):
        due: datetime.date
        lines: list[Line]
        note: str | None = None

    order = Order(due=datetime.date(2026, 3, 1), lines=[Line("茶")])
    text = '{"due": "2026-03-01", "lines": [{"name": "茶"}]}'
    assert mistakes(text, order) == {}
    assert mistakes(order, text) == {}
    assert mistakes("{'due': '2026-03-01', 'lines': [{'name': '茶'}], 'note': nan}", text) == {}
    assert mistakes({"due": datetime.date(2026, 3, 2)}, order, ignore="lines") == {"wrong": ["due"]}
    assert mistakes(text, f"```json\n{text}\n```", unwrap=True) == {}
    assert mistakes(text, {"call": {"arguments": text}}, at="$.call.arguments") == {}


@pytest.mark.parametrize(
    ("output", "options", "code"),
    [
        ("Sorry, I cannot read that.", {}, "not_json"),
        ('```json\n{"a": 1}\n```', {}, "markdown_fence"),
        ('{"a": NaN}', {}, "not_json"),
        ("[" * 5000, {}, "not_json"),
        ("null", {}, "wrong_shape"),
        ([{"a": 1}], {}, "wrong_shape"),
        ({"a": 1}, {"at": "$.data"}, "nothing_at_path"),
        ("prose", {"at": "$.data"}, "not_json"),
    ],
    ids=range(8),
)
def test_an_output_without_the_data_fails_and_scores_nothing(output, options, code):
    result = compared({"a": 1}, output, **options)
    assert (result.outcome, result.code, result.score, result.detail) == ("fail", code, 0, None)


@pytest.mark.parametrize(
    ("expected", "options", "message"),
    [
        ({}, {}, "no field to compare"),
        ({"id": 1}, {"ignore": "id"}, "leaves no field"),
        ([1], {"ignore": "$"}, "leaves no field"),
        ("billing", {}, "is not an object or a list"),
        ('{"a": 1', {}, "neither JSON nor plain Python data"),
        (None, {}, "is not an object or a list"),
        ("['a', 'b', ...]", {}, "cut short"),
        ({"a": 1}, {"tolerance": -1}, "cannot be negative"),
        ({"a": 1}, {"ignore": "items[0].price"}, r"Write \[\*\]"),
    ],
)
def test_what_could_not_be_compared_is_refused(expected, options, message):
    with pytest.raises(SuiteError, match=message):
        prepared(expected, **options)


def test_invented_names_are_limited_but_never_an_expected_one():
    made_up = {f"{number}{'x' * 500}\ud800": 1 for number in range(200)}
    result = compared({"a": [1], "z": None}, {**made_up, "a": [1, 2], "z": 1})
    assert result.detail.invented[:2] == ("a", "z")
    assert len(result.detail.invented) == 2 + limits.MOST_INVENTED_FIELDS
    assert max(map(len, result.detail.invented)) == limits.LONGEST_FIELD_NAME
    assert result.score == 1 / 203


def test_its_fingerprint_never_changes():
    check = SameFields({"a": [1]}, ignore="b", any_order=True, tolerance="1%", ignore_case=True)
    assert check.options_fingerprint() == "7b6d44f45a175986"
    assert SameFields({"a": [1]}, tolerance=0.01).options_fingerprint() != (
        SameFields({"a": [1]}, tolerance="1%").options_fingerprint()
    )
