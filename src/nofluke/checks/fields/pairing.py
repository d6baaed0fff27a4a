"""Pairs the items of two lists whose order does not count, so that as many values as possible are right.

That is the assignment problem, which SciPy solves. But it needs every item compared with every other, and
most answers are nearly right. So items that look alike and do match are paired first, in one pass, and only
the rest go to SciPy.

A match found that way can be the wrong one. Within 0.1, expected [1.0, 1.1] matches [1.1, 1.2], but not if
the two 1.1s are paired. So a pair is opened again whenever an unpaired item could take its partner. Any
chain of swaps that would mend the list then lies among the open items, and a perfect pairing is never missed.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

from nofluke.core.values import same_json

Pairs = dict[int, int]  # the index of an expected item's partner among the given ones


class Sketch(NamedTuple):
    """A guide to which items may match: those with one `likeness`, and then those nearest in `numbers`."""

    likeness: Hashable
    numbers: list[float]
    item: Any


class Fit(NamedTuple):
    """How one given item does in the place of one expected item, in values."""

    right: int
    mistakes: int


FitOf = Callable[[int, int], Fit]  # takes the index of an expected item, and that of a given one


def load_solver() -> Any:
    """SciPy's solver. It is slow to import, so only a suite with `any_order` does."""
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment


def best_pairs(expected: Sequence[Sketch], given: Sequence[Sketch], fit_of: FitOf) -> Pairs:
    """The best partner for each expected item. Items that have no value in common stay unpaired."""
    pairs = _matches_among_lookalikes(expected, given, fit_of)
    if len(pairs) == min(len(expected), len(given)):
        return pairs
    open_expected = _reopen_contested_pairs(pairs, expected, fit_of)
    taken = set(pairs.values())
    open_given = [index for index in range(len(given)) if index not in taken]
    return pairs | _assigned(open_expected, open_given, fit_of)


def _matches_among_lookalikes(expected: Sequence[Sketch], given: Sequence[Sketch], fit_of: FitOf) -> Pairs:
    pairs = {}
    given_groups = _sorted_groups(given)
    for likeness, wanted in _sorted_groups(expected).items():
        offered = given_groups[likeness]
        while wanted and offered:
            if not fit_of(wanted[0], offered[0]).mistakes:
                partner = offered.popleft()
                pairs[wanted.popleft()] = partner
            elif expected[wanted[0]].numbers < given[offered[0]].numbers:
                wanted.popleft()
            else:
                offered.popleft()
    return pairs


def _sorted_groups(sketches: Sequence[Sketch]) -> dict[Hashable, deque[int]]:
    """The indexes of the items with each likeness, in the order of their numbers."""
    groups: dict[Hashable, deque[int]] = defaultdict(deque)
    for index in sorted(range(len(sketches)), key=lambda index: sketches[index].numbers):
        groups[sketches[index].likeness].append(index)
    return groups


def _reopen_contested_pairs(pairs: Pairs, expected: Sequence[Sketch], fit_of: FitOf) -> list[int]:
    """Takes out of `pairs` those whose given item an unpaired one matches too. Returns all the unpaired."""
    waiting = [index for index in range(len(expected)) if index not in pairs]
    while waiting:
        unpaired = waiting.pop()
        for index, partner in list(pairs.items()):
            if fit_of(unpaired, partner).mistakes:
                continue
            # Nothing is gained by swapping an item for its own duplicate.
            if not same_json(expected[unpaired].item, expected[index].item):
                del pairs[index]
                waiting.append(index)
    return [index for index in range(len(expected)) if index not in pairs]


def _assigned(expected: Sequence[int], given: Sequence[int], fit_of: FitOf) -> Pairs:
    """The pairs with the most right values and, among those, with the fewest mistakes."""
    most_pairs = min(len(expected), len(given))
    worths = []
    for index in expected:
        worths.append([_worth(fit_of(index, partner), most_pairs) for partner in given])
    rows, columns = load_solver()(worths, maximize=True)
    return {
        expected[row]: given[column] for row, column in zip(rows, columns, strict=True) if worths[row][column]
    }


def _worth(fit: Fit, most_pairs: int) -> float:
    if fit.mistakes and not fit.right:
        return 0
    # Summed over all the pairs this stays under 1, so it only ever breaks a tie.
    bonus_for_few_mistakes = 1 / (1 + fit.mistakes) / (1 + most_pairs)
    return fit.right + bonus_for_few_mistakes
