import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nofluke.render.difference import changed_lines, marked_changes


@pytest.mark.parametrize(
    ("before", "after", "marked"),
    [
        ("You have 14 days.", "You have 30 days.", "You have [-14-]{+30+} days."),
        ("Viele Grüße", "Viele liebe Grüße", "Viele {+liebe +}Grüße"),
        ("今天可以退货", "明天可以退货", "[-今-]{+明+}天可以退货"),
        ("billing", "account", None),
        ("", "now text", None),
        ("a " * 9000 + "old", "a " * 9000 + "new", "…" + "a " * 15 + "[-old-]{+new+}"),
    ],
    ids=range(6),
)
def test_changes_are_marked(before, after, marked):
    assert marked_changes(before, after) == marked


@given(st.text("ab 好\n", max_size=25), st.text("ab 好\n", max_size=25))
def test_both_texts_can_be_read_back_from_the_marks(before, after):
    marked = marked_changes(before, after)
    if marked is not None:
        assert re.sub(r"(?s)\{\+.*?\+\}|\[-|-\]", "", marked) == before
        assert re.sub(r"(?s)\[-.*?-\]|\{\+|\+\}", "", marked) == after


def test_only_the_lines_that_changed_are_listed():
    before = "Be kind.\nAnswer in two lines.\nSign off."
    after = "Be kind.\nAnswer in three lines.\nSign off.\nNever guess."
    assert changed_lines(before, after) == ["~ Answer in [-two-]{+three+} lines.", "+ Never guess."]
