"""One try, from a request to its end. `run_try` names the steps in their order."""

import contextlib
import dataclasses

from nofluke.core.errors import SuiteError
from nofluke.core.ledger import Ledger, Observation
from nofluke.core.matrix import names_in_groups
from nofluke.core.run import TRY_ID_PREFIX
from nofluke.core.run_end import RunEnd, Stop
from nofluke.core.run_flags import RunFlags
from nofluke.core.trial import Slot
from nofluke.core.workspace import Workspace
from nofluke.engine.execute.files_record import FilesRecord
from nofluke.engine.execute.start import store_new_run
from nofluke.engine.execute.work import work_of
from nofluke.engine.history.grant_suspension import suspend_grants_of_failed_code
from nofluke.engine.prepare.open_suite import OpenSuite, open_suite
from nofluke.engine.prepare.prepared_suite import Prepared, prepare
from nofluke.engine.request import RunRequest
from nofluke.features.tries.description import DescribedTry, describe_try
from nofluke.features.tries.request import TryListener, TryRequest, WatchState
from nofluke.features.tries.result import TryEnd
from nofluke.features.tries.reuse import reusable_trials
from nofluke.features.tries.selection import chosen_cases, failed_cases
from nofluke.features.tries.tried_trials import TriedTrials
from nofluke.features.tries.typed_inputs import with_typed_inputs
from nofluke.runner.runner import Runner
from nofluke.runner.schedules import FixedSchedule
from nofluke.store.store import Store, store_if_any


async def run_try(request: TryRequest, listener: TryListener) -> None:
    """Tries the chosen cases, and tells the listener. Raises SuiteError, before any call, for a mistake."""
    flags = _flags_of(request)
    async with open_suite(request.suite, request.store, listener) as suite:
        workspace = suite.workspace
        # 1. Load the whole suite, so that its checks and targets are just what a run would have.
        prepared = prepare(
            suite.load(flags), workspace, flags, with_git_baseline=False, tried_ids=request.selection.cases
        )

        # 2. Choose the cases.
        targets = names_in_groups(flags.targets, prepared.suite.groups)
        failed_in, failed = (
            _last_failures(request, suite, targets, prepared) if request.selection.failed else (None, set())
        )
        case_ids = chosen_cases(request.selection, prepared, failed)
        typed = with_typed_inputs(request.selection.inputs, prepared, workspace)
        case_ids = list(dict.fromkeys([*case_ids, *typed.ids]))
        budget, watch = prepared.suite.budget, request.watch
        end = TryEnd(
            run=None,
            calls=watch.calls,
            cost=watch.cost,
            cut_calls=watch.cut_calls,
            budget_calls=budget.calls,
            budget_cost=budget.cost,
            failed_in=failed_in,
        )
        if not case_ids:
            listener.ended(
                dataclasses.replace(
                    end, notes=[f"None of the chosen cases of the suite failed in {failed_in}."]
                )
            )
            return

        # 3. Run them.
        described = describe_try(case_ids, typed.prepared, flags, workspace)
        for warning in workspace.warnings:
            listener.announce(f"Warning: {workspace.secrets.hide(warning)}")
        unpinned = [target.name for target in described.run.targets if not target.pinned]
        notes = [*typed.notes, *described.notes]
        end = dataclasses.replace(end, run=described.run.id, unpinned_targets=unpinned, notes=notes)
        with Store(suite.store, "create") as store:
            await _run_trials(described, watch, end, store, workspace, listener)


def _flags_of(request: TryRequest) -> RunFlags:
    """The flags to store. The suite's own `repeats` is for a decision, so a try has one unless told."""
    flags = RunRequest(request.suite, request.store, request.flags).flags_to_store()
    if str(flags.repeats).strip().lower() == "auto":
        raise SuiteError("--repeats auto runs until the gates are decided, and a try has none. Give a number")
    return dataclasses.replace(flags, repeats=1 if flags.repeats is None else flags.repeats)


