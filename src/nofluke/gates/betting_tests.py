"""Sets up the betting tests by which `repeats: auto` decides a target's gates.

A betting test may be looked at after every result and stopped at any time without raising its error rate;
`stats/betting.py` has the idea. This module gives each gate one test over all its cases and one for each
slice, and turns trials into the values that the tests bet on. `runner/adaptive.py` chooses what to draw.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from nofluke.core.gate import CaseSample, Gate, GateStatus, Tails
from nofluke.core.gate_abilities import CaseHistory
from nofluke.core.ledger import Observation
from nofluke.core.run_end import OVERALL
from nofluke.gates.measures import Measure
from nofluke.gates.samples import read_by, slice_tails, slices_of
from nofluke.stats.betting import BettingTest, DropTest, MeanTest, Seen, Stakes

_DRAWS_FOR_A_SLICE = 5  # of each case, before a slice that looks well is left undecided
_NO_HISTORY = (0, 0)


class CaseInTest(NamedTuple):
    """How a betting test knows one of its cases."""

    position: int
    checks: tuple[str, ...]  # those that the gate reads on the case


@dataclass(frozen=True, slots=True)
class GateTest:
    """The betting test of one gate, over all its cases or over one slice of them."""

    gate: Gate
    slice: str  # its name, or OVERALL
    measure: Measure
    members: dict[str, CaseInTest]  # by case id
    test: BettingTest

    @property
    def is_open(self) -> bool:
        """Whether the test still wants draws."""
        if self.test.status is not GateStatus.INCONCLUSIVE:
            return False
        if self.slice == OVERALL or self.gate.every_slice:
            return True
        # A slice need not pass, but an overall pass must not cut short the search for one that fails.
        return self.test.looks_short or self.test.draws < _DRAWS_FOR_A_SLICE * len(self.members)

    def observe(self, candidate: Observation, baseline: Observation | None, stakes: Stakes) -> None:
        """Settles a bet on one draw: the candidate's trial, and the baseline's if both were run."""
        case = self.members[candidate.slot.case]
        seen = Seen(self.measure.trial_value(candidate, case.checks))
        if self.gate.gate_traits.needs_baseline:
            baseline_value = self.measure.trial_value(baseline, case.checks) if baseline else None
            seen = Seen(seen.candidate, baseline_value)
        self.test.observe(case.position, seen, stakes)


def betting_tests_of(gate: Gate, samples: Sequence[CaseSample], history: CaseHistory) -> Iterator[GateTest]:
    """The gate's overall test, and then one for each of its slices."""
    read = read_by(gate, samples)
    traits = gate.gate_traits
    measure = Measure.of(traits.score_name, read)
    limit = measure.to_unit(gate.main_value, change=traits.needs_baseline)

    def test_of(name: str, group: Sequence[CaseSample], tails: Tails) -> GateTest:
        usable_history = {} if traits.score_name else history  # it counts passes, and knows no scores
        past = [usable_history.get(sample.case.label, _NO_HISTORY) for sample in group]
        test = DropTest(limit, past, tails) if traits.needs_baseline else MeanTest(limit, past, tails)
        members = {sample.case.id: CaseInTest(index, sample.checks) for index, sample in enumerate(group)}
        return GateTest(gate, name, measure, members, test)

    yield test_of(OVERALL, read, gate.tails)
    slices = slices_of(read, gate.by) if gate.by else {}
    for name, group in slices.items():
        yield test_of(name, group, slice_tails(gate.tails, len(slices)))
