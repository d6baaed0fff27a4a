"""Whether a judge agrees with people well enough for its verdicts to decide a gate, and on which cases.

A judge errs in two ways: it misses failures that people found, and it fails outputs that people passed. To
earn a licence, the upper bound of each error rate, over all the labels, must be under its limit. Parts of the
labels are too small for such a bound, so they are held to a looser test, and can only count against the
judge: the held-back labels, the labels on real outputs, and each slice of the cases.
"""

from collections.abc import Mapping
from typing import NamedTuple

from nofluke.core.case import labels_of
from nofluke.core.frozen import frozen
from nofluke.core.judge import Confusion, Tallied
from nofluke.core.units import counted, percent
from nofluke.core.values import Fields, loose
from nofluke.stats.agreement import share

FEWEST_KNOWN = 20  # failures, and as many passes, among the labels
_FEWEST_ERRORS = 3  # in a part of the labels, before that part counts against the judge


class Limits(NamedTuple):
    """The highest rates of missed failures and of false alarms that a judge may have."""

    missed: float
    false_alarms: float


class Slice(NamedTuple):
    """The cases that have one value in one field, such as `language` and `French`."""

    field: str
    name: str

    def holds(self, case_values: Fields) -> bool:
        """Whether a case with these values is in the slice, however it spells the name."""
        names = [loose(name).rstrip(".") for name in labels_of(case_values, self.field)]
        return loose(self.name).rstrip(".") in names


@frozen
class Licence:
    """Where one judge of one criterion may gate, and why it may not elsewhere."""

    refusal: str | None  # why it may not gate in general, or None if it may
    barred: dict[Slice, str]  # the slices where it may not gate in any event, with the reason
    earned: set[Slice]  # the slices where it may gate in spite of `refusal`, on their own labels
    grounds: str  # its error counts, in words

    @classmethod
    def of(
        cls,
        overall: Tallied,
        held_back: Confusion,
        real: Confusion,
        slices: Mapping[str, Mapping[str, Tallied]],
        limits: Limits,
    ) -> "Licence":
        """The licence that these labels give. `slices` is by field, and then by the field's value."""
        by_slice = {Slice(field, name): slices[field][name] for field in slices for name in slices[field]}
        barred = {}
        for part, labels in by_slice.items():
            if errors := _too_many_errors(labels, limits):
                barred[part] = errors

        refusal = _why_not_proven(overall, limits)
        if refusal is None:
            # It may have been tuned to the other labels.
            if errors := _too_many_errors(_part_of(overall, held_back), limits):
                return cls(f"on the held-back labels {errors}", barred, earned=set(), grounds="")
            if on_real := refusal_on_real_outputs(overall, real, limits):
                return cls(on_real, barred, earned=set(), grounds="")

        # Of many slices one could pass by luck, so they count only where a bad one explains the refusal.
        fields_with_a_bad_slice = {part.field for part in barred}
        earned = {
            part
            for part, labels in by_slice.items()
            if part.field in fields_with_a_bad_slice and _why_not_proven(labels, limits) is None
        }
        return cls(refusal, barred, earned, _error_counts_text(overall.counted))

    def against_slice(self, field: str, name: str) -> str | None:
        """Why the judge may not gate the cases of this slice, or None if it may."""
        part = Slice(field, name)
        if part in self.barred:
            return self.barred[part]
        return None if part in self.earned else self.refusal

    def against_case(self, values: Fields) -> str | None:
        """Why the judge may not gate a case with these values, or None if it may."""
        for part, errors in self.barred.items():
            if part.holds(values):
                return f"on {part.field} {part.name} {errors}"
        return None if any(part.holds(values) for part in self.earned) else self.refusal


class ErrorRate(NamedTuple):
    """One of the two ways in which a judge errs."""

    verb: str  # what the judge did
    noun: str  # what people said those outputs were
    errors: float
    total: float
    limit: float

    @property
    def text(self) -> str:
        return f"it {self.verb} {self.errors:g} of {self.total:g} known {self.noun}"

    @property
    def reaches_limit(self) -> bool:
        return self.errors >= self.limit * self.total

    @property
    def upper_bound(self) -> float:
        return share(self.errors, self.total).high


def error_rates(counts: Confusion, limits: Limits) -> list[ErrorRate]:
    """The rate of missed failures, and then that of false alarms."""
    return [
        ErrorRate("missed", "failures", counts.missed_failures, counts.failures, limits.missed),
        ErrorRate("wrongly failed", "passes", counts.false_alarms, counts.passes, limits.false_alarms),
    ]


def _why_not_proven(labels: Tallied, limits: Limits) -> str | None:
    """The strict test: why these labels do not show both error rates to be under their limits, or None."""
    reasons = []
    as_counted, as_weighted = error_rates(labels.counted, limits), error_rates(labels.weighted, limits)
    for rate, weighted_rate in zip(as_counted, as_weighted, strict=True):
        if rate.total < FEWEST_KNOWN:
            reason = (
                f"people have labelled too few {rate.noun} to test it: "
                f"{rate.total:g} of the {FEWEST_KNOWN} that it takes"
            )
            reasons.append(f"{reason}, and {rate.text}" if rate.errors else reason)
        elif (bound := weighted_rate.upper_bound) >= rate.limit:
            reasons.append(
                f"{rate.text}, which allows a true rate of {percent(bound)}; "
                f"the limit is {percent(rate.limit)}"
            )
            # The plain counts look good enough here, so the refusal needs explaining.
            if rate.upper_bound < rate.limit and _failures_were_oversampled(labels):
                reasons.append(
                    "the answers that it failed were oversampled, and say little of those it misses, so "
                    "label more that it passed or add bad answers of your own"
                )
    return "; ".join(reasons) or None


def _failures_were_oversampled(labels: Tallied) -> bool:
    """Whether weighting lowered the ratio of agreed failures to agreed passes. Either count may be zero."""
    plain, weighted = labels.counted, labels.weighted
    return weighted.both_fail * plain.both_pass < plain.both_fail * weighted.both_pass


def refusal_on_real_outputs(overall: Tallied, real: Confusion, limits: Limits) -> str | None:
    """Why the real outputs speak against the judge, or None. Written answers are often easier to judge."""
    errors = _too_many_errors(_part_of(overall, real), limits)
    return f"on real outputs {errors}" if errors else None


def _part_of(overall: Tallied, part: Confusion) -> Tallied:
    """A part of the labels that is stored without weights, with the mean weight of each cell of the whole."""
    cells = zip(part, overall.counted, overall.weighted, strict=True)
    return Tallied(part, Confusion(*(n * weight / whole if whole else 0 for n, whole, weight in cells)))


def _too_many_errors(labels: Tallied, limits: Limits) -> str | None:
    """The loose test: the error whose counted rate reaches its limit, in words, or None."""
    missed, false_alarms = error_rates(labels.counted, limits)
    if missed.errors >= _FEWEST_ERRORS and missed.reaches_limit:
        return missed.text
    # Oversampling the judge's failures brings in most of its false alarms, and few of the other passes.
    _, weighted = error_rates(labels.weighted, limits)
    if false_alarms.errors >= _FEWEST_ERRORS and false_alarms.reaches_limit and weighted.reaches_limit:
        return false_alarms.text
    return None


def _error_counts_text(counts: Confusion) -> str:
    failures = counted(int(counts.failures), "known failure")
    passes = counted(int(counts.passes), "known pass", "known passes")
    return (
        f"it missed {counts.missed_failures:g} of {failures} "
        f"and wrongly failed {counts.false_alarms:g} of {passes}"
    )
