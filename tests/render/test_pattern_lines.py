import dataclasses
from types import SimpleNamespace

import pytest

from nofluke.core.pattern import Pattern
from nofluke.core.target_report import CaseReport
from nofluke.render.pattern_lines import pattern_lines

FENCE = Pattern("the output has a code fence", "fence", "across", "failing", 44, 44, 1, 6, 25, 0, 1e-4)
SEEN = "When the output has a code fence, 44 of 44 trials failed, against 1 of 6 otherwise. "


def lines_of(patterns, repeats=2):
    return pattern_lines(SimpleNamespace(patterns=patterns, cases=[CaseReport("a", repeats, 0, repeats, 0)]))


@pytest.mark.parametrize(
    ("changes", "repeats", "meaning"),
    [
        ({}, 2, "This marks hard cases, among the 25 compared."),
        (
            {"goes_with": "passing", "cases_varying": 1},
            2,
            "This marks easy cases, among the 25 compared. "
            "No link was shown within a case, with 1 case to go by.",
        ),
        ({}, 1, "This goes with failure, over 25 cases with one trial each."),
    ],
)
def test_a_line_says_what_kind_of_link_was_found(changes, repeats, meaning):
    assert lines_of([dataclasses.replace(FENCE, **changes)], repeats) == [SEEN + meaning]


def test_counts_within_cases_say_which_cases_they_are_of():
    (line,) = lines_of([dataclasses.replace(FENCE, found="within")])
    assert line.endswith(
        "otherwise, in the 25 cases where both vary. "
        "This separates failing from passing trials of the same case."
    )


def test_there_are_at_most_three_lines():
    assert (lines_of([]), len(lines_of([FENCE] * 10))) == ([], 3)


def test_a_fields_name_cannot_steer_the_terminal():
    (line,) = lines_of([dataclasses.replace(FENCE, fact="the field a\n\x1b[2J is 1")])
    assert line.startswith("When the field a\\n\\x1b[2J is 1, ")
