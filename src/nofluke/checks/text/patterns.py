import functools
import math
import re
import unicodedata
from typing import Annotated, Any

import regex
from pydantic import AfterValidator, Field

from nofluke.checks.text.base import TextCheck
from nofluke.checks.text.visible_text import _with_plain_forms, all_a_user_sees
from nofluke.checks.text_forms import with_plain_i
from nofluke.core.case import Case
from nofluke.core.errors import NoflukeError, SuiteError
from nofluke.core.limits import LONGEST_SEARCH
from nofluke.core.trial import Result, Trial
from nofluke.core.values import quote
from nofluke.core.writing_systems import with_words_apart

_MOST_COPIES = 1_000_000  # the library writes out each counted repeat


_SHORT_TEXT = 5000


_ANY_OUTPUTS = ("", "x", "0", " \n", "Some words.\nAnd 2 more!")


@functools.lru_cache(maxsize=1024)
def _compiled(pattern: str, ignore_case: bool) -> Any:
    """Unlike `re`, this module can give up on a pattern that backtracks without end."""
    pattern = unicodedata.normalize("NFC", pattern)
    return regex.compile(with_plain_i(pattern), regex.IGNORECASE) if ignore_case else regex.compile(pattern)


@functools.lru_cache(maxsize=1024)
def _is_simple(pattern: str) -> bool:
    return "(" not in pattern and sum(map(pattern.count, "*+?{")) <= 1


def _pattern(pattern: str) -> str:
    if "\b" in pattern:
        raise ValueError("in double quotes, \\b is a backspace. Put the pattern in single quotes")
    groups, counts = (
        list(map(int, re.findall(rf"{start}\{{(\d{{1,12}})", pattern))) for start in (r"\)", r"(?<!\))")
    )
    if math.prod(filter(None, groups)) * max([1, *counts]) > _MOST_COPIES:
        raise ValueError(f"{quote(pattern)} counts too high to compile. Use `min_length`, or + for the count")
    try:
        compiled = _compiled(pattern, False)
    except (regex.error, OverflowError, RecursionError) as error:
        raise ValueError(f"{quote(pattern)} is not a regular expression: {error}") from None
    if all(map(compiled.search, _ANY_OUTPUTS)):
        raise ValueError(f"{quote(pattern)} matches every output. Make it require something")
    return pattern


Pattern = Annotated[str, AfterValidator(_pattern)]


def _as_literal(text: str) -> str:
    if not text.strip():
        raise SuiteError("a value in the pattern is empty")
    return re.escape(text)


class _PatternSearch(TextCheck):
    escape = _as_literal

    def search(self, text: str) -> bool:
        forms = [
            unicodedata.normalize("NFC", text),
            *([self.normal(text)] if self.ignore_punctuation else []),
        ]
        if self.ignore_case:
            forms = list(map(with_plain_i, forms))
        pattern = _compiled(self.main_value, self.ignore_case)
        # Keeping time costs more than most searches, and a simple pattern cannot run away on a short text.
        timeout = None if len(text) < _SHORT_TEXT and _is_simple(self.main_value) else LONGEST_SEARCH
        try:
            return any(pattern.search(form, timeout=timeout, concurrent=False) for form in forms)
        except TimeoutError:
            raise NoflukeError(
                "no result: the pattern backtracks too much. Avoid repeats inside repeats"
            ) from None


class Matches(_PatternSearch, kind="matches"):
    """A regular expression is found in the output. Case data inside it is matched literally."""

    pattern: Pattern = Field(description="A Python regular expression.")

    def judge(self, case: Case, trial: Trial) -> Result:
        found = self.search(trial.text)
        return Result.of(found, "" if found else f"does not match /{self.pattern}/")


class NotMatches(_PatternSearch, kind="not_matches"):
    """A regular expression is not found in the output, inline reasoning included."""

    pattern: Pattern = Field(description="A Python regular expression.")

    each_turn = forbids = True

    def judge(self, case: Case, trial: Trial) -> Result:
        texts = _with_plain_forms(all_a_user_sees(trial))
        if r"\b" in self.pattern:
            texts = list(dict.fromkeys([*texts, *map(with_words_apart, texts)]))
        found = any(map(self.search, texts))
        return Result.of(not found, f"matches /{self.pattern}/" if found else "")
