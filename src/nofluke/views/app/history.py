"""How one case did in a suite's latest runs."""

import dataclasses
from dataclasses import dataclass

from nofluke.features.versions.result import PastRun
from nofluke.store.store import Store
from nofluke.views.parts.badges import Badge
from nofluke.views.parts.charts import LineChart
from nofluke.views.run.trend import Estimate, TrendEntry, charts_by_target, trend_entries

_MARKS = "Each mark is the decision of the whole run."


@dataclass(frozen=True, slots=True)
class HistoryRow:
    run: str
    started: str
    target: str
    passed: str
    badge: Badge  # the whole run's
    events: str


@dataclass(frozen=True, slots=True)
class HistoryPage:
    case: str
    charts: list[LineChart]
    rows: list[HistoryRow]  # newest first


def history_page(store: Store, suite: str, case: str) -> HistoryPage:
    entries = [entry for entry in trend_entries(store, suite, case=case) if entry.past.cases]
    charts = charts_by_target("This case's pass rate", entries, _rate_of_case, "rate", limit=None)
    charts = [dataclasses.replace(chart, caption=_MARKS) for chart in charts]
    return HistoryPage(case, charts, [_row(entry) for entry in reversed(entries)])


def _rate_of_case(past: PastRun) -> Estimate:
    (counts,) = past.cases
    return counts.passed / counts.trials, None, None


def _row(entry: TrendEntry) -> HistoryRow:
    past = entry.past
    (counts,) = past.cases
    passed = f"{counts.passed} of {counts.trials}"
    if counts.drifted:
        passed += ", worse than its history"
    return HistoryRow(past.run, past.started, past.target, passed, entry.badge, " ".join(entry.events))
