"""Which gates `repeats: auto` and `--more` can decide by a betting test.

This is apart from `betting_tests.py` because every run asks it, and that module imports NumPy.
"""

from collections.abc import Sequence

from nofluke.core.gate import CaseSample, Gate, GateStatus
from nofluke.core.gate_abilities import can_stop_early
from nofluke.gates.measures import Measure
from nofluke.gates.samples import read_by, unlicensed_checks

# A run of fixed repeats has had one look already, which took all of a gate's chance of error. Continuing it
# takes this much again: 1% on top of 2.5%.
SHARE_OF_TAIL_AFTER_FIXED = 0.4


def stops_early(gate: Gate, samples: Sequence[CaseSample], *, can_compare: bool) -> bool:
    """Whether trials are drawn for this gate until it is decided.

    Any other gate reads the opening rounds, where every case has the same number of trials. `can_compare`
    says whether the baseline is one that a betting test can use: a live or a saved one.
    """
    read = read_by(gate, samples)
    if not read or not can_stop_early(gate) or gate.basis != "suite":
        return False
    if unlicensed_checks(read):  # no number of draws would give evidence
        return False
    measure = Measure.of(gate.gate_traits.score_name, read)
    if measure.range is None:  # a bet needs a bound on what it can lose
        return False
    if gate.gate_traits.needs_baseline:
        return can_compare
    return 0 < measure.to_unit(gate.main_value) < 1


def lacks_only_trials(status: GateStatus, low: float | None) -> bool:
    """Whether more trials could decide a verdict. `low` is the low end of its interval, if it has one.

    An undecided verdict without an interval has some other cause, such as a baseline that crashed.
    """
    return status is GateStatus.INCONCLUSIVE and low is not None
