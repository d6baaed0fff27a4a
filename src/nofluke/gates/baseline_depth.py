"""Whether a saved baseline has enough trials to decide a margin, and how many more rounds it needs.

A saved baseline's rate is itself an estimate, and no number of the candidate's trials can sharpen it. A gate
must allow that the true rate is as high as the top of the baseline's interval. The distance from the counted
rate to that top is the *uncertainty*. It uses up part of the margin, so the *ratio* of the two says how hard
it is for an unchanged candidate to pass.

A baseline that never failed has no uncertainty upwards, however few its trials. But with fixed repeats, the
interval of a change has a least width that the side with fewer trials sets. So that is allowed for too.
"""

import statistics
from collections.abc import Iterator, Sequence

from nofluke.core.frozen import frozen
from nofluke.core.gate import CaseSample, Gate
from nofluke.core.gate_abilities import can_stop_early
from nofluke.core.judge import BOTH_WAYS_FORWARD
from nofluke.core.moments import Moments
from nofluke.core.run_end import OVERALL
from nofluke.gates.measures import Measure
from nofluke.gates.paired_cases import why_not_comparable
from nofluke.gates.samples import read_by, slices_of, unlicensed_checks
from nofluke.gates.slice_names import SliceNames
from nofluke.stats.intervals import RateSummary, half_width
from nofluke.stats.scores import unit_summary
from nofluke.stats.sizes import smallest

# Limits on the ratio.
DEEP_ENOUGH = 0.3  # at or under this, an unchanged candidate nearly always passes, and on few calls
THIN = 0.7  # over this, it is often left undecided
TOO_THIN = 1.0  # over this, it passes only by doing better than the baseline did

# Fewer rounds say too little about which cases are flaky for the uncertainty to be trusted.
FEWEST_ROUNDS = 3


