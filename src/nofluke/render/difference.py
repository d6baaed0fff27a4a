"""Shows how one text differs from another, in plain characters that survive a log or a pull request."""

import difflib
import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

from nofluke.core.writing_systems import UNSPACED_LETTER, WORD_CHARACTER

_MOST_WORDS_COMPARED = 2000  # the comparison takes time with the square of this
_LEAST_LIKENESS = 0.5  # below it, the marks would be harder to read than the two texts
_CONTEXT = 30  # characters that are kept on each side of a change


class Stretch(NamedTuple):
    """A part of two texts that is the same in both, or that changed."""

    is_same: bool
    old: str
    new: str


def marked_changes(before: str, after: str) -> str | None:
    """The changes with a little of the text around them, as in `You have [-14-]{+30+} days.`

    It is None if the two texts have too little in common for that to help.
    """
    steps = stretches(before, after)
    if steps is None:
        return None
    pieces = []
    for position, (is_same, old, new) in enumerate(steps):
        if is_same:
            pieces.append(_around_changes(old, is_first=position == 0, is_last=position == len(steps) - 1))
            continue
        if old:
            pieces.append(f"[-{old}-]")
        if new:
            pieces.append(f"{{+{new}+}}")
    return "".join(pieces)


def _words(text: str) -> list[str]:
    """Words, runs of white space and single signs. Each letter of a script without spaces is a word."""
    return re.findall(rf"{UNSPACED_LETTER}|{WORD_CHARACTER}+|\s+|.", text)


def stretches(before: str, after: str) -> list[Stretch] | None:
    """Two texts as the parts that they share and those that differ. None if they are unlike, or too long."""
    old, new = _words(before), _words(after)
    # Long texts usually differ in one place, so their common start and end need no comparing.
    start = common_length(old, new)
    end = common_length(old[start:][::-1], new[start:][::-1])
    old_middle, new_middle = old[start : len(old) - end], new[start : len(new) - end]
    if max(len(old_middle), len(new_middle)) > _MOST_WORDS_COMPARED:
        return None

    opening, closing = "".join(old[:start]), "".join(old[len(old) - end :])
    steps = [Stretch(True, opening, opening)]
    matcher = difflib.SequenceMatcher(str.isspace, old_middle, new_middle, autojunk=False)
    for action, old_from, old_to, new_from, new_to in matcher.get_opcodes():
        old_text, new_text = "".join(old_middle[old_from:old_to]), "".join(new_middle[new_from:new_to])
        steps.append(Stretch(action == "equal", old_text, new_text))
    steps.append(Stretch(True, closing, closing))

    kept = sum(len(old_text) for is_same, old_text, _ in steps if is_same)
    shorter = min(len(before), len(after))
    return steps if kept and kept >= _LEAST_LIKENESS * shorter else None


def common_length(first: Sequence[str], second: Sequence[str]) -> int:
    """How many words or characters the two have in common at their start."""
    differing = (index for index, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(differing, min(len(first), len(second)))


def _around_changes(text: str, *, is_first: bool, is_last: bool) -> str:
    """Unchanged text, without the part that is far from any change."""
    head = "" if is_first else text[:_CONTEXT]
    tail = "" if is_last else text[-_CONTEXT:]
    return text if len(text) <= len(head) + len(tail) + _CONTEXT else f"{head}…{tail}"


def changed_lines(before: str, after: str) -> list[str]:
    """The lines that were taken out and put in, after "- " and "+ ". An edited line is one, after "~ "."""
    old_lines, new_lines = before.splitlines(), after.splitlines()
    lines = []
    matcher = difflib.SequenceMatcher(None, old_lines, new_lines)
    for action, old_from, old_to, new_from, new_to in matcher.get_opcodes():
        if action == "equal":
            continue
        for old, new in itertools.zip_longest(old_lines[old_from:old_to], new_lines[new_from:new_to]):
            if old and new and (marked := marked_changes(old, new)):
                lines.append(f"~ {marked}")
                continue
            if old is not None:
                lines.append(f"- {old}")
            if new is not None:
                lines.append(f"+ {new}")
    return lines
