"""Finds the stored run, and the case in it, that a command means."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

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

_USUAL_SUITE_FILES = (Path("nofluke.yaml"), Path("nofluke.yml"))


class StoredRun(NamedTuple):
    """A run, and the open store that holds its evidence."""

    store: Store
    run: Run


@contextlib.contextmanager
def stored_run(
    name: str | None,
    suite: PathLike | None,
    store: PathLike | None,
    *,
    rechecks: bool = True,
    tries: bool = False,
) -> Iterator[StoredRun]:
    """Opens the store and finds a run by its id, or by `latest` or `previous`. None is the latest.

    Without `rechecks`, only runs that made their own calls count as the latest or the previous. Without
    `tries`, a try is refused.
    """
    with Store(store_location(suite, store)) as open_store:
        only_suite = None
        if name in (None, "latest", "previous"):  # an id means the same run whatever the suite
            only_suite = intended_suite(suite, open_store)
        yield StoredRun(open_store, open_store.run(name, only_suite, rechecks=rechecks, tries=tries))


def intended_suite(suite: PathLike | None, store: Store) -> str | None:
    """The name of the suite whose runs a command should look at, or None for those of any suite.

    In a store that other folders use too, the latest run may be of somebody else's suite. So there a
    command keeps to the suite in the working folder.
    """
    if suite is not None:
        return _name_in(find_suite(Path(suite)))
    location = store.database.location
    is_postgres = bool(location.url)
    if not is_postgres and location.file.resolve() == Location.of(None).file.resolve():
        return None  # the working folder's own store, where every run is the user's

    stored_names = store.suites()
    file_here = next((file for file in _USUAL_SUITE_FILES if file.is_file()), None)
    if file_here:
        name_here = _name_in(file_here)
        if is_postgres or name_here in stored_names:
            return name_here
    if is_postgres and len(stored_names) > 1:
        raise SuiteError(
            f"this store holds the suites {listed(sorted(stored_names))}. Choose one with --suite FILE"
        )
    return None


def case_named(run: Run, name: str) -> CaseRecord:
    """The run's case with this id or label, or else the only one that starts so or has this input."""
    matches = cases_matching(run, name)
    if len(matches) != 1:
        labels = [case.label for case in matches or run.cases]
        raise SuiteError(f'run {run.id} has no case "{name}". {suggest(name, labels)}')
    return matches[0]


def cases_matching(run: Run, name: str) -> list[CaseRecord]:
    """The case with this id or label, or else all those that start so or have this input."""
    exact = [case for case in run.cases if name in (case.id, case.label)]
    return exact or [
        case for case in run.cases if case.label.startswith(name) or case.values.get("input") == name
    ]


def _name_in(suite_file: Path) -> str:
    with dotenv_applied(suite_file.parent):  # the name may hold a variable
        return suite_name(suite_file)
