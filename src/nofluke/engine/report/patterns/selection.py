"""Chooses the few findings that a report gives, so that no two of them say the same thing.

One real effect makes many facts significant: a topic brings its words along, and a fence makes an output
longer. So the strongest finding is kept, and those that mark much the same trials are only named beside it.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from nofluke.core.pattern import Pattern
from nofluke.engine.report.patterns.chosen_trials import ChosenTrials, FoundPattern
from nofluke.engine.report.patterns.facts import Fact
from nofluke.engine.report.patterns.findings import Finding, findings_of
from nofluke.stats.patterns import correlation

MOST_PATTERNS = 10
MOST_SIMILAR = 5  # named beside one pattern

_MOST_OF_A_KIND_AT_THE_TOP = 2
_SIMILAR_CORRELATION = 0.5
_DEVIATION_DIGITS = 6  # so that rounding error cannot decide the order
_P_VALUE_DIGITS = 3


@dataclass(frozen=True, slots=True)
class _Group:
    strongest: Finding
    is_extra: bool  # stronger groups of its kind already have their places at the top
    similar: list[Finding] = field(default_factory=list)


def select_patterns(facts: Sequence[Fact], chosen: ChosenTrials) -> list[FoundPattern]:
    """Those found within cases come first, since they say more. Then the strongest do."""
    groups: list[_Group] = []
    groups_of_kind: Counter[str] = Counter()
    for finding in sorted(findings_of(facts, chosen), key=_rank):
        group = next((group for group in groups if _are_similar(group.strongest, finding)), None)
        if group:
            group.similar.append(finding)
            continue
        kind = finding.split.facts[0].kind
        if groups_of_kind[kind] < MOST_PATTERNS:
            groups.append(_Group(finding, is_extra=groups_of_kind[kind] >= _MOST_OF_A_KIND_AT_THE_TOP))
            groups_of_kind[kind] += 1
    # A topic's many words may each be rare, and so hardly correlated. Other kinds of fact go before most.
    groups.sort(key=lambda group: group.is_extra)
    return [_pattern(group, chosen) for group in groups[:MOST_PATTERNS]]


def _rank(finding: Finding) -> tuple[bool, float]:
    # Strong findings all have the smallest p that shuffling can give, so p cannot rank them.
    return not finding.is_within, -round(abs(finding.association.deviation), _DEVIATION_DIGITS)


def _are_similar(first: Finding, second: Finding) -> bool:
    one, other = first.split.facts[0], second.split.facts[0]
    if one.number is not None and one.number == other.number:
        return True
    # Which cases fail and what their trials did are two things to know. A mere length adds little to either.
    if one.is_about_case != other.is_about_case and other.kind != "length":
        return False
    known = first.split.known & second.split.known
    return abs(correlation(first.split.holds[known], second.split.holds[known])) >= _SIMILAR_CORRELATION


def _pattern(group: _Group, chosen: ChosenTrials) -> FoundPattern:
    split, outcomes, is_within, association = group.strongest
    holds = split.holds[split.known]
    goes_with_failing = association.deviation > 0
    facts = split.facts
    # Of two values of a field, the one that fails is the one to name.
    if not goes_with_failing and split.opposites and split.opposites[0].kind == facts[0].kind:
        facts, holds, goes_with_failing = split.opposites, ~holds, True
    counts = outcomes.counts(holds, association.usable)
    similar = [*facts[1:], *(finding.split.facts[0] for finding in group.similar)]
    pattern = Pattern(
        fact=facts[0].text,
        kind=facts[0].kind,
        found="within" if is_within else "across",
        goes_with="failing" if goes_with_failing else "passing",
        failed_with=counts.failed_with,
        trials_with=counts.trials_with,
        failed_without=counts.failed_without,
        trials_without=counts.trials_without,
        cases=int(association.usable.sum()),
        cases_varying=int(outcomes.varying_cases(holds).sum()),
        p_value=float(f"{association.p_value:.{_P_VALUE_DIGITS}g}"),
        similar=[fact.text for fact in similar[:MOST_SIMILAR]],
    )
    positions = np.flatnonzero(split.known)[holds & outcomes.trials_of(association.usable)].tolist()
    positions.sort(key=lambda position: chosen.failed[position] != goes_with_failing)
    return FoundPattern(pattern, [chosen.trials[position].number for position in positions])
