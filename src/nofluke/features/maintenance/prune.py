"""`nofluke prune`: drops the outputs of old runs. Their counts stay, unless it is asked to delete them."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from nofluke.core.errors import SuiteError
from nofluke.engine.history.stored_runs import intended_suite
from nofluke.engine.prepare.open_suite import store_location
from nofluke.engine.prepare.provenance import origin_of
from nofluke.engine.request import PathLike
from nofluke.store.commits import decision_runs_on_commit
from nofluke.store.deletion import delete_runs
from nofluke.store.store import Store
from nofluke.suitefile.load import find_suite


class PruneResult(NamedTuple):
    """The ids of the runs that lost their outputs, and of those that were deleted whole."""

    pruned: list[str]
    deleted: list[str]


def prune(
    keep: int, suite: PathLike | None, store: PathLike | None, delete_beyond: int | None = None
) -> PruneResult:
    """Drops the outputs of all but each suite's `keep` latest runs, and deletes all but `delete_beyond`."""
    if keep < 0:
        raise SuiteError("--keep takes 0 or more")
    if delete_beyond is not None and delete_beyond < max(keep, 1):
        raise SuiteError(f"--delete-beyond takes {max(keep, 1):,} or more, since --keep is {keep:,}")
    origin = origin_of(Path() if suite is None else find_suite(Path(suite)).parent)
    with Store(store_location(suite, store)) as open_store:
        only_suite = intended_suite(suite, open_store)
        suite_names = [only_suite] if only_suite else open_store.suites()
        deleted = []
        if delete_beyond is not None:
            for name in suite_names:
                to_delete = _run_ids_to_delete(open_store, name, delete_beyond, origin)
                deleted += delete_runs(open_store.database, to_delete)
        to_prune = [
            run_id
            for name in suite_names
            for run_id in _old_run_ids(open_store, name, keep, origin)
            if not open_store.past.is_pruned(run_id)
        ]
        if to_prune:
            open_store.past.prune(to_prune)
    return PruneResult(to_prune, deleted)


def _old_run_ids(store: Store, suite: str, keep: int, origin: Mapping[str, str]) -> list[str]:
    """The runs of one suite whose outputs are no longer needed. `origin` names the checked-out commit."""
    every_run = store.run_ids(suite=suite, tries=True)  # newest first
    # Rechecks, noise runs and tries do not count towards `keep`. Those after the oldest kept run stay too.
    kept = store.run_ids(suite=suite, rechecks=False)[:keep]
    if not kept:
        return every_run[keep:]

    still_needed = set()
    if unfinished := store.latest_unfinished(suite):  # --resume would take it
        still_needed.add(unfinished.id)
    if unfinished_choice := store.latest_unfinished(suite, choice=True):
        still_needed.add(unfinished_choice.id)
    if baseline := store.run(kept[0]).saved_baseline:  # its outputs are rechecked when the checks change
        still_needed.update(baseline.run_ids)
    # --continue would take it. In a pull request's store, many runs of the base branch may be newer.
    if "commit" in origin and (on_commit := next(decision_runs_on_commit(store, suite, origin), None)):
        still_needed.add(on_commit.id)
    older = every_run[every_run.index(kept[-1]) + 1 :]
    return [run_id for run_id in older if run_id not in still_needed]


def _run_ids_to_delete(store: Store, suite: str, keep: int, origin: Mapping[str, str]) -> list[str]:
    """The old runs that no remaining run rechecked, or took as its baseline."""
    old_ids = _old_run_ids(store, suite, keep, origin)
    if not old_ids:
        return []
    referred_to = set()
    for run in map(store.run, set(store.run_ids(suite=suite)).difference(old_ids)):
        referred_to.add(run.recheck_of)
        if run.saved_baseline:
            referred_to.update(run.saved_baseline.run_ids)
    return [run_id for run_id in old_ids if run_id not in referred_to]
