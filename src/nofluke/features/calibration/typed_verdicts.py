"""Verdicts as people type them into a table."""

from typing import Any

from nofluke.core.errors import SuiteError
from nofluke.core.values import as_number, as_text, loose, quote, yes_or_no

_NONE = {"", "null", "none", "nan", "n/a", "na", "#n/a", "?", "uncertain", "unsure", "skip", "error"}
_WORDS = {
    "correct": True,
    "good": True,
    "✔": True,
    "incorrect": False,
    "wrong": False,
    "bad": False,
    "✗": False,
}


def verdict_in(value: Any, column: str, place: str | None) -> bool | None:
    """None for a blank. A bare x means yes in a list of flags, and no on a marked paper, so it is refused."""
    word = loose(as_text(value)).rstrip(".")
    if word in _NONE:
        return None
    if word == "x" or (verdict := _WORDS.get(word, yes_or_no(value))) is None:
        raise SuiteError(
            f"{column}: {quote(value)} is not a verdict. Write pass or fail, or leave it blank", place
        )
    return verdict


def first_wins(value: Any, column: str, place: str | None) -> bool | None:
    """Whether output 1 is the winner of a pair. None for a blank or a tie."""
    if loose(as_text(value)) in {*_NONE, "tie"} or as_number(value) == 0:
        return None
    if as_number(value) not in (1, 2):
        raise SuiteError(f"{column}: {quote(value)} is not a winner. Write 1 or 2, or leave it blank", place)
    return as_number(value) == 1
