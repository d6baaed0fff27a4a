"""`nofluke export` and `nofluke import`: move whole runs between stores, in a bundle file."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from nofluke.core.errors import SuiteError
from nofluke.core.workspace import shown
from nofluke.engine.history.stored_runs import intended_suite
from nofluke.engine.prepare.open_suite import store_location
from nofluke.engine.request import PathLike
from nofluke.store.bundle import is_bundle, read_bundle, write_bundle
from nofluke.store.bundle_import import import_records
from nofluke.store.store import Store


class ImportCounts(NamedTuple):
    """How many of the bundles' runs were new to the store, gained something, or were there already."""

    new: int
    updated: int
    unchanged: int
    diverged: list[str]  # the ids of those that went on differently here, and were left as they are


def export_runs(
    names: Sequence[str], output: Path, suite: PathLike | None, store: PathLike | None
) -> list[str]:
    """Writes the named runs, or all runs if none is named, to a bundle. Returns their ids."""
    with Store(store_location(suite, store)) as open_store:
        run_ids = _chosen_run_ids(open_store, names, suite)
        try:
            # An earlier bundle may be replaced, but a slip in --output must not destroy another file.
            if output.is_file() and output.stat().st_size and not is_bundle(output):
                raise SuiteError(
                    "this is not a bundle, so it was left alone. Choose another --output", shown(output)
                )
            output.parent.mkdir(parents=True, exist_ok=True)
            write_bundle(open_store.database, run_ids, output)
        except OSError as error:
            raise SuiteError(f"cannot be written: {error.strerror}", shown(output)) from None
    return run_ids


def import_runs(
    bundles: Sequence[Path], suite: PathLike | None, store: PathLike | None, *, keep_own: bool = False
) -> ImportCounts:
    """Adds the bundles' runs to the store, which is made if there is none."""
    # A bundle's checksum is on its last line. Every bundle is read to the end first, so that a damaged
    # one changes nothing and does not even create the store.
    for bundle in bundles:
        for _ in read_bundle(bundle):
            pass
    with Store(store_location(suite, store), "create") as open_store:
        records = (record for bundle in bundles for record in read_bundle(bundle))
        outcomes = import_records(open_store.database, records, keep_own=keep_own)
    counts = Counter(outcomes.values())
    diverged = [run_id for run_id, outcome in outcomes.items() if outcome == "diverged"]
    return ImportCounts(counts["new"], counts["updated"], counts["unchanged"], diverged)


def _chosen_run_ids(store: Store, names: Sequence[str], suite: PathLike | None) -> list[str]:
    if not names:
        return store.run_ids(tries=True)[::-1]  # oldest first. A try may hold a blocker failure
    suite_name = None
    if "latest" in names or "previous" in names:  # an id means the same run whatever the suite
        suite_name = intended_suite(suite, store)
    run_ids = [store.run(name, suite_name, tries=True).id for name in names]
    return list(dict.fromkeys(run_ids))
