"""Tells the cases that really moved from the baseline from those that moved by chance.

Of many flaky cases, some always do better or worse than last time. So a case's move is *shown* only if its
own trials rule out chance. With few repeats they seldom can, even where the suite as a whole clearly moved.
The cases that make up most of such a change are then picked out too, since they are the ones to read.
"""

import itertools
from collections.abc import Iterable, Sequence

from nofluke.core.gate import USUAL_TAILS, CaseSample
from nofluke.core.report import CaseChange, CaseFinding
from nofluke.gates.measures import Measure
from nofluke.gates.paired_cases import case_changes
from nofluke.stats.case_moves import Sides, lie_apart, shown_falls, shown_rises

_SHARE_TO_EXPLAIN = 0.5  # of an established change
_SIZE_DIGITS = 9  # moves that differ by less are equal


def case_findings(
    measure: Measure,
    paired: Sequence[CaseSample],
    *,
    worse: Iterable[Sequence[CaseSample]] = (),
    better: Iterable[Sequence[CaseSample]] = (),
) -> list[CaseChange]:
    """Each case that moved, with what its move amounts to, in the order of `case_changes`.

    `worse` and `better` are the groups of cases, such as all of them or a slice, whose change is established.
    """
    moves = case_changes(measure, paired)
    sizes = {move.label: round(move.after - move.before, _SIZE_DIGITS) for move in moves}
    values = _values_by_case(measure, paired)
    shown = {case for case in shown_falls(values, USUAL_TAILS.failing) if sizes.get(case, 0) < 0}
    shown |= {case for case in shown_rises(values, USUAL_TAILS.passing) if sizes.get(case, 0) > 0}

    falls = {case: -size for case, size in sizes.items()}
    in_drop = {case for group in worse for case in _most_of_change(group, falls, shown)}
    in_gain = {case for group in better for case in _most_of_change(group, sizes, shown)}

    def finding(case: str) -> CaseFinding:
        if case in shown:
            return CaseFinding.SHOWN
        if lie_apart(values[case]):
            return CaseFinding.SHOWN if case in in_drop or case in in_gain else CaseFinding.TOO_FEW_TRIALS
        return CaseFinding.PART_OF_DROP if case in in_drop else CaseFinding.WITHIN_CHANCE

    return [CaseChange(move.label, move.before, move.after, finding(move.label)) for move in moves]


def _values_by_case(measure: Measure, paired: Sequence[CaseSample]) -> dict[str, Sides]:
    sides = {
        sample.case.label: Sides(measure.values(sample.baseline), measure.values(sample))
        for sample in paired
        if sample.baseline
    }
    return {case: values for case, values in sides.items() if values.before and values.after}


def _most_of_change(group: Sequence[CaseSample], sizes: dict[str, float], shown: set[str]) -> list[str]:
    """The fewest cases that, with those already shown, make up half of the group's change.

    `sizes` are positive in the direction of that change. Cases that moved equally are taken together.
    """
    moved = [sample.case.label for sample in group if sample.case.label in sizes]
    to_explain = _SHARE_TO_EXPLAIN * sum(sizes[case] for case in moved)
    with_change = sorted((case for case in moved if sizes[case] > 0), key=sizes.__getitem__, reverse=True)
    explained = sum(sizes[case] for case in with_change if case in shown)
    chosen = []
    for size, cases in itertools.groupby((c for c in with_change if c not in shown), key=sizes.__getitem__):
        if explained > 0 and explained >= to_explain:
            break
        equals = list(cases)
        chosen += equals
        explained += size * len(equals)
    return chosen
