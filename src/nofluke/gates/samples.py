"""Groups a run's trials into one sample for each case, and picks out what a gate reads of them."""

import dataclasses
import functools
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence

from nofluke.core.case import labels_of
from nofluke.core.gate import CaseSample, Tails
from nofluke.core.gate_traits import GateScope, LabelReading
from nofluke.core.judge import HOW_TO_GET_A_LICENCE
from nofluke.core.ledger import Observation
from nofluke.core.run import CaseRecord, TargetRecord
from nofluke.core.units import listed

NO_VALUE = "(none)"  # the slice of the cases that lack the field


def samples_of(
    target: TargetRecord, cases: Sequence[CaseRecord], observations: Iterable[Observation]
) -> list[CaseSample]:
    """One target's trials, case by case, with every check. A planned case with no trial has a sample too."""
    trials: dict[str, list[Observation]] = defaultdict(list, {case: [] for case in target.planned})
    reruns: dict[str, list[Observation]] = defaultdict(list)
    later_attempts: dict[str, list[Observation]] = defaultdict(list)
    for observation in observations:
        slot = observation.slot
        if slot.target != target.name:
            continue
        if slot.rerun:
            reruns[slot.case].append(observation)
        elif slot.attempt > 1:
            later_attempts[slot.case].append(observation)
        else:
            trials[slot.case].append(observation)
    return [
        CaseSample(
            case,
            checks=tuple(check.name for check in case.checks),
            planned=target.planned[case.id],
            trials=trials[case.id],
            reruns=reruns.get(case.id, ()),
            later_attempts=later_attempts.get(case.id, ()),
        )
        for case in cases
        if case.id in trials
    ]


def samples_without_trials(cases: Iterable[CaseRecord]) -> list[CaseSample]:
    """An empty sample for each case, for asking what a gate would read before anything has run."""
    return [CaseSample(case, checks=(), planned=0, trials=()) for case in cases]


def checks_read(gate: GateScope, case: CaseRecord) -> tuple[str, ...] | None:
    """The names of the checks that a gate reads on a case, or None if it leaves the case out.

    The tuple is empty for a gate, such as one on cost, that reads the case and none of its checks.
    """
    if gate.tags and set(gate.tags).isdisjoint(case.values["tags"]):
        return None
    traits = gate.gate_traits
    if not traits.reads_checks:
        return ()
    if case.blocker:  # blockers have a gate of their own, and must not pad a rate
        return None
    score, names = traits.score_name, []
    for check in case.checks:
        # A check that compares with the baseline's answer has no rate in the baseline to drop from.
        if check.blocker or (check.relative and traits.needs_baseline):
            continue
        if traits.labels and not _has_label_to_read(gate, traits.labels, case, check.name):
            continue
        gives_the_measure = check.name == score if score else check.gives_verdict
        if gives_the_measure and (not gate.checks or any(map(check.answers_to, gate.checks))):
            names.append(check.name)
    return tuple(names) or None


def checks_counted(gate: GateScope, case: CaseRecord) -> tuple[str, ...]:
    """Those of `checks_read` on which any failure, a crash too, counts against the gate.

    A gate on precision reads every case, but a trial that gives no label at all costs it nothing.
    """
    checks, reading = checks_read(gate, case) or (), gate.gate_traits.labels
    if gate.gate_traits.variations is not None:  # a failure as written only makes the drop smaller
        return ()
    if reading is None:
        return checks
    if not reading.counts_misses:
        return ()
    return tuple(check for check in checks if reading.label in (None, case.expected_labels[check].name))


def _has_label_to_read(gate: GateScope, reading: LabelReading, case: CaseRecord, check: str) -> bool:
    # By its name alone, since a check without one is called `label`, which is the kind of the others too.
    if check not in case.expected_labels or (gate.checks and check not in gate.checks):
        return False
    return reading.counts_wrongly_given or reading.label in (None, case.expected_labels[check].name)


def read_by(gate: GateScope, samples: Iterable[CaseSample]) -> list[CaseSample]:
    """The samples of the cases that a gate reads, each with only the checks that it reads."""
    return [
        narrowed(sample, checks)
        for sample in samples
        if (checks := checks_read(gate, sample.case)) is not None
    ]


def narrowed(sample: CaseSample, checks: tuple[str, ...]) -> CaseSample:
    """The sample with only these checks. Its baseline keeps those of them that it was checked with."""
    baseline = sample.baseline
    if checks == sample.checks and not baseline and not sample.varied:
        return sample
    if baseline:
        shared = tuple(name for name in checks if name in baseline.checks)
        baseline = dataclasses.replace(baseline, checks=shared)
    varied = sample.varied and {name: each and narrowed(each, checks) for name, each in sample.varied.items()}
    return dataclasses.replace(sample, checks=checks, baseline=baseline, varied=varied)


def opening_of(samples: Iterable[CaseSample]) -> list[CaseSample]:
    """The samples with only the trials of the opening rounds, which are those that were planned.

    After them `repeats: auto` draws more of some cases than of others, which would bias a plain mean.
    """
    return [_planned_trials_only(sample) for sample in samples if sample.planned]


def _planned_trials_only(sample: CaseSample) -> CaseSample:
    baseline = _planned_trials_only(sample.baseline) if sample.baseline else None
    if len(sample.trials) <= sample.planned and baseline is sample.baseline:
        return sample
    trials = [trial for trial in sample.trials if trial.slot.repeat < sample.planned]
    return dataclasses.replace(sample, trials=trials, baseline=baseline)


def slices_of(samples: Iterable[CaseSample], field: str) -> dict[str, list[CaseSample]]:
    """The samples for each value of a case field, by name. A case with a list of values is in each slice.

    `Billing` and `billing.` are one slice, because apart they might each be too thin to fail.
    """
    groups: dict[str, list[CaseSample]] = {}
    names: dict[str, str] = {}  # the spelling in the first case of each slice
    for sample in samples:
        labels = labels_of(sample.case.values, field) or [NO_VALUE]
        distinct_labels = {slice_key(label): label for label in labels}
        for key, label in distinct_labels.items():
            names.setdefault(key, label)
            groups.setdefault(key, []).append(sample)
    return {names[key]: groups[key] for key in sorted(groups, key=names.__getitem__)}


@functools.lru_cache(maxsize=4096)
def slice_key(label: str) -> str:
    """What the spellings of one value have in common."""
    words = unicodedata.normalize("NFKC", label).casefold().split()
    return " ".join(words).rstrip(".")


def slice_tails(tails: Tails, slices: int) -> Tails:
    """Any one slice can fail its gate, so the slices share the chance of a wrong fail between them."""
    return Tails(tails.passing, tails.failing / slices)


def unlicensed_checks(samples: Iterable[CaseSample]) -> list[str]:
    """The names of the judged checks that these samples read, and whose judge may not gate."""
    names = (
        check.group
        for sample in samples
        for check in sample.case.checks
        if not check.counts and check.name in sample.checks
    )
    return list(dict.fromkeys(names))


def unlicensed_note(samples: Iterable[CaseSample]) -> str:
    """The end of an inconclusive gate's reason, if a judge without a licence explains it."""
    names = unlicensed_checks(samples)
    return f"; the judge of {listed(names, 3)} has no licence to gate{HOW_TO_GET_A_LICENCE}" if names else ""
