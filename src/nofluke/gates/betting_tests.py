"""The gates of one target as betting tests, for `repeats: auto`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from nofluke.core.gate import CaseSample, Gate, GateStatus, Tails
from nofluke.core.run import OVERALL, Observation
from nofluke.gates.measures import Measure
from nofluke.gates.samples import read_by, slices_of
from nofluke.stats.betting import BettingTest, DropTest, MeanTest, Seen

DRAWS_FOR_A_SLICE = 5  # a case, before a slice that looks well is left undecided


@dataclass(frozen=True, slots=True)
class Wager:
    """One test: a gate overall, or on one of its slices."""

    gate: Gate
    slice: str
    measure: Measure
    members: dict[str, tuple[int, tuple[str, ...]]]  # each case's place in the test, and the checks read
    test: BettingTest

    @property
    def is_open(self) -> bool:
        """Whether it still wants draws. An overall pass must not cut short the search for a failing slice."""
        if self.test.status is not GateStatus.INCONCLUSIVE:
            return False
        if self.slice == OVERALL or self.gate.every_slice:
            return True
        return self.test.looks_short or self.test.draws < DRAWS_FOR_A_SLICE * len(self.members)

    def seen(self, candidate: Observation, baseline: Observation | None) -> tuple[int, Seen]:
        place, checks = self.members[candidate.slot.case]
        value = self.measure.value(candidate, checks)
        if not self.gate.needs_baseline:
            return place, Seen(value)
        return place, Seen(value, self.measure.value(baseline, checks) if baseline else None)


def wagers_of(
    gate: Gate, samples: Sequence[CaseSample], history: Mapping[str, Sequence[int]]
) -> Iterator[Wager]:
    read = read_by(gate, samples)
    measure, slices = Measure.of(gate.score_name, read), slices_of(read, gate.by) if gate.by else {}
    limit = measure.unit(gate.main_value, change=gate.needs_baseline)
    for name, group in {OVERALL: read, **slices}.items():
        tails = gate.tails if name == OVERALL else Tails(gate.tails.passing, gate.tails.failing / len(slices))
        past = [(0, 0) if gate.score_name else history.get(sample.case.label, (0, 0)) for sample in group]
        test = DropTest(limit, past, tails) if gate.needs_baseline else MeanTest(limit, past, tails)
        members = {sample.case.id: (place, sample.checks) for place, sample in enumerate(group)}
        yield Wager(gate, name, measure, members, test)
