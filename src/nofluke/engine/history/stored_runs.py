"""Finds the stored run, and the case in it, that a command means."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from nofluke.core.errors import SuiteError
from nofluke.core.places import suggest
from nofluke.core.run import CaseRecord, Run
from nofluke.core.units import listed
from nofluke.engine.prepare.open_suite import store_location
from nofluke.engine.request import PathLike
from nofluke.readers.environment import dotenv_applied
from nofluke.store.location import Location
from nofluke.store.store import Store
from nofluke.suitefile.load import find_suite, suite_name

_USUAL_FILES = ("nofluke.yaml", "nofluke.yml")


@contextlib.contextmanager
def stored_run(
    name: str | None, suite: PathLike | None, store: PathLike | None, *, rechecks: bool = True
) -> Iterator[tuple[Store, Run]]:
    """The named run, or the latest of the suite that is meant."""
    with Store(store_location(suite, store)) as opened:
        title = intended_suite(suite, opened) if name in (None, "latest", "previous") else None
        yield opened, opened.run(name, title, rechecks=rechecks)


def intended_suite(suite: PathLike | None, store: Store) -> str | None:
    """The one given. In a store that other folders use too, the one here. None is any."""
    location, here = store.database.location, next(filter(Path.is_file, map(Path, _USUAL_FILES)), None)
    if suite is not None:
        return _title(find_suite(Path(suite)))
    if not location.url and location.file.resolve() == Location.of(None).file.resolve():
        return None
    known = store.suites()
    if here and (location.url or _title(here) in known):
        return _title(here)
    if location.url and len(known) > 1:
        raise SuiteError(f"this store holds the suites {listed(sorted(known))}. Choose one with --suite FILE")
    return None


def _title(file: Path) -> str:
    with dotenv_applied(file.parent):
        return suite_name(file)


def case_named(run: Run, wanted: str) -> CaseRecord:
    found = [case for case in run.cases if wanted in (case.id, case.label)] or [
        case for case in run.cases if case.label.startswith(wanted) or case.values.get("input") == wanted
    ]
    if len(found) != 1:
        ids = [case.label for case in found or run.cases]
        raise SuiteError(f'run {run.id} has no case "{wanted}". {suggest(wanted, ids)}')
    return found[0]
