"""The report as one file: a dossier, and as many trials as fit."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from nofluke.core.report import Report
from nofluke.engine.prepare.open_suite import store_location
from nofluke.engine.request import PathLike
from nofluke.render.html.page import embedded, report_page
from nofluke.store.store import Store
from nofluke.views.run_view import run_view
from nofluke.views.trial_view import trial_view

_LARGEST = 9_000_000  # bytes of data
_MOST_ROWS = 10_000
_AT_ONCE = 100
_MOST_MISFITS = 200


def html_report(report: Report, suite: PathLike | None, store: PathLike | None) -> str:
    with Store(store_location(suite, store)) as opened:
        data = run_view(opened, opened.run(report.run), report)
        wanted, total = list(dict.fromkeys(_by_importance(data))), len(data["rows"])
        kept = {index for own in data["samples"].values() for index, _ in own}
        order = [index for index in range(total) if index < _MOST_ROWS or index in kept]
        data["samples"] = {
            letter: [(order.index(i), n) for i, n in own] for letter, own in data["samples"].items()
        }
        data["rows"] = [data["rows"][index] for index in order]
        data["trials"] = _as_many_as_fit(opened, wanted, _LARGEST - len(embedded(data)))
    left_out = [f"{total - len(order):,} of the strongest cases"] * (total > len(order))
    left_out += [
        f"the transcripts of {len(wanted) - len(data['trials']):,} of {len(wanted):,} trials, passing "
        "ones first"
    ] * (len(wanted) > len(data["trials"]))
    data["left_out"] = (
        f"To stay small, this file leaves out {' and '.join(left_out)}. `nofluke view` shows everything."
        if left_out
        else ""
    )
    return report_page(report, data)


def _by_importance(data: Mapping[str, Any]) -> Iterator[tuple[str, int]]:
    rows = [row for row in data["rows"] if row.get("numbers")]
    yield from ((row["run"], row["worst"]) for row in rows[:50])
    yield from ((data["report"]["run"], number) for own in data["samples"].values() for _, number in own)
    for comparison in data["comparisons"]:
        yield from (trial for change in comparison["changes"] for trial in change["trials"] if trial)
    yield from ((row["run"], row["worst"]) for row in rows if row["kind"] != "solid")
    for row in rows:
        yield from (
            (row["run"], n) for cell, n in zip(row["cells"], row["numbers"], strict=True) if cell != "P"
        )
    yield from ((row["run"], row["worst"]) for row in rows)
    yield from ((row["run"], number) for row in rows for number in row["numbers"])


def _as_many_as_fit(store: Store, wanted: Sequence[tuple[str, int]], room: int) -> dict[str, Any]:
    cases = functools.cache(lambda run: {case.id: case for case in store.run(run).cases})
    found, misfits = {}, 0
    for start in range(0, len(wanted), _AT_ONCE):
        batch = wanted[start : start + _AT_ONCE]
        read = {run: store.evidence_of(run, [n for own, n in batch if own == run]) for run in dict(batch)}
        for run, number in batch:
            trial, results = read[run][number]
            entry = {f"{run}:{number}": trial_view(cases(run).get(trial.slot.case), trial, results)}
            if (size := len(embedded(entry))) <= room:
                found.update(entry)
                room -= size
            elif (misfits := misfits + 1) > _MOST_MISFITS:
                return found
    return found
