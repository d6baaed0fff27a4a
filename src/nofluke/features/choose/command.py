"""One choice, from a request to its result. `choose` names the steps in their order."""

import asyncio
import contextlib
import dataclasses

from nofluke.core.errors import SuiteError
from nofluke.core.run import Run
from nofluke.core.run_end import RunEnd, Stop
from nofluke.core.run_flags import RunFlags
from nofluke.core.workspace import Workspace
from nofluke.engine.execute.files_record import FilesRecord
from nofluke.engine.execute.missing_costs import missing_costs
from nofluke.engine.execute.resume import changed_message, changes_since
from nofluke.engine.execute.start import provisional_end, store_new_run
from nofluke.engine.execute.work import work_of
from nofluke.engine.history.blocker_failures import earlier_failures, edited_blocker_warnings
from nofluke.engine.history.file_changes import with_file_changes
from nofluke.engine.history.grant_suspension import suspend_grants_of_failed_code
from nofluke.engine.prepare.cost_limits import CostLimits
from nofluke.engine.prepare.open_suite import OpenSuite, open_suite
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.engine.report.idle_marks import find_idle_marks
from nofluke.engine.request import Listener, RunRequest
from nofluke.engine.run import store_labelled_failures
from nofluke.features.choose.conclusion import Conclusion, resume_command
from nofluke.features.choose.description import contest_of, describe_choice, terms_of
from nofluke.features.choose.evidence import Contest
from nofluke.features.choose.obstacles import confirm_models_are_priced, unlicensed_judges
from nofluke.features.choose.options import By
from nofluke.features.choose.result import Choice
from nofluke.features.choose.schedule import ChoiceSchedule
from nofluke.runner.runner import Runner
from nofluke.store.store import Store, store_if_any


async def choose(request: RunRequest, listener: Listener) -> Choice:
    """Starts or resumes a choice. Raises SuiteError, before any call, for a mistake in the request."""
    flags = request.flags_to_store()
    async with open_suite(request.suite, request.store, listener) as suite:
        workspace = suite.workspace
        # 1. Describe the choice. One that is resumed keeps the flags that it began with.
        unfinished = _unfinished_choice(suite, flags) if request.resume else None
        if unfinished:
            flags = unfinished.flags.overridden_by(flags)
        declared = suite.load(flags)
        today, prepared = describe_choice(declared, flags, workspace)

        with Store(suite.store, "create") as store, store.working_on(unfinished or today):
            # 2. Store it, with the blocker failures that stand against its targets.
            store_labelled_failures(prepared, store)
            run = unfinished or _with_history(today, prepared, store)
            if unfinished:
                _refuse_if_changed(unfinished, today, prepared, store)
            contest = contest_of(run, prepared, earlier_failures(run, store))
            if isinstance(declared.baseline, str):
                contest = dataclasses.replace(contest, baseline=declared.baseline)
            confirm_models_are_priced(contest, prepared)
            if unfinished:
                _store_as_under_way(unfinished, store)
                store.files.add(run.id, today.case_files(), workspace.secrets)  # any that it lacks
                listener.announce(f"Resuming {run.id}")
            else:
                store_new_run(run, store, workspace)
            for warning in run.warnings:
                if warning not in workspace.warnings:  # what came up in loading is left for the result
                    listener.announce(f"Warning: {warning}")

            # 3. Run the trials that it needs, and conclude from what is stored.
            return await _run_to_its_end(run, contest, prepared, store, workspace, listener)


def _unfinished_choice(suite: OpenSuite, flags: RunFlags) -> Run:
    with store_if_any(suite.store) as store:  # a mistaken --resume must not create a store
        run = store.latest_unfinished(suite.name, choice=True) if store else None
    if run is None:
        raise SuiteError(
            f"there is no unfinished choice of {suite.name} to resume. Leave out --resume to start one"
        )
    # The error rate holds only for terms that were set before the trials were seen.
    margin, by = terms_of(run.flags)
    if terms_of(run.flags.overridden_by(flags)) != (margin, by):
        raise SuiteError(
            f"{run.id} began with --margin {margin * 100:g}% --by {by}, which cannot change now. "
            "Leave those out, or leave out --resume to start again"
        )
    return run


def _with_history(run: Run, prepared: Prepared, store: Store) -> Run:
    run = with_file_changes(run, prepared, store)
    return dataclasses.replace(run, warnings=[*run.warnings, *edited_blocker_warnings(run, store)])


def _refuse_if_changed(unfinished: Run, today: Run, prepared: Prepared, store: Store) -> None:
    if changes := changes_since(unfinished, today, prepared, store.end_of(unfinished).files_read):
        raise SuiteError(changed_message(unfinished, changes, "--resume"))


def _store_as_under_way(unfinished: Run, store: Store) -> None:
    files_read = store.end_of(unfinished).files_read
    store.end_run(unfinished, provisional_end(unfinished, store, files_read, report_flags=()), resumable=True)


async def _run_to_its_end(
    run: Run, contest: Contest, prepared: Prepared, store: Store, workspace: Workspace, listener: Listener
) -> Choice:
    files = FilesRecord(run, {name: prepared.files[name] for name in prepared.targets}, store)

    def conclude(stopped: RunEnd) -> Conclusion:
        ledger = store.ledger(run)
        end = RunEnd(
            stopped.stop,
            workspace.secrets.hide(stopped.reason),
            earlier_failures=list(contest.earlier_failures),
            idle_marks=find_idle_marks(run, prepared.cases, ledger, store),
            files_read=files.digests(),  # a blocker's failure stands until one of these is edited
            cost_warnings=missing_costs(run, ledger, CostLimits(run, prepared), store).warnings,
        )
        conclusion = Conclusion(run, end, ledger, contest, store)
        store.end_run(run, end, resumable=conclusion.is_resumable)
        suspend_grants_of_failed_code(run, store, workspace)
        return conclusion

    if obstacle := unlicensed_judges(contest, prepared):
        return conclude(RunEnd(Stop.FINISHED, obstacle)).result()
    try:
        stopped = await _run_trials(run, contest, prepared, files, store, workspace, listener)
    except asyncio.CancelledError:
        conclude(RunEnd(Stop.INTERRUPTED, "Interrupted. Every finished trial is saved."))
        listener.announce(f"To finish the choice: {resume_command(run.flags)}")
        raise

    conclusion = conclude(stopped)
    if conclusion.unknown_expense_reason and store.ledger(run).calls == 0:
        # Only recorded answers were read, so this is a mistake in a file that was found before any call.
        raise SuiteError(conclusion.unknown_expense_reason.removesuffix("."))
    return conclusion.result()


async def _run_trials(
    run: Run,
    contest: Contest,
    prepared: Prepared,
    files: FilesRecord,
    store: Store,
    workspace: Workspace,
    listener: Listener,
) -> RunEnd:
    def after_each_trial(done: int, expected: int) -> None:
        files.save_if_due()
        listener.progress(done, expected)

    work = work_of(run, prepared, workspace, listener)
    if contest.by is By.COST:  # the result says what a missing cost means here, which is more than a warning
        work = dataclasses.replace(work, on_trial_without_cost=None)
    stored = store.ledger(run)
    schedule = ChoiceSchedule(contest, run.seed, stored.observations.keys())
    with contextlib.closing(store.journal(run, workspace.secrets)) as journal:
        return await Runner(work, schedule, journal, stored, after_each_trial).run()
