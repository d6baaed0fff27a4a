"""The baseline's side of a run: its trials of each case, whether it ran with the candidates or was saved."""

import dataclasses
from collections.abc import Iterator, Sequence

from nofluke.core.frozen import frozen
from nofluke.core.gate import CaseSample
from nofluke.core.ledger import Ledger
from nofluke.core.run import Run, TargetRecord, Unpaired
from nofluke.core.snapshot import Snapshot
from nofluke.core.trial import Status
from nofluke.core.units import counted, listed
from nofluke.engine.history.snapshots import is_same_case, name_different_models, sample_from_counts, usage_of
from nofluke.engine.prepare.git_baseline.notes import COMMIT_PART, same_but_for_commit
from nofluke.gates.samples import samples_of


@frozen
class Baseline:
    """The version that candidates are compared with."""

    name: str
    fingerprint: str
    parts: dict[str, str]  # the fingerprint, piece by piece
    samples: dict[str, CaseSample]  # by case id, for the cases that it shares with the run
    unpaired: Unpaired
    models: list[str]
    mean_cost: float | None
    median_latency: float | None
    record: TargetRecord | None = None  # if it is a target of the run, and not saved counts

    def paired(self, samples: Sequence[CaseSample]) -> list[CaseSample]:
        """A candidate's samples, each with the baseline's sample of the same case where there is one."""
        return [dataclasses.replace(sample, baseline=self.samples.get(sample.case.id)) for sample in samples]

    def other_model_notes(self, target: TargetRecord, models: list[str]) -> Iterator[str]:
        """A line if the models that answered for a candidate are not those that answered for the baseline."""
        if self._may_differ_in_model_by_design(target):
            return
        if models and self.models and models != self.models:
            yield (
                f"Another model answered for {target.name} than in the baseline: {listed(models)}, "
                f"not {listed(self.models)}."
            )

    def _may_differ_in_model_by_design(self, target: TargetRecord) -> bool:
        """Whether another model is what the user set out to compare, rather than a provider's change."""
        if "model" in self.parts and "model" in target.parts:
            return name_different_models(self.parts, target.parts)
        if self.record is None or self.record.live != target.live:  # a model may have moved in between
            return False
        # Code or a request chooses the model, so only two targets that are the same must get the same one.
        return not same_but_for_commit(self.record, target)

    def crash_notes(self) -> Iterator[str]:
        """A line if the baseline crashed in any trial."""
        statuses = [trial.status for sample in self.samples.values() for trial in sample.trials]
        if crashed := statuses.count(Status.CRASHED):
            yield (
                f"The baseline crashed in {crashed:,} of {len(statuses):,} trials, which flatters the others."
            )

    def missing_file_notes(self) -> Iterator[str]:
        """A line if a git baseline never passed. Code that lacks a file may answer badly, and not crash."""
        if self.record is None or not self.record.live or COMMIT_PART not in self.parts:
            return
        tallies = [sample.tally() for sample in self.samples.values()]
        if any(tally.failed for tally in tallies) and not any(tally.passed for tally in tallies):
            yield (
                f"{self.name} passed no trial, so no drop could show. If it needs a file that is not "
                "committed, list that under `share:` in the baseline."
            )

    def unpaired_notes(self) -> Iterator[str]:
        """A line for each way in which cases could not be compared."""
        unpaired = self.unpaired
        cases_by_change = {"added": unpaired.added, "removed": unpaired.removed, "edited": unpaired.edited}
        for change, cases in cases_by_change.items():
            if cases:
                how_many = counted(len(cases), "case")
                yield f"Not compared: {how_many} {change} since the baseline: {listed(cases)}."


def baseline_of(run: Run, ledger: Ledger) -> Baseline | None:
    """The run's baseline, or None if it has none."""
    for target in run.targets:
        if target.name == run.baseline:
            return _baseline_that_ran(target, run, ledger)
    if run.saved_baseline is None:
        return None
    return _saved_baseline(run.saved_baseline, run)


def _baseline_that_ran(target: TargetRecord, run: Run, ledger: Ledger) -> Baseline:
    samples = samples_of(target, run.cases, ledger.observations.values())
    models, mean_cost, median_latency = usage_of(samples)
    return Baseline(
        name=target.name,
        fingerprint=target.fingerprint,
        parts=target.parts,
        samples={sample.case.id: sample for sample in samples},
        unpaired=run.unpaired,
        models=models,
        mean_cost=mean_cost,
        median_latency=median_latency,
        record=target,
    )


def _saved_baseline(saved: Snapshot, run: Run) -> Baseline:
    samples = {
        case.id: sample_from_counts(case, saved.cases[case.label])
        for case in run.cases
        if is_same_case(case, saved)
    }
    # A held-back case that this run left out has not been removed from the suite.
    in_suite = {*run.held_back, *(case.label for case in run.cases)}
    unpaired = Unpaired(
        added=[case.label for case in run.cases if case.label not in saved.cases],
        removed=[label for label in saved.cases if label not in in_suite],
        edited=[case.label for case in run.cases if case.label in saved.cases and case.id not in samples],
    )
    return Baseline(
        name=run.baseline or saved.run,
        fingerprint=saved.fingerprint,
        parts=saved.parts,
        samples=samples,
        unpaired=unpaired,
        models=saved.models,
        mean_cost=saved.mean_cost,
        median_latency=saved.median_latency,
    )
