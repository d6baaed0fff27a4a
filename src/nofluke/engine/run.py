"""One run of a suite, from a request to a report. `run_suite` names the steps in their order.

Everything that can be wrong with a suite is found before the store is written to or a target is
called, so that a mistake costs nothing and leaves nothing behind.
"""

import dataclasses

from nofluke.core.errors import SuiteError
from nofluke.core.report import Report
from nofluke.core.run import Run
from nofluke.core.run_flags import BudgetCap
from nofluke.core.workspace import Workspace
from nofluke.engine.baselines import with_saved_baseline
from nofluke.engine.execute.execution import execute
from nofluke.engine.execute.more import (
    Allowance,
    CannotContinue,
    continue_run,
    refuse_if_changed,
    undecided_run,
)
from nofluke.engine.execute.resume import resume_run, unfinished_run
from nofluke.engine.execute.same_commit import Action, Choice, choose_for_commit
from nofluke.engine.execute.schedule import schedule_of
from nofluke.engine.execute.start import store_new_run
from nofluke.engine.history.blocker_failures import edited_blocker_warnings
from nofluke.engine.history.earlier_runs import gather_past
from nofluke.engine.history.file_changes import with_file_changes
from nofluke.engine.history.source_changes import with_source_changes
from nofluke.engine.prepare.open_suite import OpenSuite, open_suite
from nofluke.engine.prepare.planned_repeats import with_opening_for_saved_baseline
from nofluke.engine.prepare.prepared_suite import Prepared, prepare
from nofluke.engine.prepare.run_record import describe_run
from nofluke.engine.prepare.variations.plan import with_variations
from nofluke.engine.report.build import stored_report
from nofluke.engine.request import Listener, RunRequest
from nofluke.store.store import Store


async def run_suite(request: RunRequest, listener: Listener) -> Report:
    """Runs a suite, or takes up an unfinished or undecided run of it, and returns the report.

    Raises SuiteError, before any call, if the suite or the request is wrong.
    """
    flags = request.flags_to_store()

    # 1. Find the suite. A run that is taken up keeps the flags that it began with.
    async with open_suite(request.suite, request.store, listener, share_loop=request.share_loop) as suite:
        workspace = suite.workspace
        earlier = _run_to_take_up(request, suite)
        if earlier:
            flags = earlier.flags.overridden_by(flags)
            # The stored cap was for the front end's own call, and no edit of the suite could raise it.
            flags = dataclasses.replace(flags, budget=_cap_on_top_of(earlier, request.flags.budget, suite))
        if request.more:  # further calls test the steps that the run has found already
            flags = dataclasses.replace(flags, replan=False)

        # 2. Load its targets, cases, checks and gates, and describe the run that they make.
        prepared = prepare(suite.load(flags), workspace, flags)
        run = with_variations(describe_run(prepared, flags, workspace), prepared, workspace)

        # 3. Arrange how the trials will run: with recorded tools or real ones, here or on a cluster.
        run = _set_up_recordings(run, prepared, workspace, resumed=earlier is not None)
        if request.cluster is not None:
            await _move_to_cluster(request.cluster, prepared, workspace)

        with Store(suite.store, "create") as store:
            store_labelled_failures(prepared, store)
            choice = _choose(request, earlier, run, prepared, store, workspace)
            if choice.explanation:
                listener.announce(choice.explanation)
            with store.working_on(choice.run or run):
                # 4. Store the run with what earlier runs say about it, or take up the earlier one.
                allowance = None
                if choice.run:
                    workspace.notices += store.end_of(choice.run).notices
                if choice.run is None:
                    run = await _with_history(run, prepared, store, workspace)
                    store_new_run(run, store, workspace, report_flags=request.report_flags)
                elif choice.action is Action.RESUME:
                    resume_run(choice.run, run, prepared, store, listener, request.report_flags)
                    # It may have been stopped before all of its cases' files were saved.
                    store.files.add(choice.run.id, run.case_files(), workspace.secrets)
                else:
                    allowance = _allow_calls(choice.run, choice.action, request, prepared, store, listener)
                    if allowance is None:
                        return stored_report(store, choice.run)
                run = choice.run or run
                _announce_warnings(run, store, workspace, listener)

                # 5. Run and check the trials that are not stored yet, and decide.
                report = await _run_trials(run, prepared, store, workspace, listener, allowance)
                if choice.then_adds_calls and report.more:
                    allowance = _allow_calls(run, Action.ADD_CALLS, request, prepared, store, listener)
                    if allowance:
                        report = await _run_trials(run, prepared, store, workspace, listener, allowance)
                return report


