import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nofluke.readers.yaml import parse_yaml
from nofluke.suitefile.changed_text import changed_text
from nofluke.suitefile.new_files import yaml_text


@pytest.mark.parametrize(
    ("text", "data", "expected"),
    [
        ("a:   x  # c\n\nb: 'y'\n", {"a": {"k": ["v"]}, "b": "y"}, "a:  # c\n  k:\n    - \"v\"\n\nb: 'y'\n"),
        ("- x # c\n- y", [{"k": "v", "l": 1}, "y"], '- k: "v" # c\n  l: 1\n- y'),
        ("a:\n- x  # c\n# d\n", {"a": ["x", "y"], "b": 1}, 'a:\n- x  # c\n- "y"\nb: 1\n# d\n'),
        ("a: {old: [x], z: 1}", {"a": {"z": 1, "new": {"k": "v"}}}, 'a: {new: {k: "v"}, z: 1}'),
        ('{\n  "a": 1\n}\n', {"a": 1, "b": [2]}, '{\n  "a": 1,\n  "b": [\n    2\n  ]\n}\n'),
        ("a: &x [1]\nb: *x\n", {"a": [1, 2], "b": [1, 2]}, "a: &x [1, 2]\nb: *x\n"),
        ("a: &x [1]\nb: *x\n", {"a": [1, 2], "b": [1]}, None),
    ],
)
def test_only_what_differs_is_rewritten(text, data, expected):
    assert changed_text(text, data) == expected


TEXTS = st.text(st.sampled_from("ab :#-\"'\\\n{}[],&*ü中😀"), max_size=8)
VALUES = st.recursive(
    TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner, max_size=3),
    max_leaves=5,
)


@pytest.mark.slow
@given(VALUES, VALUES, st.sampled_from([None, 2, "yaml"]))
def test_any_value_can_become_any_other(old, new, layout):
    data = {"first": 1, "value": old, "last": 2}
    text = yaml_text(data) if layout == "yaml" else json.dumps(data, indent=layout, ensure_ascii=False)
    data["value"] = new
    assert parse_yaml(changed_text(text, data), "") == data


def test_an_empty_json_object_takes_a_key():
    assert changed_text("{}", {"a": [1]}) == '{"a": [1]}'
