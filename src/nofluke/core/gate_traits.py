"""What a run must know about a gate, besides its verdicts.

No code outside a gate asks for its kind. Where a run has to treat some gates differently, the gate says so
here, and a plugin's gate that says the same is treated the same.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from nofluke.core.gate_display import GateDisplay
from nofluke.core.trial import Evidence

# What a verdict is a claim about: the next run of these cases, other inputs like them, or this run alone.
EvidenceKind = Literal["suite", "traffic", "observed"]


class LabelReading(NamedTuple):
    """What a gate reads of a `label` check."""

    label: str | None  # None for the average over all labels
    # Whether it counts the times that a label is wrongly given, which takes the cases of the other labels.
    counts_wrongly_given: bool
    counts_misses: bool  # of the label's own cases. Precision does not


@dataclass(frozen=True, slots=True, kw_only=True)
class GateTraits:
    """The facts about a gate, which it returns from its `gate_traits` property.

    Example:
        @property
        def gate_traits(self) -> GateTraits:
            return GateTraits(reads_checks=False, needs=Evidence.COST, limit_text=f"${self.limit}")
    """

    # ---- What it reads

    # A gate that reads checks leaves out blockers, and counts a crash as a failure. Others get every case.
    reads_checks: bool = True
    # What it reads of a trial beside results, such as COST.
    needs: Evidence = Evidence.NOTHING
    # It reads `CaseSample.baseline`, so the suite must have a baseline.
    needs_baseline: bool = False
    # The score that it reads in place of passes and failures.
    score_name: str | None = None
    # It cannot do without a score. Its `score` option is filled in if the suite has only one.
    needs_score: bool = False
    # It reads all that `repeats: auto` drew, as a claim about each case or trial must. Other gates read the
    # opening rounds, where every case has the same number of trials.
    reads_every_draw: bool = False
    # It reads one `label` check, and no other check.
    labels: LabelReading | None = None
    # The variations that it reads from `CaseSample.varied`. Empty means all of the suite's.
    variations: Sequence[str] | None = None

    # ---- How it decides

    # The kind of evidence that it uses where the suite has no `evidence:` for it.
    default_evidence: EvidenceKind = "suite"
    # It reads one judged criterion's rate, corrected by labels for the judge's errors.
    is_corrected: bool = False
    # While it is undecided, `repeats: auto` gives it further rounds of all its cases. See gates/rounds.py.
    takes_further_rounds: bool = False

    # ---- How it is shown

    display: GateDisplay = field(default_factory=GateDisplay)
    # The limit as the gate's default name gives it, such as `90%`. By default, as a plain number.
    limit_text: str = ""


class GateScope(Protocol):
    """Which cases and checks a gate reads. A stored run can say this of a gate whose code is absent."""

    @property
    def name(self) -> str | None: ...
    @property
    def checks(self) -> Sequence[str]: ...
    @property
    def tags(self) -> Sequence[str]: ...
    @property
    def by(self) -> str | None: ...
    @property
    def gate_traits(self) -> GateTraits: ...
