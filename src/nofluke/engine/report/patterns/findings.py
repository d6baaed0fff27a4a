"""Tests the facts, and keeps those that go with the outcome more than chance explains."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, get_args

import numpy as np

from nofluke.core.pattern import FactKind
from nofluke.engine.report.patterns.chosen_trials import ChosenTrials
from nofluke.engine.report.patterns.facts import Fact
from nofluke.stats.patterns import (
    FALSE_DISCOVERIES_ACROSS,
    FALSE_DISCOVERIES_WITHIN,
    Association,
    Flags,
    Outcomes,
    significant,
)

_KINDS = get_args(FactKind)  # the most specific first


@dataclass(frozen=True, slots=True)
class Split:
    """One way to divide the trials in two, with every fact that divides them so. It is tested once."""

    known: Flags  # for each chosen trial, whether it is on either side
    holds: Flags  # for each chosen trial, whether `facts` are true of it
    facts: list[Fact]
    opposites: list[Fact]  # true of just the other side


class Finding(NamedTuple):
    """A split, and a test of it."""

    split: Split
    outcomes: Outcomes  # of the split's known trials
    is_within: bool
    association: Association


def findings_of(facts: Sequence[Fact], chosen: ChosenTrials) -> list[Finding]:
    """The significant tests. A split that is found both within and across cases is given as found within."""
    cases, failed = np.array(chosen.case_positions, dtype=np.intp), np.array(chosen.failed)
    splits = _splits_of(facts, chosen)
    outcomes_by_known: dict[bytes, Outcomes] = {}
    within_tests, across_tests = [], []
    for split in splits:
        key = split.known.tobytes()
        if key not in outcomes_by_known:
            outcomes_by_known[key] = Outcomes(cases[split.known], failed[split.known], tests=len(splits))
        outcomes, holds = outcomes_by_known[key], split.holds[split.known]
        if not split.facts[0].is_about_case and (within := outcomes.within(holds)):
            within_tests.append(Finding(split, outcomes, True, within))
        if across := outcomes.across(holds):
            across_tests.append(Finding(split, outcomes, False, across))

    found: dict[int, Finding] = {}  # by split
    for tests, false_share in (
        (within_tests, FALSE_DISCOVERIES_WITHIN),
        (across_tests, FALSE_DISCOVERIES_ACROSS),
    ):
        for position in significant([test.association for test in tests], false_share):
            found.setdefault(id(tests[position].split), tests[position])
    return list(found.values())


def _splits_of(facts: Sequence[Fact], chosen: ChosenTrials) -> list[Split]:
    case_positions = np.array(chosen.case_positions, dtype=np.intp)
    trials = len(chosen.trials)
    everywhere = np.ones(trials, dtype=bool)
    splits: dict[tuple[bytes, bytes], Split] = {}  # by their two sides
    for fact in sorted(facts, key=lambda fact: _KINDS.index(fact.kind)):
        if fact.is_about_case:
            holds = _flags(fact.holders, len(chosen.cases))[case_positions]
        else:
            holds = _flags(fact.holders, trials)
        known = everywhere if fact.known is None else _flags(fact.known, trials)
        holds &= known
        with_fact, without_fact = np.packbits(holds).tobytes(), np.packbits(known & ~holds).tobytes()
        if (without_fact, with_fact) in splits:
            splits[without_fact, with_fact].opposites.append(fact)
        else:
            splits.setdefault((with_fact, without_fact), Split(known, holds, [], [])).facts.append(fact)
    return list(splits.values())


def _flags(positions: Sequence[int], length: int) -> Flags:
    flags = np.zeros(length, dtype=bool)
    flags[positions] = True
    return flags
