"""Axes, Markdown, differences and the JSON that carries them."""

import itertools
import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nofluke.views.parts.axis import axis_for
from nofluke.views.parts.encoding import view_json
from nofluke.views.parts.markdown import markdown_of
from nofluke.views.parts.text import LONGEST_TEXT, RichText, rich_text
from nofluke.views.trial.difference import difference_of
from tests.views import script_types

MARKDOWN = st.lists(
    st.sampled_from(
        [
            "*",
            "**",
            "_",
            "`",
            "```",
            "\n",
            "\n\n",
            "> ",
            "- ",
            "1. ",
            "# ",
            "|",
            "[",
            "](",
            ")",
            "!",
            "<b>",
            " ",
        ]
    )
    | st.text(max_size=4)
).map("".join)


def test_the_scripts_types_are_current():
    assert script_types.PATH.read_text("utf-8") == script_types.declarations(), "run `make generated`"


@pytest.mark.parametrize(
    ("values", "unit", "labels"),
    [
        ([0.485, 0.632, 0.9], "rate", "40% 50% 60% 70% 80% 90%"),
        ([1, 1], "rate", "96% 97% 98% 99% 100%"),
        ([0], "rate", "0% 1% 2% 3% 4%"),
        ([0, -0.158, -0.002], "points", "−20 −15 −10 −5 0"),
        ([1.7, 2], "seconds", "0 ms 500 ms 1 s 1.5 s 2 s"),
    ],
)
def test_ticks_are_round(values, unit, labels):
    assert " ".join(tick.label for tick in axis_for(values, unit).ticks()) == labels


@given(
    st.tuples(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1), st.just("number"))
    | st.tuples(st.lists(st.floats(0, 1), min_size=1), st.sampled_from(["rate", "points", "dollars"]))
)
def test_an_axis_places_any_values_in_order(values_and_unit):
    values, unit = values_and_unit
    axis = axis_for(values, unit)
    positions = [axis.position(value) for value in sorted(values)]
    assert positions == sorted(positions)
    assert 2 <= len(axis.values) <= 6
    assert (axis.ticks()[0].at, axis.ticks()[-1].at) == (0, 1)
    if unit == "rate":
        assert axis.values[0] >= 0
        assert axis.values[-1] <= 1


@given(st.lists(st.integers(-(10**9), 10**9).map(lambda number: number / 1000), min_size=1))
def test_an_axis_holds_its_values_in_equal_round_steps(values):
    ticks = [Decimal(repr(value)) for value in axis_for(values, "number").values]
    (step,) = {after - before for before, after in itertools.pairwise(ticks)}
    assert step.normalize().as_tuple().digits in [(1,), (2,), (2, 5), (5,)]
    assert float(ticks[0]) <= min(values) <= max(values) <= float(ticks[-1])


def text_in(elements):
    return "".join(part if isinstance(part, str) else text_in(part.children) for part in elements)


@given(MARKDOWN, MARKDOWN)
def test_markdown_hides_no_word(before, after):
    elements = markdown_of(f"{before} needle {after}")
    assert elements is None or "needle" in text_in(elements)


@pytest.mark.parametrize(
    "text",
    [
        "**a** [needle]: http://example.test",
        '[a](http://example.test "needle")',
        "```needle\ncode\n```",
        "| a |\n|---|\n| b | needle |",
        "> " * 30 + "needle",
        "**a** <!-- needle -->",
    ],
)
def test_markdown_shows_what_a_renderer_would_leave_out(text):
    elements = markdown_of(text)
    assert elements is None or "needle" in text_in(elements)


def test_links_images_and_html_become_words():
    elements = markdown_of("[见此](http://a.test/路) ![größe](http://b.test/i.png) <img src=x> **b**")
    assert text_in(elements) == "见此 (http://a.test/路) Image: größe (http://b.test/i.png) <img src=x> b"
    assert markdown_of("snake_case_name costs 2 * 3") is None


def test_a_text_is_json_only_if_all_of_it_is():
    assert rich_text({"größe": [1]}) == RichText('{"größe": [1]}', is_json=True)
    assert not any(rich_text(text).is_json for text in ('{"a": NaN}', "[1] and more", "12"))
    assert rich_text(["a" * LONGEST_TEXT]) == RichText('["' + "a" * (LONGEST_TEXT - 2), more_characters=4)


def marked(pieces):
    return [piece.text for piece in pieces if piece.differs]


def test_a_difference_marks_what_differs_and_not_the_layout_of_json():
    difference = difference_of(rich_text({"a": 1, "b": "退款"}), rich_text('{"b":"退货","a":1}'))
    assert (marked(difference.expected), marked(difference.actual)) == (["款"], ["货"])
    assert difference_of(rich_text({"a": 1, "b": 2}), rich_text('{"b":2,"a":1}')) is None
    assert difference_of(rich_text("30 days"), rich_text("You may return it within 14 days. " * 3)) is None


@given(st.text(st.characters(exclude_categories=())) | st.just("</script><!--\ud800"))
def test_any_text_reaches_a_script_whole(text):
    encoded = view_json(RichText(text)).encode()
    assert b"<" not in encoded
    assert json.loads(encoded) == json.loads(json.dumps({"raw": text}))
