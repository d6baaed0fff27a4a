"""A candidate beside its baseline, on the cases that they share.

A comparison describes and never decides: only a gate such as `max_drop` can hold a release for a change.
"""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from nofluke.core.gate import USUAL_TAILS, CaseSample, Tails
from nofluke.core.gate_traits import GateScope
from nofluke.core.report import Change, Comparison, SliceChange
from nofluke.core.run import Run
from nofluke.core.run_end import Sequential
from nofluke.core.units import change_text
from nofluke.engine.history.snapshots import usage_of
from nofluke.engine.report.baseline_side import Baseline
from nofluke.gates.case_findings import case_findings
from nofluke.gates.measures import PASS_RATE, Estimate, Measure
from nofluke.gates.paired_cases import baseline_mostly_crashed
from nofluke.gates.samples import narrowed, opening_of, slices_of
from nofluke.gates.slice_names import SliceNames


class _Part(NamedTuple):
    """Some of a comparison's cases, and how the metric moved on them."""

    samples: Sequence[CaseSample]
    change: Change


def comparisons_of(
    run: Run,
    target: str,
    baseline: Baseline,
    samples: Sequence[CaseSample],
    gates: Sequence[GateScope],
    early_changes: Mapping[str, Sequential],
    slice_names: SliceNames,
) -> Iterator[Comparison]:
    """Compares the pass rate over the checks that both sides have, blockers too, and then each score.

    `early_changes` is what the gates that stopped the run found, by metric.
    """
    slice_fields = _slice_fields(gates, samples)
    _, mean_cost, median_latency = usage_of(samples)
    for score in (None, *_score_names(samples)):
        paired = list(_narrowed_to_shared_checks(samples, score))
        if not paired:
            continue
        measure = Measure.of(score, paired)
        overall = _with_early_result(
            _change(measure, paired), score, early_changes.get(measure.name), samples
        )
        slices = _slices(measure, paired, slice_fields, slice_names)
        parts = [_Part(paired, overall), *(_Part(group, part) for group, part in slices if part.stands_out)]
        changes = case_findings(
            measure,
            paired,
            worse=[part.samples for part in parts if part.change.verdict == "worse"],
            better=[part.samples for part in parts if part.change.verdict == "better"],
        )
        held_back = [sample for sample in paired if sample.case.holdout]
        tuned = [sample for sample in paired if not sample.case.holdout]
        yield Comparison(
            **dataclasses.asdict(overall),
            baseline=baseline.name,
            candidate=target,
            metric=measure.name,
            improved=sum(case.candidate > case.baseline for case in changes),
            regressed=sum(case.candidate < case.baseline for case in changes),
            changes=changes,
            slices=[part for _group, part in slices],
            tuned=_change(measure, tuned) if held_back and tuned else None,
            held_back=_change(measure, held_back) if held_back else None,
            noise_band=_widest_noise_band(run, [target, baseline.name], measure.name),
            added=baseline.unpaired.added,
            removed=baseline.unpaired.removed,
            edited=baseline.unpaired.edited,
            mean_cost={"baseline": baseline.mean_cost, "candidate": mean_cost},
            median_latency={"baseline": baseline.median_latency, "candidate": median_latency},
        )


def _slices(
    measure: Measure, paired: Sequence[CaseSample], fields: Sequence[str], slice_names: SliceNames
) -> list[tuple[list[CaseSample], SliceChange]]:
    """The cases of each slice of each field, and their change."""
    slices = []
    for field in fields:
        groups = slices_of(paired, field)
        # Any one of the slices could look better or worse by chance, so they share that chance.
        shared_tails = Tails(USUAL_TAILS.passing / len(groups), USUAL_TAILS.failing / len(groups))
        for name, group in groups.items():
            change = _change(measure, group)
            is_established = change.verdict != "not established"
            stands_out = is_established and _change(measure, group, shared_tails).verdict == change.verdict
            shown = slice_names.shown(field, name)
            part = SliceChange(**dataclasses.asdict(change), field=field, name=shown, stands_out=stands_out)
            slices.append((group, part))
    return slices


def _slice_fields(gates: Sequence[GateScope], samples: Sequence[CaseSample]) -> list[str]:
    """The case fields to slice by: those that a gate slices by, and the tags if any case has one."""
    fields = [gate.by for gate in gates if gate.by]
    if any(sample.case.values["tags"] for sample in samples):
        fields.append("tags")
    return list(dict.fromkeys(fields))


