"""What each gate could show with the trials that are planned, before any is made."""

from collections.abc import Iterator, Sequence

from nofluke.core.gate import USUAL_TAILS, CaseSample, Gate
from nofluke.core.gate_abilities import UNKNOWN_OUTLOOK, CaseHistory, ForecastingGate
from nofluke.core.ledger import Ledger
from nofluke.core.run import Run, TargetRecord
from nofluke.core.units import percent
from nofluke.engine.prepare.planned_repeats import most_samples
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.features.plan.result import GateOutlook
from nofluke.gates.implied import BLOCKERS
from nofluke.gates.outcome import NOTHING_TO_READ
from nofluke.gates.rounds import rounds_for, with_shared_chance
from nofluke.gates.samples import read_by, samples_of
from nofluke.gates.varied_samples import with_varied
from nofluke.stats.intervals import clopper_pearson


def gate_outlooks(
    run: Run, target: TargetRecord, prepared: Prepared, history: CaseHistory
) -> Iterator[GateOutlook]:
    """The outlook of one candidate's blockers, if it has any, and then of each of the suite's gates."""
    samples = samples_of(target, run.cases, observations=())
    if run.variations:
        samples = with_varied(samples, target.name, run.variations, Ledger())
    if guarded := [sample for sample in samples if sample.case.blocking_checks]:
        yield _blockers_outlook(run, target.name, guarded)
    for gate in prepared.gates:
        at_most = most_samples(gate, prepared, target, samples)
        at_last_look = with_shared_chance(gate, rounds_for(run, target.name))
        yield outlook_of(at_last_look, target.name, read_by(gate, at_most), history)


def _blockers_outlook(run: Run, target: str, guarded: Sequence[CaseSample]) -> GateOutlook:
    trials = sum(sample.planned for sample in guarded)
    if run.variations:
        guarded_ids = {sample.case.id for sample in guarded}
        trials += sum(slot.case in guarded_ids for slot in run.variations.slots_of(target))
    unseen_rate = percent(1 - clopper_pearson(1, trials, USUAL_TAILS.passing).low)
    shows = (
        f"one failure holds the release; none in {trials:,} trials still allows a true rate of {unseen_rate}"
    )
    return GateOutlook(BLOCKERS, target, len(guarded), trials, can_pass=True, shows=shows, more="repeats")


def outlook_of(gate: Gate, target: str, samples: Sequence[CaseSample], history: CaseHistory) -> GateOutlook:
    """The outlook of one of the suite's gates, given the samples that it would read."""
    obstacle = _obstacle(gate, samples)
    more = "cases" if gate.basis == "traffic" else "repeats"  # repeats say little about other inputs
    smallest_drop = None
    if obstacle:
        shows, size_matters = f"cannot pass at this size: {obstacle}", bool(samples)
    elif gate.basis == "observed":
        shows, size_matters = "goes by the counted figure alone, so it says nothing of the next run", False
    else:
        outlook = gate.outlook(samples, history) if isinstance(gate, ForecastingGate) else UNKNOWN_OUTLOOK
        shows, smallest_drop = outlook
        size_matters = True
    return GateOutlook(
        name=str(gate.name),
        target=target,
        cases=len(samples),
        trials=sum(sample.planned for sample in samples),
        can_pass=not obstacle,
        shows=shows,
        smallest_drop=smallest_drop,
        more=more if size_matters else None,
    )


def _obstacle(gate: Gate, samples: Sequence[CaseSample]) -> str | None:
    """Why the gate could not pass even if no trial failed, or None if no reason is known."""
    if not samples:
        return NOTHING_TO_READ
    return gate.out_of_reach(samples) if isinstance(gate, ForecastingGate) else None
