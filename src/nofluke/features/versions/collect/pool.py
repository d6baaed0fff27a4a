"""The trials that have been pooled so far, how deep they are, and which cases lack more."""

import functools
from collections.abc import Sequence

from nofluke.core.gate import CaseSample, Gate
from nofluke.core.run import Run
from nofluke.core.snapshot import Snapshot
from nofluke.engine.history.pooling import pooled
from nofluke.engine.history.thin_baseline import samples_with_baseline
from nofluke.gates.baseline_depth import (
    DEEP_ENOUGH,
    FEWEST_ROUNDS,
    GateDepth,
    gate_depth,
    has_margin,
    why_no_depth,
)
from nofluke.gates.samples import read_by

_FEWEST_MISSING_TO_GIVE_UP = 10  # fewer may be a passing fault, which later rounds will outweigh


class Pool:
    """The sum of some snapshots of `run`'s only target. They come newest first.

    `usual_repeats` is what a case gets where no depth can be aimed at.
    """

    def __init__(
        self, sources: Sequence[Snapshot], run: Run, gates: Sequence[Gate], usual_repeats: int
    ) -> None:
        self.run = run
        self.gates = [gate for gate in gates if has_margin(gate)]
        self.usual_repeats = max(usual_repeats, FEWEST_ROUNDS)
        # A provider can move a model's name to another model, which no fingerprint shows.
        latest_models = next((set(source.models) for source in sources if source.models), set())
        self.sources: list[Snapshot] = []
        self.of_other_models: list[Snapshot] = []
        for source in sources:
            is_other_model = bool(source.models) and latest_models.isdisjoint(source.models)
            (self.of_other_models if is_other_model else self.sources).append(source)
        self.snapshot = pooled(self.sources, run, run.targets[0])

    def with_newer(self, newer: Snapshot) -> "Pool":
        """This pool with the trials of a new run."""
        sources = [*self.sources, *self.of_other_models]
        return Pool([newer, *sources] if newer.cases else sources, self.run, self.gates, self.usual_repeats)

    def for_run(self, run: Run) -> "Pool":
        """This pool, once its run has been given a plan."""
        return Pool([*self.sources, *self.of_other_models], run, self.gates, self.usual_repeats)

    @functools.cached_property
    def samples(self) -> list[CaseSample]:
        return samples_with_baseline(self.run, self.snapshot)

    @functools.cached_property
    def trials(self) -> dict[str, int]:
        """The number of trials of each case, by id."""
        return {
            sample.case.id: len(sample.baseline.trials) if sample.baseline else 0 for sample in self.samples
        }

    @functools.cached_property
    def depths(self) -> list[GateDepth]:
        return [found for gate in self.gates if (found := gate_depth(gate, self.samples))]

    def next_step(self, given_up: Sequence[Gate] = ()) -> dict[str, int]:
        """The trials to run before looking again, by case id. It is empty once the pool is deep enough.

        A step raises the fewest trials of the cases that a gate reads. So a new case catches up by itself.
        """
        if any(count < FEWEST_ROUNDS for count in self.trials.values()):
            return self._lacking([])  # the depth cannot be trusted yet
        depths = [found for found in self.depths if found.gate not in given_up]
        return self._lacking(
            [(found.gate, found.depth.rounds + found.depth.rounds_to_add) for found in depths]
        )

    def calls_to_go(self) -> int | None:
        """About how many more trials it takes in all, or None if there is too little to tell by."""
        if any(count < FEWEST_ROUNDS for count in self.trials.values()):
            return None
        aims = []
        for found in self.depths:
            if found.depth.rounds_to_go is None:
                return None
            aims.append((found.gate, found.depth.rounds + found.depth.rounds_to_go))
        return sum(self._lacking(aims).values())

    def _lacking(self, aims: Sequence[tuple[Gate, int]]) -> dict[str, int]:
        """The trials that each case lacks, if those that a gate reads are to have the number beside it."""
        wanted = dict.fromkeys(self.trials, FEWEST_ROUNDS if self.gates else self.usual_repeats)
        without_depth = [
            (gate, self.usual_repeats) for gate in self.gates if why_no_depth(gate, self.samples)
        ]
        for gate, rounds in [*aims, *without_depth]:
            for sample in read_by(gate, self.samples):
                wanted[sample.case.id] = max(wanted[sample.case.id], rounds)
        return {case: wanted[case] - count for case, count in self.trials.items() if count < wanted[case]}

    def gates_short_of_evidence(self) -> list[Gate]:
        """The gates for which so many trials give no evidence that more of the same would not be enough."""
        gates = []
        for found in self.depths:
            depth = found.depth
            missing = sum(old.missing for old, _ in found.measure.pairs(read_by(found.gate, self.samples)))
            if missing >= _FEWEST_MISSING_TO_GIVE_UP and depth.missing_share >= DEEP_ENOUGH * depth.margin:
                gates.append(found.gate)
        return gates
