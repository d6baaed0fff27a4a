import pytest

from nofluke.features.cases.duplicates import question_key


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Where is  my order?", "where is\nmy order?"),
        ({"order": "A 42"}, '{"order": "a\\t42"}'),
    ],
)
def test_case_spacing_and_the_spelling_of_data_make_no_new_question(first, second):
    assert question_key({"input": first}) == question_key({"input": second})


def test_other_turns_make_a_new_question_and_a_case_without_any_has_no_key():
    assert question_key({"turns": ["Hi", "Cancel it"]}) != question_key({"turns": ["Hi", "Ship it"]})
    assert question_key({"expected": "shipped"}) is None
