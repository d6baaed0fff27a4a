"""Finds the run to mutate, and describes it under today's checks and gates without storing it again."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from nofluke.core.errors import RunStopped, SuiteError
from nofluke.core.ledger import Ledger, Observation
from nofluke.core.run import CaseRecord, PastResults, Run
from nofluke.core.run_end import RunEnd, Stop
from nofluke.core.trial import Trial
from nofluke.core.workspace import Workspace
from nofluke.engine.baselines import with_saved_baseline
from nofluke.engine.execute.stored_outputs import cases_with_same_input, describe_recheck, flags_to_recheck
from nofluke.engine.prepare.open_suite import OpenSuite
from nofluke.engine.prepare.prepared_suite import Prepared, prepare
from nofluke.engine.prepare.system_prompts import withdraw_changed_prompts
from nofluke.engine.request import RunRequest
from nofluke.gates.samples import checks_read
from nofluke.store import codec
from nofluke.store.store import Store

_READ_AT_ONCE = 16  # trials, whose outputs can be large


@dataclass(frozen=True, slots=True)
class Subject:
    """A stored run, and the suite as it is today."""

    source: Run  # as it is stored
    end: RunEnd
    stored: Ledger
    run: Run  # today's cases, checks and gates, with the source's targets and schedule
    usable: list[Observation]  # the source's own trials of the cases that would be asked the same today
    deciding_checks: dict[str, set[str]]  # by case, the checks whose failure can stop a SHIP
    prepared: Prepared
    workspace: Workspace
    store: Store

    def trials(self, numbers: Sequence[int]) -> Iterator[tuple[int, Trial]]:
        """These stored trials in full, each after its number. Only a few are in memory at once."""
        for start in range(0, len(numbers), _READ_AT_ONCE):
            batch = numbers[start : start + _READ_AT_ONCE]
            read = self.store.checked_trials(self.source.id, batch, self.workspace.secrets)
            for number in batch:
                yield number, read[number].trial

    def trial(self, number: int) -> Trial:
        return self.store.checked_trial(self.source, number, self.workspace.secrets).trial

    def quotable(self, number: int) -> Trial:
        """A stored trial with its secrets and personal data hidden. Whatever is shown must be made from this.

        Hiding them afterwards is too late, since a secret that is cut or has a wrong digit is not found.
        """
        stored = self.store.checked_trial(self.source, number).trial
        return codec.trial_of(codec.trial_row(stored, self.workspace.secrets))


def run_to_mutate(name: str | None, suite: str, store: Store) -> Run:
    """The named run, or the suite's latest. Raises SuiteError unless it is finished and has its outputs."""
    run = store.run(name, suite, rechecks=False)
    while run.recheck_of:  # a recheck has only copies of its source's trials
        run = store.run(run.recheck_of)
    if store.past.is_pruned(run.id):
        raise SuiteError(f"the outputs of run {run.id} were pruned. Use `nofluke run`")
    if store.is_going(run.id):
        raise SuiteError(f"run {run.id} is still going in another process. Let it finish")
    if store.end_of(run).stop is not Stop.FINISHED:
        raise SuiteError(
            f"run {run.id} is unfinished, so no version of it would ship. Use `nofluke run --resume`"
        )
    return run


def subject_of(source: Run, request: RunRequest, suite: OpenSuite, store: Store) -> Subject:
    """Loads the suite as it was loaded for the source, but for its live targets."""
    flags = flags_to_recheck(source, request)
    workspace = suite.workspace
    prepared = prepare(suite.load(flags), workspace, flags, calling=False)
    # Varied trials are neither spoiled nor counted, so a gate on them has nothing to say of a mutant.
    gates = [gate for gate in prepared.gates if gate.gate_traits.variations is None]
    prepared = dataclasses.replace(prepared, gates=gates)
    withdraw_changed_prompts(source, workspace)
    run = _with_schedule_of(source, describe_recheck(source, prepared, flags, workspace), prepared)

    stored = store.ledger(source)
    same_input = {target.name: cases_with_same_input(target, source, run) for target in source.targets}
    usable = [
        each for slot, each in stored.observations.items() if slot.case in same_input.get(slot.target, ())
    ]
    if not usable:
        raise SuiteError(f"run {source.id} answered none of today's cases. Use `nofluke run`")
    usable.sort(key=lambda observation: observation.slot)  # numbers depend on timing, and slots do not
    deciding = {case.id: _deciding_checks(case, run, prepared) for case in run.cases}
    return Subject(source, store.end_of(source), stored, run, usable, deciding, prepared, workspace, store)


def _deciding_checks(case: CaseRecord, run: Run, prepared: Prepared) -> set[str]:
    """The case's blockers, the checks that a gate reads, and the parts of weighted scores among those."""
    checks = prepared.cases[case.id].checks
    if run.drift == "gate":
        return set(checks)
    names = {check.name for check in case.blocking_checks}
    for gate in prepared.gates:
        names.update(checks_read(gate, case) or ())
    return names.union(*(check.parts for name, check in checks.items() if name in names))


def _with_schedule_of(source: Run, recheck: Run, prepared: Prepared) -> Run:
    """The recheck with all that steered the source's draws, so that they can be made again."""
    # Earlier runs' counts are those of the source's checks.
    gates_drift = source.drift == prepared.suite.drift == "gate" and source.conditions == recheck.conditions
    past = PastResults(steering=source.past.steering, history=source.past.history if gates_drift else {})
    drift = "gate" if gates_drift else "off"
    return dataclasses.replace(recheck, auto=source.auto, past=past, drift=drift, variations=None)


async def with_todays_baseline(subject: Subject, *, may_recheck: bool) -> Subject:
    """The subject with the suite's saved baseline. With `may_recheck`, that meets today's checks too."""
    arguments = (subject.run, subject.prepared, subject.store, subject.workspace)
    try:
        run = await with_saved_baseline(*arguments, rechecks=may_recheck)
    except RunStopped:  # a baseline's recheck is stored, which a read-only store does not allow
        run = await with_saved_baseline(*arguments, rechecks=False)
    return dataclasses.replace(subject, run=run)
