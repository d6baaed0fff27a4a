"""Jobs on a stored run: redraw it, show a case, dismiss a blocker's failure."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from nofluke.core.errors import SuiteError
from nofluke.core.places import suggest
from nofluke.core.report import Report
from nofluke.core.run import BlockerFailure, CaseRecord, Run
from nofluke.core.units import listed
from nofluke.engine.history.blocker_failures import failures_against, one_of_each
from nofluke.engine.prepare.open_suite import PathLike, store_location
from nofluke.engine.report.build import reader_of, stored_report
from nofluke.readers.environment import dotenv_applied
from nofluke.render.terminal import case_in_full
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
        title = suite_meant(suite, opened) if name in (None, "latest", "previous") else None
        yield opened, opened.run(name, title, rechecks=rechecks)


def suite_meant(suite: PathLike | None, store: Store) -> str | None:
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


def report(name: str | None, suite: PathLike | None, store: PathLike | None, *, reveal: bool) -> Report:
    with stored_run(name, suite, store) as (opened, run):
        if reveal and any(case.holdout for case in run.cases):
            opened.past.add_look(run, revealed=True)
        return stored_report(opened, run, reveal=reveal)


def case_named(run: Run, wanted: str) -> CaseRecord:
    found = [case for case in run.cases if wanted in (case.id, case.label)] or [
        case for case in run.cases if case.label.startswith(wanted) or case.values.get("input") == wanted
    ]
    if len(found) != 1:
        ids = [case.label for case in found or run.cases]
        raise SuiteError(f'run {run.id} has no case "{wanted}". {suggest(wanted, ids)}')
    return found[0]


def show(
    name: str | None, wanted: str, suite: PathLike | None, store: PathLike | None, *, reveal: bool
) -> Iterator[str]:
    with stored_run(name, suite, store) as (opened, run):
        case = case_named(run, wanted)
        if case.holdout and not reveal:
            raise SuiteError(f"{case.label} is held back. --reveal shows it, and counts as a look")
        if case.holdout:
            opened.past.add_look(run, revealed=True)
        trials = sorted(
            (found for slot, found in opened.ledger(run).observations.items() if slot.case == case.id),
            key=lambda found: (found.slot.target, found.slot.rerun, found.slot),
        )
        yield from case_in_full(case, (reader_of(opened, run)(found.number) for found in trials))


def dismiss(
    words: list[str],
    check: str | None,
    person: str,
    reason: str,
    suite: PathLike | None,
    store: PathLike | None,
) -> list[BlockerFailure]:
    """Set aside the failures that count against a run's code. `words` are a run, a case, both or neither."""
    if not person.strip() or not reason.strip():
        raise SuiteError("a dismissal needs a name in --by and a reason in --reason")
    with Store(store_location(suite, store)) as opened:
        is_run = len(words) == 2 or (
            len(words) == 1 and len(words[0]) > 12 and bool(opened.run_ids(words[0]))
        )
    case = words[-1] if len(words) > is_run else None
    with stored_run(words[0] if is_run else None, suite, store) as (opened, run):
        failures = [failure for failure in failures_against(run, opened) if not failure.dismissed_by]
        chosen = [f for f in failures if case in (None, f.case) and check in (None, f.check.name)]
        if not chosen:
            standing = ", ".join(f"{f.check.name} on {f.case}" for f in one_of_each(failures)[:10])
            raise SuiteError(
                f"no such blocker failure stands against run {run.id}. Standing: {standing or 'none'}"
            )
        opened.failures.dismiss(chosen, person.strip(), reason.strip())
    return one_of_each(chosen)
