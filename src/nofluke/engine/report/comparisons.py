"""A candidate beside its baseline, on the cases that they share."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from nofluke.core.gate import USUAL_TAILS, CaseSample, GateScope
from nofluke.core.report import CaseChange, Change, Comparison, SliceChange
from nofluke.core.run import Ledger, Run, Sequential, Unpaired
from nofluke.core.trial import Status
from nofluke.core.units import change_text, counted, listed
from nofluke.engine.history.snapshots import is_same_case, sample_from_counts, usage_of
from nofluke.gates.measures import PASS_RATE, Estimate, Measure
from nofluke.gates.samples import narrowed, opening_of, samples_of, slices_of
from nofluke.gates.scores import case_changes, mostly_crashed


@dataclass(frozen=True, slots=True)
class Baseline:
    """The other side of a comparison, whether it ran now or was saved."""

    name: str
    fingerprint: str
    samples: dict[str, CaseSample]  # by case id
    unpaired: Unpaired
    models: list[str]
    mean_cost: float | None
    median_latency: float | None

    def paired(self, samples: Sequence[CaseSample]) -> list[CaseSample]:
        return [dataclasses.replace(sample, baseline=self.samples.get(sample.case.id)) for sample in samples]

    def other_model(self, target: str, models: list[str]) -> list[str]:
        if not models or not self.models or models == self.models:
            return []
        return [
            f"Another model answered for {target} than in the baseline: {listed(models)}, "
            f"not {listed(self.models)}."
        ]

    def crashes(self) -> list[str]:
        statuses = [trial.status for sample in self.samples.values() for trial in sample.trials]
        crashed = statuses.count(Status.CRASHED)
        return [
            f"The baseline crashed in {crashed:,} of {len(statuses):,} trials, which flatters the others."
        ] * bool(crashed)

    def notes(self) -> Iterator[str]:
        for what, cases in self.unpaired._asdict().items():
            if cases:
                yield (
                    f"Not compared: {counted(len(cases), 'case')} {what} since the baseline: {listed(cases)}."
                )


def baseline_of(run: Run, ledger: Ledger) -> Baseline | None:
    if target := next((target for target in run.targets if target.name == run.baseline), None):
        samples = samples_of(target, run.cases, ledger.observations.values())
        by_id = {sample.case.id: sample for sample in samples}
        return Baseline(target.name, target.fingerprint, by_id, run.unpaired, *usage_of(samples))
    if (saved := run.saved_baseline) is None:
        return None
    same = {
        case.id: sample_from_counts(case, saved.cases[case.label])
        for case in run.cases
        if is_same_case(case, saved)
    }
    known = {*run.held_back, *(case.label for case in run.cases)}
    unpaired = Unpaired(
        added=[case.label for case in run.cases if case.label not in saved.cases],
        removed=[case for case in saved.cases if case not in known],
        edited=[case.label for case in run.cases if case.label in saved.cases and case.id not in same],
    )
    name = run.baseline or saved.run
    return Baseline(
        name, saved.fingerprint, same, unpaired, saved.models, saved.mean_cost, saved.median_latency
    )


def comparisons_of(
    run: Run, target: str, baseline: Baseline, samples: Sequence[CaseSample], gates: Sequence[GateScope]
) -> Iterator[Comparison]:
    """The pass rate over the checks that both met, blockers too, and then each score."""
    fields = list(dict.fromkeys(gate.by for gate in gates if gate.by))
    fields += (
        ["tags"] if "tags" not in fields and any(sample.case.values["tags"] for sample in samples) else []
    )
    _, cost, latency = usage_of(samples)
    scores = dict.fromkeys(
        check.name
        for sample in samples
        for check in sample.case.checks
        if check.gives_score and not check.lower_is_better
    )
    for score in (None, *scores):
        if not (paired := list(_reading(score, samples))):
            continue
        measure = Measure.of(score, paired)
        overall, changes = _change(measure, paired), case_changes(measure, paired)
        held = [sample for sample in paired if sample.case.holdout]
        tuned = [sample for sample in paired if not sample.case.holdout]
        bands = [run.past.noise.get(name, {}).get(measure.name) for name in (target, baseline.name)]
        band = max((found for found in bands if found is not None), default=None)
        yield Comparison(
            **dataclasses.asdict(overall),
            baseline=baseline.name,
            candidate=target,
            metric=measure.name,
            improved=sum(new > old for _, old, new in changes),
            regressed=sum(new < old for _, old, new in changes),
            changes=[CaseChange(*change) for change in changes],
            slices=[
                SliceChange(**dataclasses.asdict(_change(measure, group)), field=field, name=name)
                for field in fields
                for name, group in slices_of(paired, field).items()
            ],
            tuned=_change(measure, tuned) if held and tuned else None,
            held_back=_change(measure, held) if held else None,
            noise_band=band,
            **baseline.unpaired._asdict(),
            mean_cost={"baseline": baseline.mean_cost, "candidate": cost},
            median_latency={"baseline": baseline.median_latency, "candidate": latency},
        )


def _reading(score: str | None, samples: Sequence[CaseSample]) -> Iterator[CaseSample]:
    for sample in samples:
        shared = sample.baseline.checks if sample.baseline else ()
        checks = [check for check in sample.case.checks if check.name in shared and not check.relative]
        if names := tuple(
            check.name for check in checks if (check.name == score if score else check.gives_verdict)
        ):
            yield narrowed(sample, names)


def _change(measure: Measure, paired: Sequence[CaseSample]) -> Change:
    cases, paired = len(paired), [s for s in opening_of(paired) if s.baseline and s.baseline.planned]
    if not paired:
        return Change("not established", cases, None, None, None, None, None)
    found = measure.change(paired, "suite", USUAL_TAILS)
    before = measure.mean([sample.baseline for sample in paired if sample.baseline], "observed", USUAL_TAILS)
    after = measure.mean(paired, "observed", USUAL_TAILS)
    return Change(_verdict(found, paired), cases, before.value, after.value, found.value, *found.interval)


def _verdict(found: Estimate, paired: Sequence[CaseSample]) -> str:
    if found.ends is None or mostly_crashed(paired):
        return "not established"
    return "better" if found.ends.low > 0 else "worse" if found.ends.high < 0 else "not established"


def with_early_result(
    found: Comparison, early: Sequential | None, samples: Sequence[CaseSample]
) -> Comparison:
    """With the figures of the gate that stopped the run, so that the two cannot disagree."""
    if early is None:
        return found
    estimate = Measure.of(None if found.metric == PASS_RATE else found.metric, samples).early(
        early, change=True
    )
    low, high = estimate.interval
    return dataclasses.replace(
        found,
        verdict=_verdict(estimate, samples),
        difference=estimate.value,
        low=low,
        high=high,
        baseline_value=None,  # the test estimates only their difference
        candidate_value=None,
    )


def overfitting_warnings(comparisons: Sequence[Comparison]) -> Iterator[str]:
    for found in comparisons:
        tuned, held, rate = found.tuned, found.held_back, found.metric == "pass_rate"
        if not tuned or not held or tuned.verdict != "better" or held.difference is None or tuned.low is None:
            continue
        if held.difference < tuned.low and (held.verdict != "better" or (held.high or 0) < tuned.low):
            yield (
                f"{found.candidate}: the gain in {found.metric} did not carry over. It is "
                f"{change_text(tuned.difference or 0, rate=rate)} on the tuned cases, and "
                f"{change_text(held.difference, held.low, held.high, rate=rate)} on the held-back ones."
            )