@frozen
class Depth:
    """How well a baseline's trials measure its mean, beside one margin. All figures are on the unit scale.

    ```python
    depth = Depth.of_counts(passes=[5, 5, 4], trials=[5, 5, 5], margin=0.05)
    depth.ratio, depth.rounds_to_add
    ```
    """

    margin: float
    tail: float
    best: RateSummary  # with missing evidence counted as the best value
    worst_mean: float  # with it counted as the worst

    @classmethod
    def of(cls, cases: Sequence[Moments], margin: float, tail: float) -> "Depth":
        """The depth from the baseline's values in each case. The margin must be above zero."""
        best = unit_summary([case.filled(1) for case in cases])
        return cls(margin, tail, best, statistics.fmean(case.filled(0).mean for case in cases))

    @classmethod
    def of_counts(
        cls, passes: Sequence[int], trials: Sequence[int], margin: float, tail: float = 0.025
    ) -> "Depth":
        """The depth of a pass rate with no missing evidence."""
        summary = RateSummary.of(passes, trials)
        return cls(margin, tail, summary, summary.rate)

    @property
    def rounds(self) -> int:
        """The fewest trials of any case."""
        return self.best.repeats

    @property
    def missing_share(self) -> float:
        """The part of the uncertainty that comes from trials without evidence."""
        return self.best.rate - self.worst_mean

    @property
    def uncertainty(self) -> float:
        return self.best.suite(self.tail).high - self.worst_mean

    @property
    def ratio(self) -> float:
        return self.uncertainty / self.margin

    @property
    def is_thin(self) -> bool:
        return self.ratio > THIN

    @property
    def least_half_width(self) -> float:
        """The least drop that a candidate with fixed repeats could rule out, if it did just as well."""
        return self._least_half_width(self.rounds)

    def _least_half_width(self, rounds: int) -> float:
        return half_width(0, self.best.cases * rounds, self.tail)

    def _has_enough_rounds(self, rounds: int) -> bool:
        return rounds >= FEWEST_ROUNDS and self._least_half_width(rounds) <= THIN * self.margin

    @property
    def is_deep_enough(self) -> bool:
        return self._has_enough_rounds(self.rounds) and self.ratio <= DEEP_ENOUGH

    @property
    def rounds_to_go(self) -> int | None:
        """About how many more rounds would make it deep enough, or None if no practical number would.

        It supposes that the variances stay as seen, and that the new trials all give evidence.
        """
        if self.is_deep_enough:
            return 0

        def is_enough(rounds: int) -> bool:
            deeper = self.best.resized(self.best.cases, rounds)
            missing_share = self.missing_share * self.rounds / rounds
            uncertainty = deeper.suite(self.tail).high - deeper.rate + missing_share
            return self._has_enough_rounds(rounds) and uncertainty <= DEEP_ENOUGH * self.margin

        enough = smallest(is_enough, start=self.rounds + 1)
        return None if enough is None else enough - self.rounds

    @property
    def rounds_to_add(self) -> int:
        """How many rounds to run before asking again: 0 once it is deep enough.

        A forecast from few rounds is rough. So a step goes half of the way, and at most doubles the rounds.
        """
        if self.rounds < FEWEST_ROUNDS:
            return FEWEST_ROUNDS - self.rounds
        to_go = self.rounds_to_go
        if to_go is None:
            return self.rounds
        if to_go == 0:
            return 0
        return max(1, min(to_go // 2, self.rounds))


@frozen
class GateDepth:
    """A baseline's depth for one gate, over all its cases or over a slice that has to pass by itself."""

    gate: Gate
    slice: str  # its name as reports show it, or OVERALL
    measure: Measure
    depth: Depth


def has_margin(gate: Gate) -> bool:
    """Whether the gate's limit is the largest drop from the baseline that it allows."""
    return gate.gate_traits.needs_baseline and can_stop_early(gate)


def why_no_depth(gate: Gate, samples: Sequence[CaseSample]) -> str | None:
    """Why no depth can be worked out for a gate with a margin, or None if one can."""
    read = read_by(gate, samples)
    if not read:
        return "it reads none of these cases"
    if unlicensed_checks(read):
        return f"it reads a judge that has no licence to gate yet ({BOTH_WAYS_FORWARD})"
    if gate.basis == "observed":
        return "it reads the counted figure alone"
    if gate.basis == "traffic":
        return "its interval narrows with more cases, and hardly with more rounds"
    if Measure.of(gate.gate_traits.score_name, read).range is None:
        return "its score has no `range:`"
    if gate.main_value == 0:
        return "a margin of 0 passes only a candidate that is better, however deep the baseline"
    return None


def gate_depth(gate: Gate, samples: Sequence[CaseSample]) -> GateDepth | None:
    """The depth where this gate's baseline is thinnest, or None if depth has no bearing on the gate.

    `samples` are a candidate's, each with its `baseline` where it has one. They need no trials of their own.
    """
    if not has_margin(gate) or why_no_depth(gate, samples):
        return None
    depths = _depths(gate, read_by(gate, samples), SliceNames([sample.case for sample in samples]))
    return max(depths, key=lambda found: (not found.depth.is_deep_enough, found.depth.ratio), default=None)


def _depths(gate: Gate, read: Sequence[CaseSample], slice_names: SliceNames) -> Iterator[GateDepth]:
    measure = Measure.of(gate.gate_traits.score_name, read)
    margin = measure.to_unit(gate.main_value, change=True)
    groups = [(OVERALL, read)]
    if gate.by and gate.every_slice:
        slices = slices_of(read, gate.by)
        groups += [(slice_names.shown(gate.by, name), group) for name, group in slices.items()]
    for name, group in groups:
        paired = [sample for sample in group if sample.baseline and sample.baseline.trials]
        if why_not_comparable(paired, group):  # more trials would not help, and the gate itself says why
            continue
        cases = [measure.moments(sample.baseline) for sample in paired if sample.baseline]
        yield GateDepth(gate, name, measure, Depth.of(cases, margin, gate.tails.passing))
