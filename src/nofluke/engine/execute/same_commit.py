"""Chooses what `--continue` does: a CI job that runs again must add evidence, and never get a second chance.

Each new run has its own chance of a wrong SHIP, so pressing "re-run" until it is green would void the error
rate. A commit therefore has one run for as long as its suite and code stay the same. That run is finished,
continued or reported again, and a new one starts only where the old one no longer speaks for the commit.
"""

from enum import Enum, auto
from typing import NamedTuple

from nofluke.core.gate import GateStatus
from nofluke.core.report import Decision, Report
from nofluke.core.run import Run
from nofluke.core.run_end import Stop
from nofluke.core.units import listed
from nofluke.core.workspace import Workspace
from nofluke.engine.execute.more import changes_to_continue
from nofluke.engine.history.blocker_failures import failures_against, standing_failures
from nofluke.engine.history.file_changes import with_file_changes
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.engine.report.build import stored_report
from nofluke.gates.implied import BLOCKERS
from nofluke.store.commits import decision_runs_on_commit
from nofluke.store.store import Store


class Action(Enum):
    START = auto()
    RESUME = auto()
    ADD_CALLS = auto()
    REPORT_AGAIN = auto()


class Choice(NamedTuple):
    """What to do, with which earlier run, and a sentence that tells the user why."""

    action: Action
    run: Run | None = None
    explanation: str = ""
    # After a resume, if the run is still undecided. An error that never clears must not stop a re-run from
    # adding evidence.
    then_adds_calls: bool = False


def choose_for_commit(today: Run, prepared: Prepared, store: Store, workspace: Workspace) -> Choice:
    """What to do about the latest run of this commit that tests the same as `today`'s would."""
    on_commit = decision_runs_on_commit(store, today.suite, today.origin)
    same_runs = (run for run in on_commit if not changes_to_continue(run, today, prepared, store, workspace))
    run = next(same_runs, None)
    if run is None:
        return _start("this commit has none with the same suite and code")

    report = stored_report(store, run)
    was_stopped = report.stop in (Stop.INTERRUPTED, Stop.FAULT)
    if report.decision is Decision.HOLD and not was_stopped:
        if _was_dismissed(run, report, store):
            return _start(f"the blocker failures that held run {run.id} were dismissed")
        return _report_again(run, "is a HOLD")
    if not was_stopped and _has_standing_failure(today, prepared, store):
        return _start(f"a blocker has failed on this code since run {run.id}")
    if report.decision is Decision.SHIP:
        doubt = _why_ship_may_be_stale(run, today)
        return _start(f"run {run.id} shipped, but {doubt}") if doubt else _report_again(run, "is a SHIP")

    if store.is_resumable(run):
        is_finished = report.stop is Stop.FINISHED
        state = "lacks some evidence" if is_finished else "did not finish"
        explanation = f"Resuming run {run.id} of this commit, which {state}."
        return Choice(Action.RESUME, run, explanation, then_adds_calls=is_finished)
    if was_stopped:
        return _start(f"run {run.id} did not finish, and was pruned")
    return Choice(Action.ADD_CALLS, run, f"Run {run.id} of this commit is undecided.")


def _start(reason: str) -> Choice:
    return Choice(Action.START, None, f"Starting a new run: {reason}.")


def _report_again(run: Run, state: str) -> Choice:
    explanation = f"Run {run.id} of this commit {state}, so it is reported again with no call."
    return Choice(Action.REPORT_AGAIN, run, explanation)


def _why_ship_may_be_stale(run: Run, today: Run) -> str | None:
    """What could have changed under equal fingerprints, or None if the SHIP still holds."""
    if unpinned := [target.name for target in run.targets if target.live and not target.pinned]:
        return f"nothing shows that {listed(unpinned)} is unchanged. Set `version:` on the target"
    if run.origin.get("edits") != today.origin.get("edits"):  # nobody sees which files a program reads
        return "the repository's uncommitted edits have changed"
    if run.packages != today.packages:
        return "other versions of its packages are installed now"
    if today.missing_candidates:
        return "the suite has gained a target"
    if today.replay and not today.replay.trusted:
        return "its recordings can no longer stand for the tools"
    return None


def _has_standing_failure(today: Run, prepared: Prepared, store: Store) -> bool:
    """Whether a new run would be held by a blocker's failure, such as one imported from another branch."""
    today = with_file_changes(today, prepared, store)
    failures = failures_against(today, store)
    return any(standing_failures(target, failures) for target in today.candidates)


def _was_dismissed(run: Run, report: Report, store: Store) -> bool:
    """Whether only blocker failures held the run, and a person has since set them all aside."""
    if any(gate.status is GateStatus.FAIL and gate.kind != BLOCKERS for gate in report.gates):
        return False
    stood_then = [failure for failure in store.end_of(run).earlier_failures if not failure.dismissed_by]
    run_ids = {run.id, *(failure.run for failure in stood_then)}
    candidates = {target.fingerprint for target in run.candidates}
    causes = [
        failure
        for failure in failures_against(run, store)
        if failure.run in run_ids and failure.target_fingerprint in candidates
    ]
    return bool(causes) and all(failure.dismissed_by for failure in causes)
