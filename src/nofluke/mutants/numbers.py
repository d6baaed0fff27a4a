"""The mutant that changes one number of an answer."""

import random
import re
from typing import Any, NamedTuple

from nofluke.core.case import Case
from nofluke.core.data_paths import Path, leaves, with_value_at
from nofluke.core.derivation import Source
from nofluke.core.spoiled_text import number_starts, with_number_changed
from nofluke.core.trial import Trial
from nofluke.core.values import as_number, as_text
from nofluke.mutants.answers import AnswerMutant, check_of_changed_value
from nofluke.mutants.outputs import answer_data, with_answer_data

_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_CITATION = re.compile(r"\[[^\[\]]{1,60}\]")


class _Found(NamedTuple):
    """A number as it is written, and the value of the answer that holds it."""

    number: str
    path: Path
    value: Any


class WrongNumber(AnswerMutant, kind="wrong_number"):
    """One number in the answer is wrong."""

    def spoil_answer(self, trial: Trial, source: Source) -> Trial | None:
        data = answer_data(trial)
        found = [_Found(number, path, value) for path, value in leaves(data) for number in numbers_in(value)]
        if not found:
            return None
        # The number that was asked for matters most, and one that only repeats the question least.
        expected = set(map(_digits, _NUMBER.findall(as_text(source.case.expected))))
        given = set(map(_digits, _NUMBER.findall(as_text(source.case.input))))
        asked_for = [each for each in found if _digits(each.number) in expected]
        new = [each for each in found if _digits(each.number) not in given]
        chosen = source.random.choice(asked_for or new or found)
        wrong = with_other_number(chosen.value, chosen.number, source.random)
        return with_answer_data(trial, with_value_at(data, chosen.path, wrong))

    def check_to_add(self, passed: Trial, spoiled: Trial, case: Case) -> dict[str, Any] | None:
        if check := check_of_changed_value(passed, spoiled):
            return check
        kept = set(numbers_in(spoiled.text))
        lost = next((number for number in numbers_in(passed.text) if number not in kept), None)
        if lost is None:
            return None
        stands_alone = re.search(rf"(?<![A-Za-z-]){re.escape(lost)}(?![A-Za-z万亿千])", passed.text)
        return {"has_number": int(lost)} if lost.isdecimal() and stands_alone else {"contains": lost}


def numbers_in(value: Any) -> list[str]:
    """The numbers that a value is or mentions, as written. Those of list items and citations do not count."""
    if not isinstance(value, str):
        return _NUMBER.findall(repr(value))[:1] if as_number(value) is not None else []
    text = _CITATION.sub(" ", value)
    starts = set(number_starts(text))
    return [match[0] for match in _NUMBER.finditer(text) if match.start() in starts]


def with_other_number(value: Any, number: str, rng: random.Random) -> Any:
    """The value with another first digit in this number of its own, wherever the number stands."""
    wrong = str(with_number_changed(number[0], rng)) + number[1:]
    if isinstance(value, str):
        return _NUMBER.sub(lambda match: wrong if match[0] == number else match[0], value)
    changed = repr(value).replace(number, wrong, 1)
    return int(changed) if isinstance(value, int) else float(changed)


def _digits(number: str) -> str:
    """What `1,200.50` and `1200.5` have in common."""
    return re.sub(r"[.,]", "", number).strip("0")
