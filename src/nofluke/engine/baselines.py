"""Saved baselines: reading one, bringing it up to today's checks, and writing one."""

import dataclasses

from nofluke.core.errors import SuiteError
from nofluke.core.places import suggest
from nofluke.core.run import Purpose, Run, Stop, TargetRecord
from nofluke.core.run_flags import RunFlags
from nofluke.core.snapshot import Snapshot
from nofluke.core.suite import SavedBaseline
from nofluke.core.workspace import Workspace
from nofluke.engine.execute.stored_outputs import check_again, describe_recheck
from nofluke.engine.history.snapshots import is_same_case, lacks_checks, snapshot_of
from nofluke.engine.prepare.case_checks import placed
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.engine.request import Listener
from nofluke.gates.samples import samples_of
from nofluke.readers.baseline import read_baseline
from nofluke.store.store import Store


def snapshot_in(store: Store, run: Run, target: str | None, how_to_choose: str) -> Snapshot:
    """A finished run's results for one target."""
    record = one_target(run, target, how_to_choose)
    samples = samples_of(record, run.cases, store.ledger(run).observations.values())
    if store.end_of(run).stop is not Stop.FINISHED or any(sample.not_run for sample in samples):
        raise SuiteError(f"run {run.id} is unfinished, so it cannot be a baseline. Finish it with --resume")
    if not all(sample.trials for sample in samples):
        raise SuiteError(
            f"run {run.id} did not draw every case, so it cannot be a baseline. Run with --repeats 10"
        )
    return snapshot_of(run, record, samples)


def one_target(run: Run, name: str | None, how_to_choose: str) -> TargetRecord:
    found = run.judged if name is None else [target for target in run.targets if target.name == name]
    if len(found) != 1:
        problem = f'has no target "{name}"' if name else f"has several targets. Name one with {how_to_choose}"
        raise SuiteError(
            f"run {run.id} {problem}. {suggest(name or '', [target.name for target in run.targets])}"
        )
    return found[0]


async def with_saved_baseline(run: Run, prepared: Prepared, store: Store, workspace: Workspace) -> Run:
    declared = prepared.suite.baseline
    if not isinstance(declared, SavedBaseline):
        return run
    with placed(declared.place):
        if declared.file is None:
            snapshot = snapshot_in(store, store.run(declared.run, run.suite), declared.target, "`target:`")
        elif (workspace.root / declared.file).exists():
            snapshot = read_baseline(workspace.root / declared.file)
        else:
            note = (
                f"The baseline {declared.file} does not exist. `nofluke baseline` saves a finished run there."
            )
            return dataclasses.replace(run, baseline=declared.file, warnings=[*run.warnings, note])
    return await set_beside(run, declared.file or snapshot.run, snapshot, prepared, store, workspace)


async def set_beside(
    run: Run,
    name: str,
    snapshot: Snapshot,
    prepared: Prepared | None,
    store: Store,
    workspace: Workspace | None,
) -> Run:
    """The run with this baseline. Where the checks differ, its outputs are rechecked if they can be."""
    notes = []
    if lacks_checks(run, snapshot):
        if not store.run_ids(snapshot.run):
            why = f"its run, {snapshot.run}, is not in this store"
        elif store.past.is_pruned(snapshot.run):
            why = "its outputs were pruned"
        elif prepared is None or workspace is None:
            why = "no suite file holds those checks. Name one with --suite"
        else:
            snapshot = await _rechecked(snapshot, prepared, store, workspace)
            why = "the suite file no longer holds those checks" if lacks_checks(run, snapshot) else ""
        if why:
            notes.append(f"The checks differ from the baseline's, which cannot be rechecked: {why}.")
    return dataclasses.replace(
        run, baseline=name, saved_baseline=snapshot, not_assessed=[*run.not_assessed, *notes]
    )


async def _rechecked(snapshot: Snapshot, prepared: Prepared, store: Store, workspace: Workspace) -> Snapshot:
    """New counts for the cases that are unchanged. The rest stay, to be reported as edited or removed."""
    source = store.run(snapshot.run)
    again = describe_recheck(source, prepared, RunFlags(), workspace)
    again = dataclasses.replace(
        again, purpose=Purpose.BASELINE_RECHECK, started=source.started
    )  # so that it is never the latest run
    await check_again(again, source, prepared, store, workspace, Listener())
    target = one_target(again, snapshot.target, "")
    fresh = snapshot_of(
        again, target, samples_of(target, again.cases, store.ledger(again).observations.values())
    )
    counts = {
        case.label: dataclasses.replace(fresh.cases[case.label], content=snapshot.cases[case.label].content)
        for case in again.cases
        if case.label in fresh.cases and is_same_case(case, snapshot)
    }
    return dataclasses.replace(snapshot, cases={**snapshot.cases, **counts})
