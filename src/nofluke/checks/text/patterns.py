"""Checks with regular expressions.

The pattern is the user's and the text is a model's, so a search could run for ever and stop the whole run.
Patterns are therefore run by the `regex` package, which, unlike `re`, can give up after a time.
"""

import functools
import math
import re
import unicodedata
from typing import Annotated, Any

import regex
from pydantic import AfterValidator, Field

from nofluke.checks.text.base import TextCheck
from nofluke.checks.text.visible_text import visible_texts, with_plain_forms
from nofluke.checks.text_forms import with_plain_i
from nofluke.core.case import Case
from nofluke.core.check_errors import CannotCheck
from nofluke.core.errors import SuiteError
from nofluke.core.limits import LONGEST_SEARCH
from nofluke.core.trial import Result, Trial
from nofluke.core.values import quote
from nofluke.core.writing_systems import with_words_apart

# `regex` writes out each counted repeat as it compiles, so (a{9999}){9999} would use up the memory.
_MOST_COPIES = 1_000_000
_COUNT_AFTER_A_GROUP = r"\)\{(\d{1,12})"
_COUNT_AFTER_ANYTHING_ELSE = r"(?<!\))\{(\d{1,12})"

_SHORT_TEXT = 5000  # characters
# A pattern that is found in all of these is taken to match every output.
_UNRELATED_OUTPUTS = ("", "x", "0", " \n", "Some words.\nAnd 2 more!")


@functools.lru_cache(maxsize=1024)
def _compiled(pattern: str, ignore_case: bool) -> Any:
    pattern = unicodedata.normalize("NFC", pattern)
    if ignore_case:
        return regex.compile(with_plain_i(pattern), regex.IGNORECASE)
    return regex.compile(pattern)


@functools.lru_cache(maxsize=1024)
def _is_simple(pattern: str) -> bool:
    """Whether the pattern has no group and at most one repeat, and so cannot backtrack much."""
    repeats = sum(pattern.count(sign) for sign in "*+?{")
    return "(" not in pattern and repeats <= 1


def _copies_when_compiled(pattern: str) -> int:
    """An upper estimate of how often a part is written out, which takes all groups to be nested."""
    group_counts = [int(count) for count in re.findall(_COUNT_AFTER_A_GROUP, pattern)]
    other_counts = [int(count) for count in re.findall(_COUNT_AFTER_ANYTHING_ELSE, pattern)]
    return math.prod(count for count in group_counts if count) * max([1, *other_counts])


def _validated_pattern(pattern: str) -> str:
    if "\b" in pattern:
        raise ValueError("in double quotes, \\b is a backspace. Put the pattern in single quotes")
    if _copies_when_compiled(pattern) > _MOST_COPIES:
        raise ValueError(f"{quote(pattern)} counts too high to compile. Use `min_length`, or + for the count")
    try:
        compiled = _compiled(pattern, False)
    except (regex.error, OverflowError, RecursionError) as error:
        raise ValueError(f"{quote(pattern)} is not a regular expression: {error}") from None
    if all(compiled.search(output) for output in _UNRELATED_OUTPUTS):
        raise ValueError(f"{quote(pattern)} matches every output. Make it require something")
    return pattern


# The type of an option that holds a regular expression which can both match and fail to.
Pattern = Annotated[str, AfterValidator(_validated_pattern)]


def _as_literal(text: str) -> str:
    """A case's value as it goes into a pattern, where $4.50 must match only itself."""
    if not text.strip():
        raise SuiteError("a value in the pattern is empty")
    return re.escape(text)


class _PatternCheck(TextCheck):
    """The base of the checks whose value is a pattern to search for."""

    escape = _as_literal

    def search(self, text: str) -> bool:
        """Whether the pattern is found in the text. Raises CannotCheck if that takes too long."""
        forms = [unicodedata.normalize("NFC", text)]
        if self.ignore_punctuation:  # as well as the text itself, since the pattern may hold punctuation
            forms.append(self.normal(text))
        if self.ignore_case:
            forms = [with_plain_i(form) for form in forms]
        pattern = _compiled(self.main_value, self.ignore_case)
        # Keeping time costs more than most searches, and a simple pattern cannot run away on a short text.
        timeout = None if len(text) < _SHORT_TEXT and _is_simple(self.main_value) else LONGEST_SEARCH
        try:
            return any(pattern.search(form, timeout=timeout, concurrent=False) for form in forms)
        except TimeoutError:
            raise CannotCheck(
                "no result: the pattern backtracks too much. Avoid repeats inside repeats",
                code="pattern_too_slow",
            ) from None


class Matches(_PatternCheck, kind="matches"):
    r"""A regular expression is found in the output. Case data inside it is matched literally.

    Example:
        Matches(r"Order {{ order_id }} ships in \d+ days")
    """

    pattern: Pattern = Field(description="A Python regular expression.")

    def judge(self, case: Case, trial: Trial) -> Result:
        if self.search(trial.text):
            return Result.of(True)
        return Result.of(False, f"does not match /{self.pattern}/", code="missing_pattern")


class NotMatches(_PatternCheck, kind="not_matches"):
    r"""A regular expression is not found in the output, inline reasoning included.

    Example:
        NotMatches(r"\b\d{16}\b", blocker=True)
    """

    pattern: Pattern = Field(description="A Python regular expression.")
    each_turn = True
    forbids = True

    def judge(self, case: Case, trial: Trial) -> Result:
        texts = with_plain_forms(visible_texts(trial))
        if r"\b" in self.pattern:
            # \b sees no edge between a Chinese letter and a digit, so 码是1234吧 would hide its number.
            texts = list(dict.fromkeys([*texts, *map(with_words_apart, texts)]))
        if any(self.search(text) for text in texts):
            return Result.of(False, f"matches /{self.pattern}/", code="forbidden_pattern")
        return Result.of(True)