def _score_names(samples: Sequence[CaseSample]) -> list[str]:
    """The scores to compare. A verdict takes higher for better, so the others are left out."""
    checks = (check for sample in samples for check in sample.case.checks)
    return list(
        dict.fromkeys(check.name for check in checks if check.gives_score and not check.lower_is_better)
    )


def _narrowed_to_shared_checks(samples: Sequence[CaseSample], score: str | None) -> Iterator[CaseSample]:
    """The cases that both sides have `score` for or, with None, that they share checks with a verdict on."""
    for sample in samples:
        if sample.baseline is None:
            continue
        # A relative check has compared the two answers itself, so the baseline has no figure for it.
        shared = [
            check
            for check in sample.case.checks
            if check.name in sample.baseline.checks and not check.relative
        ]
        if score:
            names = tuple(check.name for check in shared if check.name == score)
        else:
            names = tuple(check.name for check in shared if check.gives_verdict)
        if names:
            yield narrowed(sample, names)


def _widest_noise_band(run: Run, targets: Sequence[str], metric: str) -> float | None:
    """The most that `nofluke noise` saw this metric move by chance in any of the targets, if it was run."""
    bands = (run.past.noise.get(target, {}).get(metric) for target in targets)
    return max((band for band in bands if band is not None), default=None)


def _change(measure: Measure, paired: Sequence[CaseSample], tails: Tails = USUAL_TAILS) -> Change:
    planned = [sample for sample in opening_of(paired) if sample.baseline and sample.baseline.planned]
    if not planned:
        return Change(
            verdict="not established",
            cases=len(paired),
            baseline_value=None,
            candidate_value=None,
            difference=None,
            low=None,
            high=None,
        )
    difference = measure.change(planned, "suite", tails)
    low, high = difference.interval
    baseline_samples = [sample.baseline for sample in planned if sample.baseline]
    return Change(
        verdict=_verdict(difference, planned),
        cases=len(paired),
        baseline_value=measure.mean(baseline_samples, "observed", USUAL_TAILS).value,
        candidate_value=measure.mean(planned, "observed", USUAL_TAILS).value,
        difference=difference.value,
        low=low,
        high=high,
    )


def _verdict(difference: Estimate, paired: Sequence[CaseSample]) -> str:
    # Anything looks better than a baseline that mostly gave no answer.
    if difference.ends is None or baseline_mostly_crashed(paired):
        return "not established"
    if difference.ends.low > 0:
        return "better"
    if difference.ends.high < 0:
        return "worse"
    return "not established"


def _with_early_result(
    change: Change, score: str | None, early: Sequential | None, samples: Sequence[CaseSample]
) -> Change:
    """The change with the figures of the gate that stopped the run, so that the two cannot disagree."""
    if early is None:
        return change
    difference = Measure.of(score, samples).early(early, change=True)
    low, high = difference.interval
    return dataclasses.replace(
        change,
        verdict=_verdict(difference, samples),
        difference=difference.value,
        low=low,
        high=high,
        baseline_value=None,  # the test estimates only their difference
        candidate_value=None,
    )


def overfitting_warnings(comparisons: Sequence[Comparison]) -> Iterator[str]:
    """A warning for each gain on the tuned cases that the held-back cases do not share."""
    for comparison in comparisons:
        tuned, held_back = comparison.tuned, comparison.held_back
        if tuned and held_back and _gain_did_not_carry_over(tuned, held_back):
            is_rate = comparison.metric == PASS_RATE
            on_tuned = change_text(tuned.difference or 0, rate=is_rate)
            on_held_back = change_text(held_back.difference or 0, held_back.low, held_back.high, rate=is_rate)
            yield (
                f"{comparison.candidate}: the gain in {comparison.metric} did not carry over. It is "
                f"{on_tuned} on the tuned cases, and {on_held_back} on the held-back ones."
            )


def _gain_did_not_carry_over(tuned: Change, held_back: Change) -> bool:
    if tuned.verdict != "better" or tuned.low is None or held_back.difference is None:
        return False
    if held_back.verdict == "better":
        # Both gained, so it takes intervals that do not even touch.
        return held_back.difference < tuned.low and (held_back.high or 0) < tuned.low
    return held_back.difference < tuned.low
