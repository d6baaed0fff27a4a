"""Continues an undecided run with more calls, for `--more`.

A new run would throw the old one's trials away, and running until one passes would void the error rate. So
the run keeps its id and its trials, and its betting tests go on from where they stopped (see `draws.py`).
Each continuation is stored with the run's ending before its first call, so `--resume` can finish it.
"""

from collections.abc import Sequence
from typing import NamedTuple

from nofluke.core.errors import SuiteError
from nofluke.core.gate import GateStatus
from nofluke.core.gate_abilities import can_stop_early
from nofluke.core.ledger import Ledger
from nofluke.core.limits import MOST_TRIALS
from nofluke.core.report import Decision, GateReport
from nofluke.core.run import Run
from nofluke.core.run_end import GOOD_CHANCE, Continuation, Forecast, RunEnd, Stop
from nofluke.core.snapshot import Snapshot
from nofluke.core.suite_sections import Budget, SavedBaseline
from nofluke.core.units import counted
from nofluke.core.workspace import Workspace
from nofluke.engine.execute.resume import changed_message, changes_since, warn_if_not_latest
from nofluke.engine.execute.start import can_be_resumed, provisional_end
from nofluke.engine.prepare.open_suite import OpenSuite
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.engine.report.build import stored_report
from nofluke.engine.request import Listener, More, RunRequest
from nofluke.gates.early_stop import lacks_only_trials
from nofluke.readers.baseline import read_baseline
from nofluke.runner.spending import Spending
from nofluke.store.store import Store, store_if_any

_DECIDED = (Decision.SHIP, Decision.HOLD)
_MOST_NEWER_RUNS = 100  # that are searched for a HOLD of the same code


class CannotContinue(SuiteError):
    """More calls cannot change an undecided run, though nothing about it has changed."""

    def __init__(self, reason: str, advice: str) -> None:
        super().__init__(reason + advice)
        self.reason = reason  # without the advice, which is for someone who typed --more


class Allowance(NamedTuple):
    """What one use of `--more` may do."""

    most_calls: int  # of the run in all
    # Trying errors again would change results that the tests have bet on, which is a second look. So only a
    # run that was stopped does it, as it would under --resume.
    retries_errors: bool


def undecided_run(suite: OpenSuite, more: More) -> Run | None:
    """The suite's latest run that neither shipped nor was held.

    Raises SuiteError if there is none, unless the request is to start a new run then.
    """
    if more.calls is not None and not 1 <= more.calls <= MOST_TRIALS:
        raise SuiteError(f"--more takes a number of calls from 1 to {MOST_TRIALS:,}, not {more.calls}")
    newer_decisions = []
    with store_if_any(suite.store) as store:  # a mistaken --more must not create a store
        if store:
            decisions = store.past.decisions(suite.name)
            for run_id in store.run_ids(suite=suite.name, rechecks=False):
                if decisions.get(run_id) in _DECIDED:
                    newer_decisions.append(f"run {run_id} is a {decisions[run_id].upper()}")
                elif can_be_resumed(run := store.run(run_id)):
                    return None if more.or_start and newer_decisions else run
    if more.or_start:
        return None
    latest = f" ({newer_decisions[0]})" if newer_decisions else ""
    raise SuiteError(
        f"there is no undecided run of {suite.name} to continue{latest}. Leave out --more to start one"
    )


def refuse_if_changed(run: Run, today: Run, prepared: Prepared, store: Store, workspace: Workspace) -> None:
    """Raises SuiteError if the run that the suite would start today tests anything else than this one."""
    changes = changes_to_continue(run, today, prepared, store, workspace)
    # Where a fingerprint does not follow the code, as for a service with no `version`, the commit is the
    # only sign of a change.
    is_unpinned = any(target.live and not target.pinned for target in run.targets)
    if is_unpinned and run.origin.get("commit") != today.origin.get("commit"):
        changes.append("commit")
    if changes:
        raise SuiteError(changed_message(run, changes, "--more"))


def changes_to_continue(
    run: Run, today: Run, prepared: Prepared, store: Store, workspace: Workspace
) -> list[str]:
    """The names of what has changed since the run in the suite, its files and its baseline."""
    changes = changes_since(run, today, prepared, store.end_of(run).files_read)
    if "baseline" not in changes and _baseline_file_has_changed(run, prepared, workspace):
        changes.append("baseline")
    return changes


def _baseline_file_has_changed(run: Run, prepared: Prepared, workspace: Workspace) -> bool:
    declared = prepared.suite.baseline
    if not isinstance(declared, SavedBaseline) or declared.file is None:
        return False
    path = workspace.root / declared.file
    todays_baseline = read_baseline(path) if path.exists() else None
    return _trials_behind(todays_baseline) != _trials_behind(run.saved_baseline)


