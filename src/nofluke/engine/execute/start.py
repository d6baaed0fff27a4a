"""Puts a run in the store before its first trial."""

from collections.abc import Collection, Sequence

from nofluke.core.run import Purpose, Run
from nofluke.core.run_end import UNDER_WAY, Continuation, RunEnd, Stop
from nofluke.core.snapshot import FileDigests
from nofluke.core.workspace import Workspace
from nofluke.engine.history.blocker_failures import earlier_failures
from nofluke.store.store import Store


def store_new_run(
    run: Run,
    store: Store,
    workspace: Workspace,
    copied_trials: Collection[int] = (),
    report_flags: Sequence[str] = (),
) -> None:
    """Stores the run as under way. `copied_trials` numbers those that a recheck takes from its source."""
    # A recheck calls no target, so the files behind its outputs are those that its source read.
    files_read = store.end_of_id(run.recheck_of).files_read if run.recheck_of else {}
    end = provisional_end(run, store, files_read, report_flags)
    store.add_run(run, end, workspace.secrets, copied_trials, resumable=can_be_resumed(run))

    # Reports count the looks at held-back cases. Nobody sees the report of a baseline's recheck.
    if any(case.holdout for case in run.cases) and run.purpose is not Purpose.BASELINE_RECHECK:
        store.past.add_look(run, revealed=False)


def provisional_end(
    run: Run,
    store: Store,
    files_read: dict[str, FileDigests],
    report_flags: Sequence[str],
    continuations: Sequence[Continuation] = (),
) -> RunEnd:
    """The end that holds until the real one is stored, so that a killed run reads as unfinished."""
    return RunEnd(
        Stop.INTERRUPTED,
        UNDER_WAY,
        earlier_failures(run, store),
        files_read=files_read,
        continuations=list(continuations),
        report_flags=list(report_flags),
    )


def can_be_resumed(run: Run) -> bool:
    """Whether --resume may take up this run if it stops early. A recheck or a noise run is made afresh."""
    return run.purpose in (Purpose.DECISION, Purpose.CHOICE)
