"""The trials that bring undecided gates to their next look under `repeats: auto`. See `gates/rounds.py`."""

from collections.abc import Collection, Sequence

from nofluke.core.gate import CaseSample, Gate, GateStatus
from nofluke.core.ledger import Observation
from nofluke.core.report import GateReport
from nofluke.core.run import Run
from nofluke.core.trial import Slot
from nofluke.gates.blockers import blockers_gate
from nofluke.gates.outcome import decide_gate
from nofluke.gates.rounds import at_latest_look, rounds_for, takes_further_rounds
from nofluke.gates.samples import read_by, samples_of
from nofluke.runner.schedules import rounds


def further_round_slots(
    run: Run, gates: Sequence[Gate], count: int, results: Sequence[Observation], *, held: Collection[str]
) -> list[Slot]:
    """The slots that the cases of undecided gates lack for `count` whole rounds. `held` targets get none."""
    done = {observation.slot for observation in results}
    slots: list[Slot] = []
    for target in run.candidates:
        if not target.live or target.name in held:
            continue
        samples = samples_of(target, run.cases, results)
        cases = _cases_of_open_gates(run, gates, target.name, samples)
        batches = rounds({target.name: dict.fromkeys(cases, count)}, run.seed)
        lacking = [slot for batch in batches for slot in batch if slot not in done]
        # `max_repeats` caps the total, and betting tests may have spent part of it on a few cases.
        drawn_from = [sample for sample in samples if not sample.case.blocker]
        trials_left = run.further_rounds[-1] * len(drawn_from) - sum(len(each.trials) for each in drawn_from)
        if len(lacking) <= trials_left:
            slots += lacking
    return slots


def trials_after_last_round(run: Run) -> int:
    """The run's planned trials with all its further rounds, or 0 if it has none."""
    if not run.further_rounds:
        return 0
    trials = 0
    blocker_cases = {case.id for case in run.cases if case.blocker}
    for target in run.targets:
        last_round = max(rounds_for(run, target.name), default=0)
        for case, planned in target.planned.items():
            trials += planned if case in blocker_cases else max(planned, last_round)
    return trials


def _cases_of_open_gates(
    run: Run, gates: Sequence[Gate], target: str, samples: Sequence[CaseSample]
) -> set[str]:
    """The ids of the cases that need more rounds. There are none once the target is sure to be held."""
    blockers = blockers_gate(target, samples, standing=())
    if blockers and blockers.status is GateStatus.FAIL:
        return set()
    cases: set[str] = set()
    for gate in filter(takes_further_rounds, gates):
        look = at_latest_look(gate, samples, run.further_rounds)
        report = decide_gate(look.gate, target, look.samples, {}, gates)
        if report.status is GateStatus.FAIL:
            return set()
        if report.status is GateStatus.INCONCLUSIVE or _has_slice_that_looks_short(report):
            cases.update(sample.case.id for sample in read_by(gate, samples))
    return cases


def _has_slice_that_looks_short(report: GateReport) -> bool:
    """As under a betting test, an overall pass must not cut short the search for a slice that fails."""
    values = [part.value for part in report.slices if part.value is not None]
    return report.limit is not None and any(value < report.limit for value in values)
