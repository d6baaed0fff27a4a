"""Reads verdicts as people type them into a table. A cell that cannot be read is refused, not guessed at."""

from typing import Any

from nofluke.core.errors import SuiteError
from nofluke.core.values import as_number, as_text, loose, quote, yes_or_no

_BLANKS = {"", "null", "none", "nan", "n/a", "na", "#n/a", "?", "uncertain", "unsure", "skip", "error"}
# Besides the words that `yes_or_no` knows.
_PASSES = {"correct", "good", "✔"}
_FAILURES = {"incorrect", "wrong", "bad", "✗"}


def is_blank(value: Any) -> bool:
    """Whether a cell is empty, or says that there is no verdict."""
    return _word_in(value) in _BLANKS


def is_pass_or_fail(value: Any) -> bool:
    return passes(value) is not None


def verdict_in(value: Any, column: str, place: str | None) -> bool | None:
    """Whether a cell says that the output passes, or None if it gives no verdict."""
    if is_blank(value):
        return None
    verdict = passes(value)
    if verdict is None:
        raise SuiteError(
            f"{column}: {quote(value)} is not a verdict. Write pass or fail, or leave it blank", place
        )
    return verdict


def _word_in(value: Any) -> str:
    return loose(as_text(value)).rstrip(".")


def passes(value: Any) -> bool | None:
    """True for a word for pass, False for one for fail, and None for anything else."""
    word = _word_in(value)
    if word in _PASSES:
        return True
    if word in _FAILURES:
        return False
    # A bare x means yes in a list of flags, and no on a marked paper.
    return None if word == "x" else yes_or_no(value)


def first_wins(value: Any, column: str, place: str | None) -> bool | None:
    """Whether a cell names output 1 as the winner of a pair. None for a blank or a tie, which may be 0."""
    word, number = loose(as_text(value)), as_number(value)
    if word in _BLANKS or word == "tie" or number == 0:
        return None
    if number not in (1, 2):
        advice = "Write 1 or 2, leave it blank, or list your own verdicts with --categories"
        raise SuiteError(f"{column}: {quote(value)} is not a winner. {advice}", place)
    return number == 1
