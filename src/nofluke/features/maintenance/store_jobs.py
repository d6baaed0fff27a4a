"""Move runs between stores, migrate a store, and drop old outputs."""

from collections import deque
from collections.abc import Sequence
from pathlib import Path

from nofluke.core.errors import SuiteError
from nofluke.core.workspace import shown
from nofluke.engine.history.stored_runs import intended_suite
from nofluke.engine.prepare.open_suite import store_location
from nofluke.engine.request import PathLike
from nofluke.store.bundle import import_records, is_bundle, read_bundle, write_bundle
from nofluke.store.store import Store


def export_runs(
    names: Sequence[str], output: Path, suite: PathLike | None, store: PathLike | None
) -> list[str]:
    """The named runs, or all of them."""
    with Store(store_location(suite, store)) as opened:
        meant = intended_suite(suite, opened) if {"latest", "previous"} & set(names) else None
        ids = list(dict.fromkeys(opened.run(name, meant).id for name in names)) or opened.run_ids()[::-1]
        try:
            if output.is_file() and output.stat().st_size and not is_bundle(output):
                raise SuiteError(
                    "this is not a bundle, so it was left alone. Choose another --output", shown(output)
                )
            output.parent.mkdir(parents=True, exist_ok=True)
            write_bundle(opened.database, ids, output)
        except OSError as error:
            raise SuiteError(f"cannot be written: {error.strerror}", shown(output)) from None
    return ids


def import_runs(bundles: Sequence[Path], suite: PathLike | None, store: PathLike | None) -> dict[str, str]:
    """What became of each run. Every bundle is read through before the store is touched."""
    for bundle in bundles:
        deque(read_bundle(bundle), maxlen=0)
    with Store(store_location(suite, store), "create") as opened:
        return import_records(
            opened.database, (record for bundle in bundles for record in read_bundle(bundle))
        )


def migrate_store(suite: PathLike | None, store: PathLike | None) -> str:
    location = store_location(suite, store)
    with Store(location, "migrate") as opened:
        if version := opened.database.migrated_from:
            return f"Migrated {location.name} from schema {version}."
    return f"{location.name} is up to date."


def prune(keep: int, suite: PathLike | None, store: PathLike | None) -> list[str]:
    """Drops the outputs of all but a suite's latest runs, and returns the runs that lost theirs."""
    if keep < 0:
        raise SuiteError("--keep takes 0 or more")
    with Store(store_location(suite, store)) as opened:
        meant = intended_suite(suite, opened)
        old = [
            run
            for name in ([meant] if meant else opened.suites())
            for run in _no_longer_needed(opened, name, keep)
        ]
        pruned = [run for run in old if not opened.past.is_pruned(run)]
        if pruned:
            opened.past.prune(pruned)
    return pruned


def _no_longer_needed(store: Store, suite: str, keep: int) -> list[str]:
    """The run that --resume would take stays whole, and so does the baseline of the latest one."""
    everything, kept = store.run_ids(suite=suite), store.run_ids(suite=suite, rechecks=False)[:keep]
    if not kept:
        return everything if keep == 0 else everything[keep:]
    unfinished, baseline = store.latest_unfinished(suite), store.run(kept[0]).saved_baseline
    spared = {unfinished and unfinished.id, baseline and baseline.run}
    return [run for run in everything[everything.index(kept[-1]) + 1 :] if run not in spared]
