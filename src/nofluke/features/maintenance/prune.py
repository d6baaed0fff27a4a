"""`nofluke prune`: drops the outputs of old runs. Their counts, decisions and history stay."""

from nofluke.core.errors import SuiteError
from nofluke.engine.history.stored_runs import intended_suite
from nofluke.engine.prepare.open_suite import store_location
from nofluke.engine.request import PathLike
from nofluke.store.store import Store


def prune(keep: int, suite: PathLike | None, store: PathLike | None) -> list[str]:
    """Drops the outputs of all but each suite's `keep` latest runs. Returns the ids of the pruned runs."""
    if keep < 0:
        raise SuiteError("--keep takes 0 or more")
    with Store(store_location(suite, store)) as open_store:
        only_suite = intended_suite(suite, open_store)
        suite_names = [only_suite] if only_suite else open_store.suites()
        to_prune = [
            run_id
            for name in suite_names
            for run_id in _old_run_ids(open_store, name, keep)
            if not open_store.past.is_pruned(run_id)
        ]
        if to_prune:
            open_store.past.prune(to_prune)
    return to_prune


def _old_run_ids(store: Store, suite: str, keep: int) -> list[str]:
    """The runs of one suite whose outputs are no longer needed."""
    every_run = store.run_ids(suite=suite)  # newest first
    # Rechecks and noise runs do not count towards `keep`. Those newer than the oldest kept run stay too.
    kept = store.run_ids(suite=suite, rechecks=False)[:keep]
    if not kept:
        return every_run[keep:]

    still_needed = set()
    if unfinished := store.latest_unfinished(suite):  # --resume would take it
        still_needed.add(unfinished.id)
    if baseline := store.run(kept[0]).saved_baseline:  # its outputs are rechecked when the checks change
        still_needed.add(baseline.run)
    older = every_run[every_run.index(kept[-1]) + 1 :]
    return [run_id for run_id in older if run_id not in still_needed]
