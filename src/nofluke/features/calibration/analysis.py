"""A judge's verdicts beside people's. `audit` and `calibrate` both come through here."""

import dataclasses
import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from nofluke.core.judge import Confusion, Tallied
from nofluke.core.values import loose
from nofluke.features.calibration.result import (
    Agreement,
    Disagreement,
    JudgeAudit,
    PeopleAgreement,
    SliceAgreement,
)
from nofluke.gates.licence import Licence, Limits
from nofluke.stats.agreement import TAIL, kappa, kappa_interval, outweighs, share


class Rated(NamedTuple):
    """One answer that both the people and the judge decided."""

    person: bool
    judge: bool
    about: Disagreement  # to show if they differ
    slices: Sequence[tuple[str, str]] = ()
    weight: float = 1.0
    held_back: bool = False
    written: bool = False


def tallied(rated: Sequence[Rated]) -> Tallied:
    return Tallied(
        Confusion.of((found.person, found.judge, 1) for found in rated),
        Confusion.of((found.person, found.judge, found.weight) for found in rated),
    )


def on_real_outputs(rated: Sequence[Rated]) -> Confusion:
    return tallied([found for found in rated if not found.written]).counted


def by_slice(rated: Iterable[Rated]) -> dict[str, dict[str, Tallied]]:
    groups: dict[str, dict[str, list[Rated]]] = {}
    spellings: dict[tuple[str, str], str] = {}
    for found in rated:
        for field, name in found.slices:
            name = spellings.setdefault((field, loose(name).rstrip(".")), name)
            groups.setdefault(field, {}).setdefault(name, []).append(found)
    return {field: {name: tallied(names[name]) for name in sorted(names)} for field, names in groups.items()}


def agreement_of(tally: Tallied) -> Agreement:
    counts, weighted = tally
    missed, alarms = (
        share(weighted.missed_failures, weighted.failures),
        share(weighted.false_alarms, weighted.passes),
    )
    both_pass, false_alarms, missed_failures, both_fail = map(int, counts)
    return Agreement(
        int(counts.total),
        *share(both_pass + both_fail, counts.total),
        kappa(counts),
        *kappa_interval(counts),
        both_pass,
        false_alarms,
        missed_failures,
        both_fail,
        missed.value,
        missed.high,
        alarms.value,
        alarms.high,
    )


def audit_of(rated: Sequence[Rated], blank: int, limits: Limits, *, reveal: bool = False) -> JudgeAudit:
    overall, slices = tallied(rated), by_slice(rated)
    held_back = tallied([found for found in rated if found.held_back])
    licence = Licence.of(overall, held_back.counted, on_real_outputs(rated), slices, limits)
    lenient, strict = overall.weighted.missed_failures, overall.weighted.false_alarms
    return JudgeAudit(
        **dataclasses.asdict(agreement_of(overall)),
        blank=blank,
        leans="lenient"
        if outweighs(lenient, strict, TAIL)
        else "strict"
        if outweighs(strict, lenient, TAIL)
        else "neither",
        may_gate=licence.refusal is None,
        licence=licence.refusal or licence.grounds,
        slices=[
            SliceAgreement(
                **dataclasses.asdict(agreement_of(tally)),
                field=field,
                name=name,
                may_gate=not against,
                licence=against or "",
            )
            for field, names in slices.items()
            for name, tally in names.items()
            for against in [licence.against_slice(field, name)]
        ],
        disagreements=[r.about for r in rated if r.person != r.judge and (reveal or not r.held_back)],
        held_back=agreement_of(held_back) if held_back.counted.total else None,
    )


def between_people(votes: Iterable[Mapping[str, bool]]) -> list[PeopleAgreement]:
    """Each pair, on the answers that both rated."""
    pairs: dict[tuple[str, str], list[tuple[bool, bool, float]]] = {}
    for raters in votes:
        for first, second in itertools.combinations(sorted(raters), 2):
            pairs.setdefault((first, second), []).append((raters[first], raters[second], 1))
    counts = {people: Confusion.of(found) for people, found in sorted(pairs.items())}
    return [
        PeopleAgreement(list(people), int(c.total), (c.both_pass + c.both_fail) / c.total, kappa(c))
        for people, c in counts.items()
    ]


def word(passed: bool) -> str:
    return "pass" if passed else "fail"
