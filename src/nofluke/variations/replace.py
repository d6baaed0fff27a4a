"""The variation `replace`: other names, or another dialect, from a list that the user gives."""

import functools
import re
from collections.abc import Mapping, Sequence
from typing import Any, Self

from pydantic import Field, PrivateAttr

from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.derivation import Source, Variation
from nofluke.core.option_types import Label
from nofluke.core.secrets import map_texts
from nofluke.core.values import texts_in
from nofluke.core.writing_systems import WORD_END, WORD_START
from nofluke.variations.paraphrases import PARAPHRASES_FIELD
from nofluke.variations.protected import protected_mask, with_replacements


class Replace(Variation, kind="replace"):
    """Whole words and phrases are replaced by others. One in lower case also matches with capitals.

    ```python
    Replace({"Anna": "Mehmet", "parcel": "package"}, name="names")
    ```
    """

    words: dict[Label, Label] = Field(
        min_length=1, description="Each word or phrase with its replacement, like {Anna: Mehmet}."
    )

    # Right answers that a case has without saying them. They are labels, and not words of the user's.
    _labels: frozenset[str] = PrivateAttr(frozenset())
    _suite_checks: tuple[Check, ...] = PrivateAttr(())

    def for_checks(self, checks: Sequence[Check]) -> Self:
        bound = self.model_copy()
        bound._suite_checks = tuple(checks)
        return bound

    def for_cases(self, cases: Sequence[Case]) -> Self:
        bound = self.model_copy()
        bound._labels = frozenset(answer for case in cases for answer in self._unsaid_answers(case))
        return bound

    def _unsaid_answers(self, case: Case) -> list[str]:
        """Those of its right answers that hold a listed word, where the case itself says none of them."""
        answers = [answer for answer in texts_in(case.expected) if self._found_in(answer)]
        said = self._found_in(dict(case.visible())) if answers else set()
        return [answer for answer in answers if said.isdisjoint(self._found_in(answer))]

    def vary(self, text: str, source: Source) -> str | None:
        return self._replaced(text)

    def other_changes(self, case: Case, varied: Mapping[str, Any]) -> Mapping[str, Any] | None:
        """A name is replaced in the right answer too. Where that is not enough, the case is left alone."""
        said = self._found_in([case.values().get(name) for name in varied])
        names = {word for word in said if not word.islower()}
        shown = case.visible()
        other_fields = [shown.get(name) for name in case.fields if name not in (*varied, PARAPHRASES_FIELD)]
        own_checks = [check.entry() for check in case.checks]
        if said & self._found_in(own_checks) or names & self._found_in(other_fields):
            return None
        if names & self._found_in(self._wanted_by_suite(case)):
            return None
        answers = [answer for answer in texts_in(case.expected) if not self._is_label(answer)]
        in_answer = said & self._found_in(answers)
        if not in_answer:
            return {}
        if in_answer - names:  # a right answer may use either word
            return None
        return {"expected": map_texts(case.expected, functools.partial(self._in_answer, names))}

    def _wanted_by_suite(self, case: Case) -> list[str]:
        """The texts in the suite's checks of this case, except for labels."""
        entries = [check.entry() for check in self._suite_checks if check.applies_to(case)]
        return [text for text in texts_in(entries) if not self._is_label(text)]

    def _in_answer(self, names: set[str], answer: str) -> str:
        if self._is_label(answer):
            return answer
        matches = [match for match in self._matches(answer) if self._listed(match) in names]
        return with_replacements(answer, {match: self._replacement(match) for match in matches})

    def _is_label(self, answer: str) -> bool:
        return answer in self._labels or (answer.islower() and answer in self.words)

    def _found_in(self, value: Any) -> set[str]:
        """The listed words that stand in a value's texts, be they quoted or not."""
        return {self._listed(match) for text in texts_in(value) for match in self._pattern.finditer(text)}

    def _replaced(self, text: str) -> str:
        return with_replacements(text, {match: self._replacement(match) for match in self._matches(text)})

    def _matches(self, text: str) -> list[re.Match[str]]:
        mask = protected_mask(text)
        return [match for match in self._pattern.finditer(text) if not _cuts_into_a_value(match, mask)]

    @property
    def _longest_first(self) -> list[str]:
        return sorted(self.words, key=lambda word: (-len(word), word.islower()))

    @property
    def _pattern(self) -> re.Pattern[str]:
        return _pattern_of(tuple(self._longest_first))

    def _listed(self, match: re.Match[str]) -> str:
        """The listed word that matched. Each has a group of its own."""
        return self._longest_first[(match.lastindex or 1) - 1]

    def _replacement(self, match: re.Match[str]) -> str:
        listed = self._listed(match)
        replacement = self.words[listed]
        if match[0] == listed:
            return replacement
        return replacement.upper() if match[0].isupper() else replacement[0].upper() + replacement[1:]


@functools.lru_cache(maxsize=64)
def _pattern_of(words: tuple[str, ...]) -> re.Pattern[str]:
    groups = [f"((?i:{re.escape(word)}))" if word.islower() else f"({re.escape(word)})" for word in words]
    # A match neither starts nor ends between two letters of a script that has spaces.
    edge = f"(?:{WORD_START}|{WORD_END})"
    return re.compile(f"{edge}(?:{'|'.join(groups)}){edge}")


def _cuts_into_a_value(match: re.Match[str], mask: list[bool]) -> bool:
    """Whether the match is only a part of something protected. The user may well list a whole id."""
    start, end = match.span()
    starts_inside = start > 0 and mask[start - 1] and mask[start]
    ends_inside = end < len(mask) and mask[end - 1] and mask[end]
    return starts_inside or ends_inside