def _last_failures(
    request: TryRequest, suite: OpenSuite, targets: list[str], prepared: Prepared
) -> tuple[str, set[str]]:
    """The id of the last run or try, and the cases that failed in it."""
    with store_if_any(suite.store) as store:  # a mistaken --failed must not create a store
        run_ids = store.run_ids(suite=suite.name, noise=False, tries=True) if store else []
        if store is None or not run_ids:
            raise SuiteError("--failed needs an earlier run or try, and there is none. Leave it out at first")
        of_suite_cases = (each for each in run_ids if not _tried_no_suite_case(each, store, prepared))
        run_id = request.watch.failed_in or next(of_suite_cases, run_ids[0])
        return run_id, failed_cases(store.run(run_id, tries=True), store, targets)


def _tried_no_suite_case(run_id: str, store: Store, prepared: Prepared) -> bool:
    """Whether it was a try of typed inputs alone, which says nothing of what failed before it."""
    if not run_id.startswith(TRY_ID_PREFIX):
        return False
    return not any(case.id in prepared.cases for case in store.run(run_id, tries=True).cases)


async def _run_trials(
    described: DescribedTry,
    watch: WatchState,
    end: TryEnd,
    store: Store,
    workspace: Workspace,
    listener: TryListener,
) -> None:
    """Stores the try, runs its trials, and stores and announces its end however it stops."""
    run, prepared, slots = described.run, described.prepared, described.slots
    reused = reusable_trials(watch, run, slots, prepared, store, workspace.secrets)
    store_new_run(run, store, workspace)
    files = FilesRecord(run, prepared.files, store)
    tried = TriedTrials(run, store, reused)
    journal = store.journal(run, workspace.secrets)

    def spent_so_far() -> tuple[int, float]:
        """The calls and their known cost. The runner's total also has the guess for calls cut short."""
        return runner.calls_made, max(0.0, runner.cost - watch.cost_of_cut_calls)

    def on_checked(observation: Observation) -> None:
        files.save_if_due()
        journal.save_now()
        listener.tried(tried.read(observation.number))

    # The runner takes reused answers for stored ones, and applies only the checks that have no result yet.
    stored: dict[Slot, Observation] = {}
    for slot, answer in reused.items():
        stored[slot] = journal.add_results(journal.add_trial(answer.trial), answer.verdicts)
    work = dataclasses.replace(work_of(run, prepared, workspace, listener), on_checked=on_checked)
    # The reused ones go first, so that they are checked even if the budget refuses the first call.
    reused_first = sorted(slots, key=lambda slot: slot not in reused)
    schedule = FixedSchedule(iter([reused_first]), len(slots))
    spent_before = Ledger(stored, calls=watch.calls, cost=watch.cost + watch.cost_of_cut_calls)
    runner = Runner(work, schedule, journal, spent_before, listener.progress)

    listener.running(spent_so_far)
    run_end = RunEnd(Stop.INTERRUPTED, "Interrupted.")
    try:
        with contextlib.closing(journal):
            run_end = await runner.run()
    finally:
        reason = workspace.secrets.hide(run_end.reason)
        # A blocker's failure stands until one of the files that the target read is edited.
        store.end_run(run, RunEnd(run_end.stop, reason, files_read=files.digests()), resumable=False)
        suspend_grants_of_failed_code(run, store, workspace)
        for target_files in prepared.files.values():
            listener.read_files([target_files.path_of(name) for name in target_files.digests()])
        calls, cost = spent_so_far()
        started_calls = calls - watch.calls
        stored_calls = store.ledger(run).calls - len(reused)
        cut_calls = watch.cut_calls + max(0, started_calls - stored_calls)
        listener.ended(
            dataclasses.replace(
                end, stop=run_end.stop, stop_reason=reason, calls=calls, cost=cost, cut_calls=cut_calls
            )
        )
