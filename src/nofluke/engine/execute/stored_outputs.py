"""Makes a new run from a stored run's outputs and today's checks."""

import dataclasses

from nofluke.core.errors import SuiteError
from nofluke.core.report import Report
from nofluke.core.run import CaseRecord, Purpose, Run, Settled, TargetRecord
from nofluke.core.run_flags import RunFlags
from nofluke.core.units import counted, listed
from nofluke.core.values import fingerprint
from nofluke.core.workspace import Workspace
from nofluke.engine.execute.lifecycle import begin, execute, work_of
from nofluke.engine.history.snapshots import fields_read
from nofluke.engine.prepare.absent_targets import with_absent_targets
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.engine.prepare.run_record import new_run
from nofluke.engine.request import Listener
from nofluke.runner.schedules import FixedSchedule
from nofluke.store.store import Store


def describe_recheck(source: Run, prepared: Prepared, flags: RunFlags, workspace: Workspace) -> Run:
    targets = [_planned_for_today(target, source, prepared.records) for target in source.targets]
    run = new_run(prepared, targets, flags, workspace)
    names = [target.name for target in targets]
    baseline = next((name for name in (prepared.suite.baseline, source.baseline) if name in names), None)
    run = dataclasses.replace(
        run,
        seed=source.seed,
        origin=source.origin,
        world=source.world,
        packages=source.packages,
        replay=source.replay,
        purpose=Purpose.RECHECK,
        recheck_of=source.id,
        judges=prepared.judges.for_recheck_of(source.id),
        baseline=baseline if len(names) > 1 else None,
        unpaired=source.unpaired,
        not_assessed=[*_left_out(source, run), *run.not_assessed],
    )
    return with_absent_targets(run, prepared.suite, chosen=bool(source.flags.targets))


async def check_again(
    run: Run, source: Run, prepared: Prepared, store: Store, workspace: Workspace, listener: Listener
) -> Report:
    usable = {target.name: cases_with_same_input(target, source, run) for target in source.targets}
    kept = [
        found for slot, found in store.ledger(source).observations.items() if slot.case in usable[slot.target]
    ]
    if not kept:
        raise SuiteError(f"run {source.id} answered none of today's cases. Use `nofluke run`")
    begin(run, store, workspace, [found.number for found in kept])
    bets = _CarriedOver(source, run, store)
    schedule = FixedSchedule(iter([[found.slot for found in kept]]), len(kept))
    work = work_of(run, prepared, {})
    return await execute(run, work, prepared.gates, schedule, store, workspace, listener, bets)


class _CarriedOver:
    """What `repeats: auto` found still holds for a gate that is unchanged, on unchanged cases and checks."""

    is_over = True

    def __init__(self, source: Run, today: Run, store: Store) -> None:
        self._runs, self._store, settled = (source, today), store, store.end_of(source).settled
        unchanged = (source.conditions, source.baseline) == (today.conditions, today.baseline)
        same = {gate["name"] for gate in today.gates if unchanged and gate in source.gates}
        self._settled = {
            target: {name: found for name, found in gates.items() if name in same}
            for target, gates in settled.items()
        }

    def settled(self) -> Settled:
        if not self._runs[0].judges or not any(self._settled.values()):
            return self._settled
        then, now = (self._store.ledger(run).observations for run in self._runs)
        relabelled = any(found.said and found.outcomes != then[slot].outcomes for slot, found in now.items())
        return {} if relabelled else self._settled


def cases_with_same_input(target: TargetRecord, source: Run, today: Run) -> set[str]:
    """The cases for which the target would be sent today what it was sent then."""
    names = ["input", *fields_read(target, source.cases)]

    def question(case: CaseRecord) -> str:
        return fingerprint([case.values.get(name) for name in names])

    then = {case.id: question(case) for case in source.cases if case.id in target.planned}
    return {case.id for case in today.cases if then.get(case.id) == question(case)}


def _planned_for_today(target: TargetRecord, source: Run, today: list[CaseRecord]) -> TargetRecord:
    never_paired = {case.id for case in source.cases} - target.planned.keys()
    usual = min(target.planned.values(), default=1)
    planned = {case.id: target.planned.get(case.id, usual) for case in today if case.id not in never_paired}
    return dataclasses.replace(target, planned=planned)


def _left_out(source: Run, today: Run) -> list[str]:
    notes = [f"Today's code: these are the outputs of run {source.id}."]
    if source.auto and (source.conditions, source.gates) != (today.conditions, today.gates):
        notes.append(
            "Changed gates and checks read only its opening rounds: auto drew the rest for the old ones."
        )
    usable = set.intersection(*(cases_with_same_input(target, source, today) for target in source.judged))
    if unanswered := [case.label for case in today.cases if case.id not in usable]:
        notes.append(
            f"{counted(len(unanswered), 'case')} added or edited since that run: {listed(unanswered)}."
        )
    ids = {case.id for case in today.cases}
    if removed := [case.label for case in source.cases if case.id not in ids]:
        notes.append(f"{counted(len(removed), 'case')} removed since that run: {listed(removed)}.")
    return notes