def _trials_behind(baseline: Snapshot | None) -> tuple[str, int] | None:
    """What tells two baselines apart. Their outcomes do not, since a run may have rechecked its copy."""
    if baseline is None:
        return None
    return baseline.run, sum(counts.trials for counts in baseline.cases.values())


def continue_run(
    run: Run, request: RunRequest, prepared: Prepared, store: Store, listener: Listener
) -> Allowance:
    """Stores the run as under way again, with more calls to make. Raises SuiteError if it cannot be."""
    if store.past.is_pruned(run.id):
        raise CannotContinue(f"the outputs of run {run.id} were pruned", ". Leave out --more to start again")
    _refuse_if_held_since(run, store)

    end, ledger = store.end_of(run), store.ledger(run)
    is_finished = end.stop is Stop.FINISHED
    forecast = _forecast_or_refuse(run, end, ledger, prepared, store) if is_finished else None
    asked_for = request.more.calls if request.more else None
    wanted = asked_for or _usual_calls(run, ledger, forecast)
    calls = _within_budget(wanted, run, ledger, prepared.suite.budget)

    continuations = list(end.continuations)
    if is_finished or continuations:  # or else the calls go to the trials that it never got to
        first_attempts = sum(slot.attempt == 1 and not slot.rerun for slot in ledger.observations)
        continuations.append(Continuation(first_attempts + calls, prepared.suite.concurrency, ledger.started))
    under_way = provisional_end(run, store, end.files_read, request.report_flags, continuations)
    store.end_run(run, under_way, resumable=True)

    warn_if_not_latest(run, "continuing", store, listener)
    reason = ", which is all that the budget leaves" if calls < wanted else ""
    listener.announce(f"Continuing run {run.id} with up to {counted(calls, 'more call')}{reason}.")
    return Allowance(ledger.calls + calls, retries_errors=not is_finished)


def forecast_for(
    run: Run, end: RunEnd, ledger: Ledger, gate_reports: Sequence[GateReport], prepared: Prepared
) -> Forecast | None:
    """What more calls would do for a finished run, or None if they could go to no undecided gate."""
    live_targets = {target.name for target in run.targets if target.live}
    names_bet_on = {gate.name for gate in prepared.gates if can_stop_early(gate)}
    could_use_calls = any(
        lacks_only_trials(report.status, report.low)
        for report in gate_reports
        if report.target in live_targets and report.name in names_bet_on
    )
    if not could_use_calls:
        return None
    from nofluke.engine.execute.forecast import forecast  # it brings in NumPy, which is slow to import

    return forecast(run, prepared.gates, ledger, end.continuations, prepared.suite.budget)


def _forecast_or_refuse(run: Run, end: RunEnd, ledger: Ledger, prepared: Prepared, store: Store) -> Forecast:
    if end.forecast:
        return end.forecast
    # An older release stored none, so its absence does not show that more calls are of no use.
    report = stored_report(store, run, ledger)
    if forecast := forecast_for(run, end, ledger, report.gates, prepared):
        return forecast
    undecided = [gate for gate in report.gates if gate.status is GateStatus.INCONCLUSIVE]
    reasons = [f"{gate.name}: {gate.reason}" for gate in undecided] or ["the suite has no gate"]
    details = "".join(f"\n  {line}" for line in [*reasons, *report.next_steps])
    if any(gate.repeats_to_settle for gate in undecided):
        raise CannotContinue(f"--more adds no trials for the undecided gates of run {run.id}", details)
    raise CannotContinue(f"more calls cannot decide run {run.id}", details)


def _refuse_if_held_since(run: Run, store: Store) -> None:
    """Going back to an older run would be a way round the HOLD of a newer one."""
    for target in run.candidates:
        same_code = store.past.summaries(
            _MOST_NEWER_RUNS,
            run.suite,
            noise=False,
            fingerprint=target.fingerprint,
            conditions=run.conditions,
            decision=Decision.HOLD,
        )
        for summary in same_code:
            if summary.snapshot.started > run.started:
                raise CannotContinue(
                    f"run {run.id} is undecided, but the newer run {summary.snapshot.run} of the same code, "
                    "cases and checks is a HOLD",
                    ". Fix what that found, and leave out --more",
                )


def _usual_calls(run: Run, ledger: Ledger, forecast: Forecast | None) -> int:
    """The calls that were advised. Where no number gave a good chance, as many again as the run has had."""
    if forecast and forecast.chance >= GOOD_CHANCE:
        return forecast.calls
    planned = sum(sum(target.planned.values()) for target in run.targets)
    return max(ledger.calls, planned, len(run.cases))


def _within_budget(calls: int, run: Run, ledger: Ledger, budget: Budget) -> int:
    """As many of the calls as the suite's budget leaves. It covers the whole run, however often continued."""
    if not Spending(budget, ledger.calls, ledger.cost).start_call():
        raise CannotContinue(f"run {run.id} has spent the suite's budget", ". Raise `budget:` to continue it")
    return calls if budget.calls is None else min(calls, budget.calls - ledger.calls)
