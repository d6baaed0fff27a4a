"""Run a suite, or finish a run."""

import dataclasses

from nofluke.core.errors import SuiteError
from nofluke.core.report import Report
from nofluke.core.run import Run
from nofluke.core.units import listed
from nofluke.engine.baselines import with_saved_baseline
from nofluke.engine.execute.lifecycle import begin, execute, under_way, work_of
from nofluke.engine.execute.schedule import schedule_of
from nofluke.engine.history.blocker_failures import lapsed_failures
from nofluke.engine.history.earlier_runs import remember
from nofluke.engine.history.file_changes import with_file_changes
from nofluke.engine.prepare.open_suite import OpenSuite, open_suite
from nofluke.engine.prepare.planned_repeats import with_opening_for_saved_baseline
from nofluke.engine.prepare.prepared_suite import prepare
from nofluke.engine.prepare.run_record import describe_run
from nofluke.engine.replay import replayed, start_recording
from nofluke.engine.request import Listener, RunRequest
from nofluke.store.store import Store, store_if_any


async def run_suite(request: RunRequest, listener: Listener) -> Report:
    flags, cluster = request.flags_to_store(), request.cluster
    async with open_suite(request.suite, request.store, listener, share_loop=request.share_loop) as found:
        workspace = found.workspace
        unfinished = _unfinished(found) if request.resume else None
        flags = unfinished.flags.overridden_by(flags) if unfinished else flags
        prepared = prepare(found.load(flags), workspace, flags)
        run = describe_run(prepared, flags, workspace)
        if flags.record and flags.replay:
            raise SuiteError("choose one of --record and --replay")
        if flags.record:
            start_recording(prepared, workspace, resumed=bool(unfinished))
        run = replayed(run, prepared, workspace) if flags.replay else run
        if cluster is not None:
            from nofluke.runner.cluster.dispatch import on_cluster

            prepared.executors.update(
                await on_cluster(cluster, prepared.executors, prepared.suite, workspace)
            )
        with Store(found.store, "create") as opened_store, opened_store.working_on(unfinished or run):
            verdicts = prepared.judges.labels.verdicts()
            opened_store.failures.add_labelled({item: v.by for item, v in verdicts.items() if not v.passed})
            if unfinished:
                files_read = opened_store.end_of(unfinished).files_read
                changed_files = [
                    file
                    for name, own in prepared.files.items()
                    for file in own.changed_since(files_read.get(name))
                ]
                _refuse_changes(unfinished, run, changed_files)
                run = unfinished
                if (latest := opened_store.run_ids(suite=run.suite, rechecks=False)[0]) != run.id:
                    listener.announce(f"Warning: resuming run {run.id}, though run {latest} is newer.")
                opened_store.end_run(run, under_way(run, opened_store, files_read), resumable=True)
            else:
                run = await with_saved_baseline(run, prepared, opened_store, workspace)
                run = with_opening_for_saved_baseline(run, prepared.gates)
                run = with_file_changes(run, prepared, opened_store)
                warnings = [*run.warnings, *lapsed_failures(run, opened_store)]
                run = dataclasses.replace(
                    run, warnings=warnings, past=remember(run, opened_store.past, prepared.files)
                )
                begin(run, opened_store, workspace)
            for warning in run.warnings:
                if warning not in workspace.warnings:  # how a file was read is said once, in the report
                    listener.announce(f"Warning: {warning}")
            work = work_of(run, prepared, prepared.targets)
            schedule, bets = schedule_of(run, prepared, list(opened_store.ledger(run).observations))
            return await execute(run, work, prepared.gates, schedule, opened_store, workspace, listener, bets)


def _unfinished(found: OpenSuite) -> Run:
    with store_if_any(found.store) as store:
        if store and (run := store.latest_unfinished(found.name)):
            return run
    raise SuiteError(f"there is no unfinished run of {found.name} to resume. Leave out --resume to start one")


def _refuse_changes(unfinished: Run, today: Run, changed_files: list[str]) -> None:
    changed = [part for part, value in unfinished.fingerprints.items() if today.fingerprints[part] != value]
    changed += ["seed"] if today.flags.seed not in (None, unfinished.seed) else []
    changed += [f"file {listed(sorted(set(changed_files)))}"] if changed_files else []
    if changed:
        raise SuiteError(
            f"the suite has changed since run {unfinished.id} began (its {' and '.join(changed)}), "
            "so its trials cannot be mixed with new ones. Undo the change, "
            "or leave out --resume to start again"
        )
