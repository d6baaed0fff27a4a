"""Whether a judge has earned the right to gate, and on which cases."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from nofluke.core.case import labels_of
from nofluke.core.judge import Confusion, Tallied
from nofluke.core.units import counted, percent
from nofluke.core.values import Fields, loose
from nofluke.stats.agreement import share

FEWEST_KNOWN = 20
_FEWEST_ERRORS = 3  # in a part of the labels, before that part counts against the judge


class Limits(NamedTuple):
    missed: float
    false_alarms: float


class _Side(NamedTuple):
    known: str
    error: str
    errors: float
    total: float
    limit: float


def _sides(counts: Confusion, limits: Limits) -> Iterator[_Side]:
    yield _Side("failures", "missed", counts.missed_failures, counts.failures, limits.missed)
    yield _Side("passes", "wrongly failed", counts.false_alarms, counts.passes, limits.false_alarms)


def _shortfall(tallied: Tallied, limits: Limits) -> str | None:
    reasons, (counts, weights) = [], tallied
    oversampled = weights.both_fail * counts.both_pass < counts.both_fail * weights.both_pass
    for side, weighted in zip(_sides(tallied.counted, limits), _sides(tallied.weighted, limits), strict=True):
        seen, high = (
            f"it {side.error} {side.errors:g} of {side.total:g} known {side.known}",
            share(weighted.errors, weighted.total).high,
        )
        if side.total < FEWEST_KNOWN:
            reasons.append(
                f"{seen if side.errors else f'known {side.known}: {side.total:g}'}, and it takes "
                f"{FEWEST_KNOWN}"
            )
        elif high >= side.limit:
            reasons.append(
                f"{seen}, which allows a true rate of {percent(high)}; the limit is {percent(side.limit)}"
            )
            if share(side.errors, side.total).high < side.limit and oversampled:
                reasons.append(
                    "the answers that it failed were oversampled, and say little of those it misses, so "
                    "label more that it passed or add bad answers of your own"
                )
    return "; ".join(reasons) or None


def _over_the_limit(counts: Confusion, limits: Limits) -> str | None:
    for side in _sides(counts, limits):
        if side.errors >= _FEWEST_ERRORS and side.errors >= side.limit * side.total:
            return f"it {side.error} {side.errors:g} of {side.total:g} known {side.known}"
    return None


@dataclass(frozen=True, slots=True)
class Licence:
    refusal: str | None  # over all the labels
    barred: dict[tuple[str, str], str]  # why, by field and value
    earned: set[tuple[str, str]]  # slices whose own labels are enough
    grounds: str

    @classmethod
    def of(
        cls,
        overall: Tallied,
        held_back: Confusion,
        real: Confusion,
        slices: Mapping[str, Mapping[str, Tallied]],
        limits: Limits,
    ) -> "Licence":
        parts = {(field, name): tallied for field, names in slices.items() for name, tallied in names.items()}
        barred = {
            part: why for part, found in parts.items() if (why := _over_the_limit(found.counted, limits))
        }
        refusal, tuned = _shortfall(overall, limits), _over_the_limit(held_back, limits)
        if tuned and not refusal:
            return cls(f"on the held-back labels {tuned}", barred, set(), "")
        if not refusal and (on_real := _over_the_limit(real, limits)):  # written answers are often easier
            return cls(f"on real outputs {on_real}", barred, set(), "")
        # Of many slices one could pass by luck, so they count only where a bad one explains the refusal.
        fields = {field for field, _ in barred}
        earned = {
            part for part, found in parts.items() if part[0] in fields and not _shortfall(found, limits)
        }
        counts = overall.counted
        grounds = (
            f"it missed {counts.missed_failures:g} of {counted(int(counts.failures), 'known failure')} and "
            "wrongly "
            f"failed {counts.false_alarms:g} of {counted(int(counts.passes), 'known pass', 'known passes')}"
        )
        return cls(refusal, barred, earned, grounds)

    def against_slice(self, field: str, name: str) -> str | None:
        return self.barred.get((field, name)) or (None if (field, name) in self.earned else self.refusal)

    def against_case(self, values: Fields) -> str | None:
        """Why the judge may not gate this case."""

        def holds(part: tuple[str, str]) -> bool:
            return loose(part[1]).rstrip(".") in (
                loose(name).rstrip(".") for name in labels_of(values, part[0])
            )

        for field, name in filter(holds, self.barred):
            return f"on {field} {name} {self.barred[field, name]}"
        return None if any(map(holds, self.earned)) else self.refusal
