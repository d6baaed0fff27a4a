"""Which trials and checks a gate reads."""

import dataclasses
import functools
import unicodedata
from collections.abc import Iterable, Sequence

from nofluke.core.case import labels_of
from nofluke.core.gate import CaseSample, GateScope, Tails
from nofluke.core.run import CaseRecord, Observation, TargetRecord
from nofluke.core.units import listed

NO_VALUE = "(none)"


def samples_of(
    target: TargetRecord, cases: Sequence[CaseRecord], observations: Iterable[Observation]
) -> list[CaseSample]:
    """One target's trials, case by case, with every check."""
    trials: dict[str, list[Observation]] = {case: [] for case in target.planned}
    reruns: dict[str, list[Observation]] = {}
    later: dict[str, list[Observation]] = {}
    for observation in observations:
        slot = observation.slot
        if slot.target == target.name:
            (reruns if slot.rerun else later if slot.attempt > 1 else trials).setdefault(
                slot.case, []
            ).append(observation)
    return [
        CaseSample(
            case,
            tuple(check.name for check in case.checks),
            target.planned[case.id],
            trials[case.id],
            reruns.get(case.id, ()),
            later.get(case.id, ()),
        )
        for case in cases
        if case.id in trials
    ]


def checks_read(gate: GateScope, case: CaseRecord) -> tuple[str, ...] | None:
    """The checks that a gate reads on a case, or None if it leaves the case out."""
    if gate.tags and set(gate.tags).isdisjoint(case.values["tags"]):
        return None
    if not gate.reads_checks:
        return ()
    names = tuple(
        check.name
        for check in case.checks
        if not (case.blocker or check.blocker)
        and (check.name == gate.score_name if gate.score_name else check.gives_verdict)
        and (not gate.checks or any(map(check.answers_to, gate.checks)))
        and not (check.relative and gate.needs_baseline)
    )
    return names or None


def narrowed(sample: CaseSample, checks: tuple[str, ...]) -> CaseSample:
    """Only these checks, and for the baseline only those of them that it met."""
    baseline = sample.baseline
    if baseline:
        baseline = dataclasses.replace(
            baseline, checks=tuple(name for name in checks if name in baseline.checks)
        )
    return dataclasses.replace(sample, checks=checks, baseline=baseline)


def opening_of(samples: Iterable[CaseSample]) -> list[CaseSample]:
    """Only the planned trials. `repeats: auto` draws more of some cases, which biases a plain mean."""

    def cut(sample: CaseSample) -> CaseSample:
        baseline = sample.baseline and cut(sample.baseline)
        if len(sample.trials) <= sample.planned and baseline is sample.baseline:
            return sample
        trials = [trial for trial in sample.trials if trial.slot.repeat < sample.planned]
        return dataclasses.replace(sample, trials=trials, baseline=baseline)

    return [cut(sample) for sample in samples if sample.planned]


def read_by(gate: GateScope, samples: Iterable[CaseSample]) -> list[CaseSample]:
    return [
        narrowed(sample, checks)
        for sample in samples
        if (checks := checks_read(gate, sample.case)) is not None
    ]


def slices_of(samples: Iterable[CaseSample], field: str) -> dict[str, list[CaseSample]]:
    """`Billing` and `billing.` are one slice, which apart might each be too thin to fail."""
    slices: dict[str, list[CaseSample]] = {}
    names: dict[str, str] = {}
    for sample in samples:
        for key, label in {
            _sameness(label): label for label in labels_of(sample.case.values, field) or [NO_VALUE]
        }.items():
            names.setdefault(key, label)
            slices.setdefault(key, []).append(sample)
    return dict(sorted((names[key], group) for key, group in slices.items()))


def slice_tails(tails: Tails, slices: int) -> Tails:
    """Any one slice can fail its gate, so the slices share the chance of a wrong fail between them."""
    return Tails(tails.passing, tails.failing / slices)


@functools.lru_cache(maxsize=4096)
def _sameness(label: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".")


def unlicensed(samples: Iterable[CaseSample]) -> list[str]:
    """The checks that these samples read, and whose judge may not gate."""
    return list(
        {c.group: None for s in samples for c in s.case.checks if not c.counts and c.name in s.checks}
    )


def unlicensed_note(samples: Iterable[CaseSample]) -> str:
    names = unlicensed(samples)
    return f"; the judge of {listed(names, 3)} has no licence to gate" if names else ""
