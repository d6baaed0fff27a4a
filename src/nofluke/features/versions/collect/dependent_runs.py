"""Tells which of a version's runs do not hold independent trials, also where no one run can show it.

A cache that outlives a run makes the next run a copy. That run looks like a quick, deterministic target, and
only the earlier run has the slow first answers that give the cache away.
"""

import dataclasses
from collections.abc import Sequence

from nofluke.core.gate import CaseSample
from nofluke.core.ledger import Observation
from nofluke.core.run import Run, TargetRecord
from nofluke.core.run_end import RunEnd
from nofluke.core.trial import Status
from nofluke.engine.report.dependence import Dependence, cache_by_latency, dependence_of


class DependenceCheck:
    """Is shown the runs of one version of a target, oldest first."""

    def __init__(self) -> None:
        self._first_answers: dict[tuple[str, int], Observation] = {}  # by case id and output hash

    def check(
        self, run: Run, target: TargetRecord, samples: Sequence[CaseSample], end: RunEnd
    ) -> Dependence | None:
        """Why this run's trials look dependent, on each other or on those of the runs before it."""
        dependence = dependence_of(run, target, samples, end.continuations)
        if dependence is None and self._first_answers:
            dependence = cache_by_latency(list(map(self._after_first_answer, samples)), run.concurrency)
        for sample in samples:
            for trial in sorted(sample.trials, key=lambda trial: trial.slot.repeat):
                if trial.status is Status.ANSWERED:
                    self._first_answers.setdefault((sample.case.id, trial.output_hash), trial)
        return dependence

    def _after_first_answer(self, sample: CaseSample) -> CaseSample:
        """The sample, led by the trial of an earlier run that first gave its output."""
        if not sample.trials:
            return sample
        first = self._first_answers.get((sample.case.id, sample.trials[0].output_hash))
        if first is None:
            return sample
        before_every_repeat = first._replace(slot=first.slot._replace(repeat=-1))
        return dataclasses.replace(sample, trials=[before_every_repeat, *sample.trials])
