"""What running, resuming and rechecking share: store the run, work through it, and record how it ended."""

import asyncio
import threading
from collections.abc import Collection, Iterator, Mapping, Sequence

from nofluke.core.gate import Gate
from nofluke.core.report import Decision, Report
from nofluke.core.run import UNDER_WAY, Bets, Ledger, Purpose, Run, RunEnd, Schedule, Stop
from nofluke.core.snapshot import FileDigests, Summary
from nofluke.core.target import Target, class_of_kind
from nofluke.core.trial import Evidence, Status
from nofluke.core.workspace import Workspace
from nofluke.engine.execute.files_record import FilesRecord
from nofluke.engine.history.blocker_failures import earlier_failures
from nofluke.engine.history.grant_suspension import suspend_after
from nofluke.engine.history.snapshots import snapshot_of
from nofluke.engine.prepare.judge_licences import doubted_outputs
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.engine.report.build import stored_report
from nofluke.engine.report.gate_outcomes import with_stored_gates
from nofluke.engine.report.idle_marks import find_idle_marks
from nofluke.engine.request import Listener
from nofluke.gates.samples import samples_of
from nofluke.runner.judge_results import Judging
from nofluke.runner.runner import Runner, Work
from nofluke.stats.quantiles import load_scipy
from nofluke.store.store import Store


def _is_own(run: Run) -> bool:
    """Whether it is a run that --resume could pick up: not a recheck, nor a part of `nofluke noise`."""
    return run.purpose is Purpose.DECISION


def work_of(run: Run, prepared: Prepared, targets: Mapping[str, Target]) -> Work:
    repeats = next((target.planned for target in run.targets if target.name == run.baseline), {})
    labels = prepared.judges.labels
    judging = Judging(run.judges, labels.verdicts(), run.baseline, repeats, doubted_outputs(labels))
    executors = {name: prepared.executors[name] for name in targets}
    return Work(prepared.suite, executors, prepared.cases, run.seed, judging)


def begin(run: Run, store: Store, workspace: Workspace, copied: Collection[int] = ()) -> None:
    files_read = store.end_of_id(run.recheck_of).files_read if run.recheck_of else {}
    store.add_run(run, under_way(run, store, files_read), workspace.secrets, copied, resumable=_is_own(run))
    if any(case.holdout for case in run.cases) and run.purpose is not Purpose.BASELINE_RECHECK:
        store.past.add_look(run, revealed=False)


def under_way(run: Run, store: Store, files_read: dict[str, FileDigests]) -> RunEnd:
    """The ending that holds until a real one is written, so a killed run reads as unfinished."""
    return RunEnd(Stop.INTERRUPTED, UNDER_WAY, earlier_failures(run, store), files_read=files_read)


async def execute(
    run: Run,
    work: Work,
    gates: Sequence[Gate],
    schedule: Schedule,
    store: Store,
    workspace: Workspace,
    listener: Listener,
    bets: Bets | None = None,
) -> Report:
    files = FilesRecord(
        run, {name: own.files for name, own in work.targets.items()}, store, resumable=_is_own(run)
    )

    def after_each_trial(done: int, expected: int) -> None:
        files.save_if_new()
        listener.progress(done, expected)

    def conclude(end: RunEnd) -> Report:
        ledger = store.ledger(run)
        # The betting tests took withdrawn trials for failures. A resume works them out afresh.
        has_withdrawn = any(found.is_withdrawn for found in ledger.observations.values())
        end = RunEnd(
            end.stop,
            workspace.secrets.hide(end.reason),
            earlier_failures(run, store),
            store.past.looks(run.suite),
            bets.settled() if bets and not has_withdrawn else {},
            find_idle_marks(run, work.cases, ledger, store),
            files.digests(),
        )
        end = with_stored_gates(run, end, ledger, gates, workspace.secrets)
        left_to_do = end.stop is not Stop.FINISHED or _has_errors(work, ledger)
        store.end_run(run, end, resumable=left_to_do and _is_own(run))
        report = stored_report(store, run, ledger)
        suspend_after(run, report, workspace)
        store.past.add_summaries(run, list(_summaries(run, end, ledger, report)))
        return report

    if _limits_latency(gates, work):  # an import beside the calls would add to their measured time
        load_scipy()
    elif not _may_import_numpy(run, work):  # two threads must not import it at the same moment
        threading.Thread(target=load_scipy, name="nofluke-import").start()  # while the first calls wait
    stored, journal = store.ledger(run), store.journal(run, workspace.secrets)
    try:
        try:
            end = await Runner(work, schedule, journal, stored, after_each_trial).run()
        finally:
            journal.close()
    except asyncio.CancelledError:
        listener.interrupted(
            conclude(RunEnd(Stop.INTERRUPTED, "Interrupted. Every finished trial is saved."))
        )
        raise
    del stored  # the report reads its own copy
    if end.stop is Stop.BUDGET and bets and bets.is_over:  # it refused only draws that were not needed
        report = conclude(RunEnd(Stop.FINISHED))
        if report.decision is not Decision.INCONCLUSIVE:
            return report
    return conclude(end)


def _limits_latency(gates: Sequence[Gate], work: Work) -> bool:
    return any(Evidence.LATENCY in gate.needs for gate in gates) or any(
        Evidence.LATENCY in check.needs for ready in work.cases.values() for check in ready.checks.values()
    )


def _may_import_numpy(run: Run, work: Work) -> bool:
    """Whether a check or a target may run code that imports libraries while the run is under way."""
    checks = {id(check): check for ready in work.cases.values() for check in ready.checks.values()}
    for check in checks.values():
        if check.check_traits.runs_users_code or check.check_traits.imports_late:
            return True
    return any(
        class_of_kind(target.kind).is_users_function or "tools" in target.parts or "fixture" in target.parts
        for target in run.targets
    )


def _has_errors(work: Work, ledger: Ledger) -> bool:
    return any(
        found.status is Status.UNAVAILABLE or found.unchecked(work.cases[slot.case].checks)
        for slot, found in ledger.observations.items()
    )


def _summaries(run: Run, end: RunEnd, ledger: Ledger, report: Report) -> Iterator[Summary]:
    for target in run.targets if run.recheck_of is None else ():
        samples = samples_of(target, run.cases, ledger.observations.values())
        drifted = {found.case for found in report.targets[target.name].drift if found.confirmed}
        snapshot, finished = snapshot_of(run, target, samples, drifted), report.stop is Stop.FINISHED
        found = report.targets[target.name]
        rate = (found.pass_rate, found.low, found.high) if found.gives_verdicts else (None, None, None)
        yield Summary(
            snapshot,
            report.decision,
            finished,
            run.conditions,
            run.noise_batch,
            rate,
            end.files_read.get(target.name),
            target.changed_files,
        )
