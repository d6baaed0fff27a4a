"""Sets up the betting tests by which `repeats: auto` and `--more` decide a target's gates.

A betting test may be looked at after every result and stopped at any time without raising its error rate;
`stats/betting/` has the idea. This module gives each gate one test over all its cases and one for each
slice, and turns trials into the values that the tests bet on. `runner/adaptive.py` chooses what to draw.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nofluke.core.frozen import frozen
from nofluke.core.gate import CaseSample, Gate, GateStatus, Tails
from nofluke.core.gate_abilities import CaseHistory
from nofluke.core.ledger import Observation
from nofluke.core.run_end import OVERALL
from nofluke.gates.measures import Measure
from nofluke.gates.paired_cases import why_not_comparable
from nofluke.gates.samples import read_by, slice_tails, slices_of
from nofluke.stats.betting import BettingTest, DropTest, MeanTest, SavedBaselineTest, Seen, Stakes

_DRAWS_FOR_A_SLICE = 5  # of each case, before a slice that looks well is left undecided
_NO_HISTORY = (0, 0)


class BettingRules(NamedTuple):
    """What a run's betting tests have in common."""

    first_repeats: int  # the most trials of a case on average, before any continuation
    has_patient_bettor: bool
    has_live_baseline: bool  # or else a gate that compares bets against the samples' saved `baseline`
    share_of_tail: float  # of each gate's chance of error


class CaseInTest(NamedTuple):
    """How a betting test knows one of its cases."""

    position: int
    checks: tuple[str, ...]  # those that the gate reads on the case


@frozen
class GateTest:
    """The betting test of one gate, over all its cases or over one slice of them."""

    gate: Gate
    slice: str  # its name, or OVERALL
    measure: Measure
    members: dict[str, CaseInTest]  # by case id
    test: BettingTest

    @property
    def is_paired(self) -> bool:
        """Whether each of its draws runs the baseline too."""
        return isinstance(self.test, DropTest)

    @property
    def must_pass(self) -> bool:
        """Whether the gate stays undecided for as long as this test does."""
        return self.slice == OVERALL or self.gate.every_slice

    @property
    def is_open(self) -> bool:
        """Whether the test still wants draws."""
        if self.test.status is not GateStatus.INCONCLUSIVE:
            return False
        if self.must_pass:
            return True
        # A slice need not pass, but an overall pass must not cut short the search for one that fails.
        return self.test.looks_short or self.test.draws < _DRAWS_FOR_A_SLICE * len(self.members)

    def observe(self, candidate: Observation, baseline: Observation | None, stakes: Stakes) -> None:
        """Settles a bet on one draw: the candidate's trial, and the baseline's if both were run."""
        case = self.members[candidate.slot.case]
        seen = Seen(self.measure.trial_value(candidate, case.checks))
        if self.is_paired:
            baseline_value = self.measure.trial_value(baseline, case.checks) if baseline else None
            seen = Seen(seen.candidate, baseline_value)
        self.test.observe(case.position, seen, stakes)


def betting_tests_of(
    gate: Gate, samples: Sequence[CaseSample], history: CaseHistory, rules: BettingRules
) -> Iterator[GateTest]:
    """The gate's overall test, and then one for each of its slices."""
    read = read_by(gate, samples)
    tails = Tails(*(tail * rules.share_of_tail for tail in gate.tails))
    slices = slices_of(read, gate.by) if gate.by else {}
    is_against_saved = gate.gate_traits.needs_baseline and not rules.has_live_baseline
    if is_against_saved and why_not_comparable(_paired(read), read):
        return  # no number of draws would decide it, and the gate says why
    measure = Measure.of(gate.gate_traits.score_name, _paired(read) if is_against_saved else read)

    for name, group in [(OVERALL, read), *slices.items()]:
        cases = _paired(group) if is_against_saved else group
        if is_against_saved and why_not_comparable(cases, group):
            continue
        group_tails = tails if name == OVERALL else slice_tails(tails, len(slices))
        test = _betting_test(gate, measure, cases, history, group_tails, rules)
        members = {sample.case.id: CaseInTest(index, sample.checks) for index, sample in enumerate(cases)}
        yield GateTest(gate, name, measure, members, test)


def _paired(samples: Sequence[CaseSample]) -> list[CaseSample]:
    return [sample for sample in samples if sample.baseline]


def _betting_test(
    gate: Gate,
    measure: Measure,
    cases: Sequence[CaseSample],
    history: CaseHistory,
    tails: Tails,
    rules: BettingRules,
) -> BettingTest:
    traits = gate.gate_traits
    limit = measure.to_unit(gate.main_value, change=traits.needs_baseline)
    first_draws = rules.first_repeats * len(cases)
    usable_history = {} if traits.score_name else history  # it counts passes, and knows no scores
    past = [usable_history.get(sample.case.label, _NO_HISTORY) for sample in cases]
    if not traits.needs_baseline:
        return MeanTest(limit, past, tails, first_draws if rules.has_patient_bettor else None)
    if rules.has_live_baseline:
        return DropTest(limit, past, tails)
    saved = [baseline for baseline, _candidate in measure.pairs(cases)]
    return SavedBaselineTest(limit, saved, tails, first_draws)
