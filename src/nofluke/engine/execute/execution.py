"""Works through a stored run's trials. New runs, resumed runs, noise runs and rechecks all come here."""

import asyncio
import contextlib
import dataclasses

from nofluke.core.report import Decision, Report
from nofluke.core.run import Run
from nofluke.core.run_end import MORE_CALLS_MADE, RunEnd, Stop
from nofluke.core.workspace import Workspace
from nofluke.engine.execute.conclusion import Conclusion
from nofluke.engine.execute.files_record import FilesRecord
from nofluke.engine.execute.more import Allowance
from nofluke.engine.execute.schedule import RunSchedule
from nofluke.engine.execute.work import work_of
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.engine.request import Listener
from nofluke.runner.runner import Runner, Work
from nofluke.store.store import Store


async def execute(
    run: Run,
    prepared: Prepared,
    schedule: RunSchedule,
    store: Store,
    workspace: Workspace,
    listener: Listener,
    allowance: Allowance | None = None,
) -> Report:
    """Runs and checks the scheduled trials that the store lacks, and returns the report.

    If it is cancelled, it still stores the run's end, and gives the report so far to the listener.
    `allowance` is given under `--more`.
    """
    work = work_of(run, prepared, workspace, listener)
    if allowance:
        work = _within(allowance, work)
    files = FilesRecord(run, {name: executor.files for name, executor in work.executors.items()}, store)
    conclusion = Conclusion(run, prepared, schedule.early_stopping, files, store, workspace)

    def after_each_trial(done: int, expected: int) -> None:
        files.save_if_due()
        listener.progress(done, expected)

    async def run_trials() -> RunEnd:
        # A function of its own, so that this ledger is freed before the report reads a newer one.
        already_stored = store.ledger(run)
        journal = store.journal(run, workspace.secrets)
        with contextlib.closing(journal):  # closing writes the last batch, which the report must see
            runner = Runner(work, schedule.draws, journal, already_stored, after_each_trial)
            try:
                return await runner.run(waits_if_cancelled=listener.waits_for_calls_in_flight)
            finally:
                listener.spent(runner.calls_made - already_stored.calls, runner.cost - already_stored.cost)
                for warning in store.files.withheld.take_warnings():
                    listener.announce(warning)

    listener.starting(calls_a_target=any(executor.target.live for executor in work.executors.values()))
    try:
        end = await run_trials()
    except asyncio.CancelledError:
        listener.interrupted(
            conclusion.conclude(Stop.INTERRUPTED, "Interrupted. Every finished trial is saved.")
        )
        raise

    if end.stop is Stop.BUDGET:
        return _conclude_at_budget(conclusion, end.reason, allowance, listener)
    return conclusion.conclude(end.stop, end.reason)


def _conclude_at_budget(
    conclusion: Conclusion, reason: str, allowance: Allowance | None, listener: Listener
) -> Report:
    """Ends a run that was refused a call. It counts as finished if it could do without that call."""
    run, store, early_stopping = conclusion.run, conclusion.store, conclusion.early_stopping
    has_used_allowance = allowance is not None and store.ledger(run).calls >= allowance.most_calls
    if early_stopping is not None and early_stopping.is_over:
        # `repeats: auto` draws ahead of its results, so the refused trials may not have been needed. But a
        # run with no decision may lack reruns, and only one that counts as stopped can still be given those.
        report = conclusion.conclude(Stop.FINISHED)
        if report.decision is not Decision.INCONCLUSIVE:
            return report
    elif store.end_of(run).continuations:
        # It had all of its planned trials before it was continued, and a betting test may stop anywhere.
        if not has_used_allowance:
            listener.announce(reason)  # the suite's own budget cut it short, which no report will say
        return conclusion.conclude(Stop.FINISHED)
    return conclusion.conclude(Stop.BUDGET, MORE_CALLS_MADE if has_used_allowance else reason)


def _within(allowance: Allowance, work: Work) -> Work:
    """The work with the allowance as its budget, which also bounds reruns and later attempts."""
    budget = work.suite.budget.model_copy(update={"calls": allowance.most_calls})
    suite = work.suite.model_copy(update={"budget": budget})
    return dataclasses.replace(work, suite=suite, retries_errors=allowance.retries_errors)
