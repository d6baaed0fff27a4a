"""The report as one HTML file, which needs no server: a run's view, and as many of its trials as fit.

A large run does not fit in a file that a browser can open. So trials go in by importance until the room is
used up, and the page says what was left out.
"""

import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from nofluke.core.report import Report
from nofluke.core.run import CaseRecord
from nofluke.engine.prepare.open_suite import store_location
from nofluke.engine.request import PathLike
from nofluke.render.html.page import embedded, report_page
from nofluke.store.store import Store
from nofluke.views.case_rows import TypicalTrial
from nofluke.views.run_view import run_view
from nofluke.views.trial_view import TrialId, trial_view

_MOST_BYTES = 9_000_000  # of data
_MOST_ROWS = 10_000
_FIRST_ROWS = 50  # the rows that a reader is sure to come to
_READ_AT_ONCE = 100
_MOST_MISFITS = 200  # after this many trials were too large for the room that is left, the file is full


def html_report(report: Report, suite: PathLike | None, store: PathLike | None) -> str:
    """The page that `--html` writes, for a run in the store that `suite` and `store` name."""
    with Store(store_location(suite, store)) as open_store:
        data = run_view(open_store, open_store.run(report.run), report)
        wanted = list(dict.fromkeys(_trials_by_importance(data)))
        rows_left_out = _drop_strongest_rows(data)
        data["trials"] = _as_many_as_fit(open_store, wanted, room=_MOST_BYTES - len(embedded(data)))
    data["left_out"] = _left_out_note(rows_left_out, len(wanted) - len(data["trials"]), len(wanted))
    return report_page(report, data)


def _trials_by_importance(data: Mapping[str, Any]) -> Iterator[TrialId]:
    """Every trial that the page can open, most important first. A trial may come more than once."""
    rows = [row for row in data["rows"] if row.get("numbers")]  # a held-back case has none
    # First, the trials that a reader meets first: in the top rows, and quoted on the page.
    for row in rows[:_FIRST_ROWS]:
        yield TrialId(row["run"], row["worst"])
    for typical in data["samples"].values():
        yield from (TrialId(data["report"]["run"], trial.number) for trial in typical)
    for comparison in data["comparisons"]:
        for change in comparison["changes"]:
            yield from (trial for trial in change["trials"] if trial)
    # Then those that did not pass: one for each case, and then the rest.
    yield from (TrialId(row["run"], row["worst"]) for row in rows if row["kind"] != "solid")
    for row in rows:
        for cell, number in zip(row["cells"], row["numbers"], strict=True):
            if cell != "P":
                yield TrialId(row["run"], number)
    # Last, the passes, in the same way.
    yield from (TrialId(row["run"], row["worst"]) for row in rows)
    yield from (TrialId(row["run"], number) for row in rows for number in row["numbers"])


def _drop_strongest_rows(data: dict[str, Any]) -> int:
    """Cuts the rows down to the limit, but for those of the typical trials. Returns how many went."""
    rows = data["rows"]
    needed = {trial.row for typical in data["samples"].values() for trial in typical}
    kept = [position for position in range(len(rows)) if position < _MOST_ROWS or position in needed]
    data["rows"] = [rows[position] for position in kept]
    data["samples"] = {
        letter: [TypicalTrial(kept.index(trial.row), trial.number) for trial in typical]
        for letter, typical in data["samples"].items()
    }
    return len(rows) - len(kept)


def _as_many_as_fit(store: Store, wanted: Sequence[TrialId], room: int) -> dict[str, Any]:
    """The views of the first trials that fit in `room` bytes, by "RUN:NUMBER"."""
    views = {}
    misfits = 0
    for trial_id, view in _trial_views(store, wanted):
        entry = {f"{trial_id.run}:{trial_id.number}": view}
        size = len(embedded(entry))
        if size <= room:
            views.update(entry)
            room -= size
        else:  # a later, smaller trial may still fit
            misfits += 1
            if misfits > _MOST_MISFITS:
                break
    return views


def _trial_views(store: Store, wanted: Sequence[TrialId]) -> Iterator[tuple[TrialId, dict[str, Any]]]:
    @functools.cache
    def cases_of(run_id: str) -> dict[str, CaseRecord]:
        return {case.id: case for case in store.run(run_id).cases}

    for start in range(0, len(wanted), _READ_AT_ONCE):
        batch = wanted[start : start + _READ_AT_ONCE]
        trials_by_run = {
            run_id: store.checked_trials(run_id, [trial.number for trial in batch if trial.run == run_id])
            for run_id in {trial.run for trial in batch}  # a baseline's trials may be in another run
        }
        for trial_id in batch:
            trial, results = trials_by_run[trial_id.run][trial_id.number]
            yield trial_id, trial_view(cases_of(trial_id.run).get(trial.slot.case), trial, results)


def _left_out_note(rows_left_out: int, trials_left_out: int, all_trials: int) -> str:
    parts = []
    if rows_left_out:
        parts.append(f"{rows_left_out:,} of the strongest cases")
    if trials_left_out:
        parts.append(f"the transcripts of {trials_left_out:,} of {all_trials:,} trials, passing ones first")
    if not parts:
        return ""
    return f"To stay small, this file leaves out {' and '.join(parts)}. `nofluke view` shows everything."