async def _run_trials(
    run: Run,
    prepared: Prepared,
    store: Store,
    workspace: Workspace,
    listener: Listener,
    allowance: Allowance | None,
) -> Report:
    stored = list(store.ledger(run).observations)
    most_calls = allowance.most_calls if allowance else None
    schedule = schedule_of(run, prepared, stored, store.end_of(run).continuations, most_calls)
    return await execute(run, prepared, schedule, store, workspace, listener, allowance)


def _run_to_take_up(request: RunRequest, suite: OpenSuite) -> Run | None:
    """The run that --resume or --more means. That of --continue is known only once the suite is loaded."""
    if request.resume and request.more:
        raise SuiteError("choose one of --resume and --more")
    if request.continues_commit and (request.resume or request.more):
        raise SuiteError("--continue chooses between --resume and --more by itself, so give it alone")
    if request.continues_commit and request.flags.record:
        raise SuiteError("choose one of --continue and --record, since --continue may make no call to record")
    if request.flags.replan and (request.continues_commit or request.more):
        raise SuiteError("--replan starts a new run, so give it without --continue and --more")
    if request.more:
        return undecided_run(suite, request.more)
    return unfinished_run(suite) if request.resume else None


def _cap_on_top_of(earlier: Run, cap: BudgetCap | None, suite: OpenSuite) -> BudgetCap | None:
    """A cap on what is spent from now on, as a limit for the whole run, which is what a budget counts."""
    if cap is None:
        return None
    with Store(suite.store, "create") as store:
        ledger = store.ledger(earlier)
    return BudgetCap(
        calls=None if cap.calls is None else ledger.calls + cap.calls,
        cost=None if cap.cost is None else ledger.cost + cap.cost,
    )


def _choose(
    request: RunRequest,
    earlier: Run | None,
    today: Run,
    prepared: Prepared,
    store: Store,
    workspace: Workspace,
) -> Choice:
    if request.continues_commit:
        return choose_for_commit(today, prepared, store, workspace)
    if earlier is None:
        return Choice(Action.START)
    if request.more:
        refuse_if_changed(earlier, today, prepared, store, workspace)
        return Choice(Action.ADD_CALLS, earlier)
    return Choice(Action.RESUME, earlier)


def _allow_calls(
    run: Run, action: Action, request: RunRequest, prepared: Prepared, store: Store, listener: Listener
) -> Allowance | None:
    """Stores the run as continued and returns the calls that it may make, or None to report it as it is."""
    if action is Action.REPORT_AGAIN:
        return None
    try:
        return continue_run(run, request, prepared, store, listener)
    except CannotContinue as refusal:
        if not request.continues_commit:
            raise
        listener.announce(f"It is reported again with no call, since {refusal.reason}.")
        return None


def _set_up_recordings(run: Run, prepared: Prepared, workspace: Workspace, *, resumed: bool) -> Run:
    if run.flags.record and run.flags.replay:
        raise SuiteError("choose one of --record and --replay")
    if not run.flags.record and not run.flags.replay:
        return run
    from nofluke.engine.replay import start_recording, start_replay

    if run.flags.record:
        start_recording(prepared, workspace, resumed=resumed)
    if run.flags.replay:
        return start_replay(run, prepared, workspace)
    return run


async def _move_to_cluster(address: str, prepared: Prepared, workspace: Workspace) -> None:
    """Has the targets' executors send each trial to the cluster."""
    from nofluke.runner.cluster.dispatch import use_cluster  # only a run on a cluster pays for this import

    await use_cluster(address, prepared.executors, prepared.suite, workspace)


def store_labelled_failures(prepared: Prepared, store: Store) -> None:
    """Makes a blocker failure of each stored output that a person has since failed on a blocker."""
    labels = prepared.judges.labels.verdicts_for_trials()
    store.failures.add_labelled({item: label.by for item, label in labels.items() if not label.passed})


async def _with_history(run: Run, prepared: Prepared, store: Store, workspace: Workspace) -> Run:
    """The run with its saved baseline, its changed files and its past.

    The order matters. The baseline sets the opening rounds, the changed files say which blocker
    failures still count, and the past depends on all of those.
    """
    run = await with_saved_baseline(run, prepared, store, workspace)
    run = with_opening_for_saved_baseline(run, prepared.gates)
    run = with_file_changes(run, prepared, store)
    warnings = [*run.warnings, *edited_blocker_warnings(run, store)]
    run = dataclasses.replace(run, warnings=warnings, past=gather_past(run, store.past, prepared.files))
    return with_source_changes(run, prepared, store, workspace)


def _announce_warnings(run: Run, store: Store, workspace: Workspace, listener: Listener) -> None:
    """Gives the warnings before the first call, while the user can still stop the run for nothing."""
    for warning in run.warnings_in_force(is_continued=bool(store.end_of(run).continuations)):
        # What came up in loading, such as how a file was read, is left for the report.
        if warning not in workspace.warnings:
            listener.announce(f"Warning: {warning}")
