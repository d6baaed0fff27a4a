"""Compares a judge's verdicts with people's. `audit` and `calibrate` both come through here.

People are taken to be right. A *missed failure* is an output that they failed and the judge passed, and a
*false alarm* is the reverse.
"""

import dataclasses
import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from nofluke.core.case import labels_of
from nofluke.core.judge import Confusion, Tallied
from nofluke.core.values import Fields, loose
from nofluke.features.calibration.result import (
    Agreement,
    Disagreement,
    JudgeAudit,
    PeopleAgreement,
    SliceAgreement,
)
from nofluke.gates.licence import Licence, Limits
from nofluke.stats.agreement import TAIL, kappa, kappa_interval, outweighs, share

T = TypeVar("T")


class Slice(NamedTuple):
    """The outputs whose cases have one value in one field, such as the language `de`."""

    field: str
    value: str


class Rated(NamedTuple):
    """One output on which both the people and the judge gave a verdict."""

    people_passed: bool
    judge_passed: bool
    details: Disagreement  # to show if the two differ
    slices: Sequence[Slice] = ()
    weight: float = 1.0  # under 1 where outputs like it were oversampled
    is_held_back: bool = False  # from whoever tunes the rubric
    is_written: bool = False  # by a person, and not by the feature


def slices_of(case: Fields, fields: Iterable[str]) -> list[Slice]:
    """The slices that a case lies in. A field such as `tags` can put it in several."""
    return [Slice(field, value) for field in fields for value in dict.fromkeys(labels_of(case, field))]


def verdict_word(passed: bool) -> str:
    return "pass" if passed else "fail"


def tallied(rated: Sequence[Rated]) -> Tallied:
    """The confusion matrix of these outputs, both without and with their weights."""
    return Tallied(
        counted=Confusion.of((output.people_passed, output.judge_passed, 1) for output in rated),
        weighted=Confusion.of((output.people_passed, output.judge_passed, output.weight) for output in rated),
    )


def tallied_held_back(rated: Sequence[Rated]) -> Tallied:
    """The counts over the outputs that were held back from tuning."""
    return tallied([output for output in rated if output.is_held_back])


def on_real_outputs(rated: Sequence[Rated]) -> Confusion:
    """The counts without the outputs that people wrote, which may be easier to judge than real ones."""
    return tallied([output for output in rated if not output.is_written]).counted


def tallied_by_slice(rated: Iterable[Rated]) -> dict[str, dict[str, Tallied]]:
    """The counts of each slice, by field and then by value."""
    groups = grouped_by_slice((output, output.slices) for output in rated)
    return {
        field: {value: tallied(outputs) for value, outputs in by_value.items()}
        for field, by_value in groups.items()
    }


def grouped_by_slice(outputs: Iterable[tuple[T, Sequence[Slice]]]) -> dict[str, dict[str, list[T]]]:
    """Outputs, each given with its slices, by field and then by value in sorted order."""
    groups: dict[str, dict[str, list[T]]] = {}
    first_spellings: dict[Slice, str] = {}
    for output, slices in outputs:
        for field, value in slices:
            # "Billing" and "billing." are one slice, or each might be too small to show the judge's errors.
            spelling = first_spellings.setdefault(Slice(field, loose(value).rstrip(".")), value)
            groups.setdefault(field, {}).setdefault(spelling, []).append(output)
    return {
        field: {value: by_value[value] for value in sorted(by_value)} for field, by_value in groups.items()
    }


def audit_of(rated: Sequence[Rated], blank: int, limits: Limits, *, reveal: bool = False) -> JudgeAudit:
    """The audit of one judge. The disagreements on held-back outputs are listed only with `reveal`."""
    overall, held_back, slices = tallied(rated), tallied_held_back(rated), tallied_by_slice(rated)
    licence = Licence.of(overall, held_back.counted, on_real_outputs(rated), slices, limits)
    shown = [output for output in rated if reveal or not output.is_held_back]
    return JudgeAudit(
        **dataclasses.asdict(_agreement_of(overall)),
        blank=blank,
        leans=_lean(overall.weighted),
        may_gate=licence.refusal is None,
        licence=licence.refusal or licence.grounds,
        slices=[
            _slice_agreement(Slice(field, value), tally, licence)
            for field, by_value in slices.items()
            for value, tally in by_value.items()
        ],
        disagreements=[output.details for output in shown if output.people_passed != output.judge_passed],
        held_back=_agreement_of(held_back) if held_back.counted.total else None,
    )


def _agreement_of(tally: Tallied) -> Agreement:
    counts, weighted = tally.counted, tally.weighted
    agreement = share(int(counts.both_pass) + int(counts.both_fail), counts.total)
    kappa_low, kappa_high = kappa_interval(counts)
    missed = share(weighted.missed_failures, weighted.failures)
    false_alarms = share(weighted.false_alarms, weighted.passes)
    return Agreement(
        items=int(counts.total),
        agreement=agreement.value,
        agreement_low=agreement.low,
        agreement_high=agreement.high,
        kappa=kappa(counts),
        kappa_low=kappa_low,
        kappa_high=kappa_high,
        both_pass=int(counts.both_pass),
        false_alarms=int(counts.false_alarms),
        missed_failures=int(counts.missed_failures),
        both_fail=int(counts.both_fail),
        missed_rate=missed.value,
        missed_high=missed.high,
        false_alarm_rate=false_alarms.value,
        false_alarm_high=false_alarms.high,
    )


def _slice_agreement(part: Slice, tally: Tallied, licence: Licence) -> SliceAgreement:
    refusal = licence.against_slice(part.field, part.value)
    return SliceAgreement(
        **dataclasses.asdict(_agreement_of(tally)),
        field=part.field,
        name=part.value,
        may_gate=not refusal,
        licence=refusal or "",
    )


def _lean(counts: Confusion) -> str:
    """Whether the judge errs one way more often than chance would explain."""
    if outweighs(counts.missed_failures, counts.false_alarms, TAIL):
        return "lenient"
    if outweighs(counts.false_alarms, counts.missed_failures, TAIL):
        return "strict"
    return "neither"


def between_people(votes: Iterable[Mapping[str, bool]]) -> list[PeopleAgreement]:
    """How far each pair of raters agrees, on the outputs that both rated. `votes` has an entry per output."""
    verdicts_by_pair: dict[tuple[str, str], list[tuple[bool, bool, float]]] = {}
    for by_rater in votes:
        for first, second in itertools.combinations(sorted(by_rater), 2):
            verdicts_by_pair.setdefault((first, second), []).append((by_rater[first], by_rater[second], 1))
    agreements = []
    for pair, verdicts in sorted(verdicts_by_pair.items()):
        counts = Confusion.of(verdicts)  # the second rater stands where a judge would
        agreement = (counts.both_pass + counts.both_fail) / counts.total
        agreements.append(PeopleAgreement(list(pair), int(counts.total), agreement, kappa(counts)))
    return agreements
