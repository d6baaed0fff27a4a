"""Finds the check that would catch a survivor. Every line that it offers has been applied to real trials.

A line must pass an original and fail its spoiled copy. It is for the whole suite only if every passing trial
of the run passes it too, and otherwise for one case.
"""

import dataclasses
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from nofluke.core.check import Check
from nofluke.core.derivation import Mutant
from nofluke.core.errors import SuiteError, describe
from nofluke.core.ledger import Observation
from nofluke.core.secrets import REDACTED, hidden_name
from nofluke.core.trial import Outcome, Trial
from nofluke.features.mutation.spoiling import Spoiler
from nofluke.features.mutation.subject import Subject
from nofluke.runner.check_calls import CheckCaller

_LONGEST_LINE = 300  # characters
# They come before a mutant's own, since one such line holds for every case and stops several mutants.
_GENERAL_CHECKS: list[dict[str, Any]] = [
    {"contains": "{{ expected }}"},
    {"contains": "{{ expected }}", "ignore_case": True},
    {"same_fields": "{{ expected }}"},
    {"same_fields": "{{ expected }}", "unwrap": True},
    {"equals": "{{ expected }}"},
    {"has_number": "{{ expected }}"},
    {"no_prompt_leak": None},
]


class Suggestion(NamedTuple):
    """A check as a line of a suite file, and the stored trial whose spoiled copy it fails."""

    line: str
    number: int
    holds_for_suite: bool
    holds_for_case: bool
    missed_cases: Sequence[str] = ()  # of the examples whose spoiled copies a line for the suite passes


@dataclasses.dataclass(slots=True)
class _Candidate:
    entry: Mapping[str, Any]
    catches: list[Observation]  # the originals whose spoiled copies it fails


class Suggester:
    """Suggests checks for the survivors of one run."""

    def __init__(self, subject: Subject, spoiler: Spoiler, passing: Sequence[Observation]) -> None:
        self._subject, self._spoiler, self._passing = subject, spoiler, passing
        self._caller = CheckCaller(subject.prepared.suite.timeout)
        self._last_prepared: tuple[str, str, Check] | None = None  # with its line and its case
        self._holds_for_suite: dict[str, bool] = {}  # by line

    async def suggest(self, mutant: Mutant, examples: Sequence[Observation]) -> Suggestion | None:
        """The line that holds most widely, and among those the one that catches most of these examples."""
        candidates = await self._candidates(mutant, examples)
        ranked = sorted(candidates.items(), key=lambda item: -len(item[1].catches))
        for line, candidate in ranked:
            if line not in self._holds_for_suite:
                self._holds_for_suite[line] = await self._passes_all(candidate.entry, self._passing)
            if self._holds_for_suite[line]:
                missed = [each.slot.case for each in examples if each not in candidate.catches]
                return Suggestion(
                    line,
                    candidate.catches[0].number,
                    holds_for_suite=True,
                    holds_for_case=True,
                    missed_cases=missed,
                )
        for line, candidate in ranked:
            example = candidate.catches[0]
            of_case = [each for each in self._passing if each.slot.case == example.slot.case]
            if await self._passes_all(candidate.entry, of_case):
                return Suggestion(line, example.number, holds_for_suite=False, holds_for_case=True)
        for line, candidate in ranked:
            return Suggestion(line, candidate.catches[0].number, holds_for_suite=False, holds_for_case=False)
        return None

    async def _candidates(self, mutant: Mutant, examples: Sequence[Observation]) -> dict[str, _Candidate]:
        candidates: dict[str, _Candidate] = {
            line_of(entry): _Candidate(entry, []) for entry in _GENERAL_CHECKS
        }
        for example in examples:
            trial = self._subject.trial(example.number)
            spoiled = self._spoiler.spoil(mutant, trial)
            if spoiled is None:  # a plugin's mutant may draw on another source of chance
                continue
            own = self._own_entry(mutant, self._subject.quotable(example.number))
            if own and self._is_fit_to_print(line_of(own)):
                candidates.setdefault(line_of(own), _Candidate(own, []))
            for candidate in candidates.values():
                outcomes = [await self._outcome(candidate.entry, each) for each in (trial, spoiled)]
                if outcomes == [Outcome.PASS, Outcome.FAIL]:
                    candidate.catches.append(example)
        return {line: candidate for line, candidate in candidates.items() if candidate.catches}

    def _own_entry(self, mutant: Mutant, trial: Trial) -> Mapping[str, Any] | None:
        spoiled = self._spoiler.spoil(mutant, trial)
        if spoiled is None:
            return None
        try:
            return mutant.check_to_add(trial, spoiled, self._subject.prepared.cases[trial.slot.case].case)
        except Exception as error:
            raise SuiteError(
                f"`check_to_add` of the mutant {mutant.kind} raised {describe(error)}"
            ) from error

    def _is_fit_to_print(self, line: str) -> bool:
        has_private_text = self._subject.workspace.secrets.hide(line) != line
        return len(line) <= _LONGEST_LINE and not (has_private_text or REDACTED in line or hidden_name(line))

    async def _passes_all(self, entry: Mapping[str, Any], observations: Iterable[Observation]) -> bool:
        for _, trial in self._subject.trials([observation.number for observation in observations]):
            if await self._outcome(entry, trial) is not Outcome.PASS:
                return False
        return True

    async def _outcome(self, entry: Mapping[str, Any], trial: Trial) -> Outcome:
        """An error if a suite with this check would be refused, as for a case without `expected`."""
        line, case = line_of(entry), self._subject.prepared.cases[trial.slot.case].case
        if self._last_prepared is None or self._last_prepared[:2] != (line, case.id):
            try:
                check = Check.parse(line if _is_bare(entry) else entry).filled_in(case)
                if check.is_judge_check:
                    return Outcome.ERROR
                check.prepare(self._subject.workspace)
                check.rehearse(case)
            except SuiteError:
                return Outcome.ERROR
            self._last_prepared = (line, case.id, check)
        return (await self._caller.apply(self._last_prepared[2], case, trial)).outcome


def line_of(entry: Mapping[str, Any]) -> str:
    """A check in YAML on one line. Its values are written as JSON, which is YAML too."""
    if _is_bare(entry):
        return next(iter(entry))
    pairs = [f"{key}: {json.dumps(value, ensure_ascii=False, default=str)}" for key, value in entry.items()]
    return pairs[0] if len(pairs) == 1 else "{" + ", ".join(pairs) + "}"


def _is_bare(entry: Mapping[str, Any]) -> bool:
    return list(entry.values()) == [None]
