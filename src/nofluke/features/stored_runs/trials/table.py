"""A run's trials as a table with a row for each: our columns, then the checks, then the cases' own fields.

The columns follow from the run's plan, so the header can be written before any trial is read.
"""

import functools
from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import Any, NamedTuple

from nofluke.core.run import Run
from nofluke.core.stored_trial import StoredTrial
from nofluke.core.values import loose
from nofluke.features.stored_runs.trials.stream import observed_trials, read_trials
from nofluke.store.store import Store

Cell = Callable[[StoredTrial], Any]  # gives JSON data, and None for a blank

_OPENING_COLUMNS: dict[str, Cell] = {
    "case": attrgetter("case"),
    "target": attrgetter("target"),
    "input": attrgetter("input"),
    "expected": attrgetter("expected"),
    "output": attrgetter("output"),
    "passed": attrgetter("passed"),
}
_CLOSING_COLUMNS: dict[str, Cell] = {
    "outcome": lambda trial: trial.outcome.value,
    "reason": lambda trial: trial.reason or None,
    "repeat": lambda trial: trial.slot.repeat + 1,  # as `nofluke show` numbers them
    "attempt": attrgetter("slot.attempt"),
    "rerun": attrgetter("slot.rerun"),
    "latency": attrgetter("latency"),
    "cost": attrgetter("cost"),
    "input_tokens": attrgetter("input_tokens"),
    "output_tokens": attrgetter("output_tokens"),
    "tags": lambda trial: trial.case_fields.get("tags") or None,
}
_OUR_NAMES = {loose(name) for name in (*_OPENING_COLUMNS, *_CLOSING_COLUMNS)}
_FIELDS_IN_OUR_COLUMNS = ("id", "input", "expected", "tags")


class TrialTable(NamedTuple):
    """The rows can be read once, and only while the store is open."""

    columns: list[str]
    rows: Iterator[list[Any]]
    verdict_columns: list[str]  # those that say whether a check passed


def trial_table(store: Store, run: Run, *, reveal: bool) -> TrialTable:
    """Every trial of the run. Without `reveal`, a held-back case's row has no text."""
    verdicts, scores = _check_columns(run)
    checks: dict[str, Cell] = {}
    verdict_columns = [_add(checks, name, cell, prefix="check.") for name, cell in verdicts.items()]
    for name, cell in scores.items():
        _add(checks, name, cell, prefix="check.")
    cells = {**_OPENING_COLUMNS, **checks, **_CLOSING_COLUMNS}
    for name in _extra_fields(run, reveal=reveal):
        _add(cells, name, functools.partial(_field, name), prefix="case.")

    trials = read_trials(store, run, observed_trials(store, run), reveal=reveal)
    rows = ([cell(trial) for cell in cells.values()] for trial in trials)
    return TrialTable(list(cells), rows, verdict_columns)


def _add(cells: dict[str, Cell], name: str, cell: Cell, *, prefix: str) -> str:
    """Adds a column and returns its name, which gets the prefix if it is taken."""
    while name in cells or loose(name) in _OUR_NAMES:
        name = prefix + name
    cells[name] = cell
    return name


def _check_columns(run: Run) -> tuple[dict[str, Cell], dict[str, Cell]]:
    """The columns of verdicts, and those of scores. A score that has no verdict takes the check's name."""
    checks = dict.fromkeys(check for case in run.cases for check in case.checks)
    verdicts: dict[str, Cell] = {
        name: functools.partial(_verdict, name)
        for check in checks
        if check.gives_verdict
        for name in (check.group, check.name)
    }
    scores: dict[str, Cell] = {}
    for check in checks:
        if check.gives_score:
            column = f"{check.name}.score" if check.name in verdicts else check.name
            scores[column] = functools.partial(_score, check.name)
    return verdicts, scores


def _extra_fields(run: Run, *, reveal: bool) -> list[str]:
    names = (name for case in run.cases if reveal or not case.holdout for name in case.values)
    return [name for name in dict.fromkeys(names) if name not in _FIELDS_IN_OUR_COLUMNS]


def _verdict(check: str, trial: StoredTrial) -> bool | None:
    return trial.checks.get(check)


def _score(check: str, trial: StoredTrial) -> float | None:
    return trial.results[check].score if check in trial.results else None


def _field(name: str, trial: StoredTrial) -> Any:
    return dict.get(trial.case_fields, name)  # by its exact name, since each spelling has a column
