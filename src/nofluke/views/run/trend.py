"""A suite's runs over time: each one's figure and decision, its outages, and what changed before it."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from nofluke.core.gate_display import Unit
from nofluke.core.snapshot import UNAVAILABLE, CaseCounts, Snapshot, Summary
from nofluke.core.units import counted, listed
from nofluke.engine.history.snapshots import changed_parts, has_unlicensed_judge
from nofluke.engine.history.source_changes import changed_part_phrase
from nofluke.features.versions.history import past_runs
from nofluke.features.versions.result import PastRun
from nofluke.gates.implied import BLOCKERS
from nofluke.render.sign_off_lines import sign_offs_label
from nofluke.store.store import Store
from nofluke.views.parts.axis import axis_for
from nofluke.views.parts.badges import DECISIONS, Badge
from nofluke.views.parts.charts import ChartNote, LineChart, Point
from nofluke.views.parts.words import estimate_text, short_commit, value_text
from nofluke.views.run.shown_run import ShownRun

_MOST_ENTRIES = 60
_OUTAGE_SHARE = 0.1  # of trials without an answer. From here on, a rate says more of them than of the code
_OUTAGE = Badge("plain", "!", "Outage")
_STOPPED = Badge("plain", "■", "Stopped early")

Estimate = tuple[float | None, float | None, float | None]  # a figure, and the ends of its interval


@dataclass(frozen=True, slots=True)
class TrendEntry:
    """One target in one past run."""

    past: PastRun
    badge: Badge
    is_measurement: bool  # it finished, and had no outage
    events: list[str]  # sentences


def trend_entries(store: Store, suite: str, *, until: str | None = None, case: str = "") -> list[TrendEntry]:
    """The suite's latest runs up to `until`, oldest first. With `case`, each has that case's counts."""
    summaries = list(store.past.summaries(_MOST_ENTRIES, suite, noise=False, until=until))[::-1]
    sign_offs = store.past.sign_offs_by_run(summary.snapshot.run for summary in summaries)
    last_models: dict[str, list[str]] = {}  # by target
    last_snapshots: dict[str, Snapshot] = {}
    entries = []
    for summary, past in zip(summaries, past_runs(summaries, case, sign_offs), strict=True):
        changes = []
        if before := last_snapshots.get(past.target):
            changes = _changes(store, before, summary.snapshot, past, last_models.get(past.target, []))
        entries.append(_entry(summary, past, changes))
        last_snapshots[past.target] = summary.snapshot
        if past.models:  # in an outage, none may have answered
            last_models[past.target] = past.models
    return entries


def _changes(
    store: Store, before: Snapshot, now: Snapshot, past: PastRun, earlier_models: list[str]
) -> list[str]:
    """What changed between a target's two runs, with the files and the models by name."""
    phrases = {change: change for change in past.changed}
    if parts := changed_parts(before.parts, now.parts):
        old, new = (store.end_of_id(side.run).sources.get(now.target) for side in (before, now))
        for part in parts:
            phrases[part] = changed_part_phrase(part, old, new) if old and new else f"the {part}"
    # A provider can put another model behind the same name, with no change to the suite.
    if earlier_models and now.models and earlier_models != now.models:
        phrases["model"] = f"the model, from {listed(earlier_models)} to {listed(now.models)}"
    if phrases and now.commit and now.commit != before.commit:
        return [*phrases.values(), f"now at commit {short_commit(now.commit)}"]
    return list(phrases.values())


def _entry(summary: Summary, past: PastRun, changes: list[str]) -> TrendEntry:
    events = [f"Changed: {'; '.join(changes)}."] if changes else []
    trials = summary.snapshot.trials
    unanswered = sum(counts.outcomes.get(UNAVAILABLE, 0) for counts in summary.snapshot.cases.values())
    is_outage = unanswered > 0 and unanswered >= _OUTAGE_SHARE * trials
    if unanswered:
        lead = "Outage: " if is_outage else ""
        events.append(f"{lead}{unanswered:,} of {counted(trials, 'trial')} got no answer.")
    if unchecked := sum(map(_unchecked_answers, summary.snapshot.cases.values())):
        events.append(f"{unchecked:,} of {counted(trials, 'trial')} gave no evidence, which lowers the rate.")
    if not summary.finished:
        events.append("The run stopped early.")

    if signed := sign_offs_label(past.sign_offs, past.decision):
        events.append(f"{signed}.")

    badge = DECISIONS[past.decision]
    if is_outage:
        badge = _OUTAGE
    elif not summary.finished:
        badge = _STOPPED
    return TrendEntry(past, badge, summary.finished and not is_outage, events)


def _unchecked_answers(counts: CaseCounts) -> int:
    if has_unlicensed_judge(counts):  # its verdicts are saved as no evidence, but the rate counts them
        return 0
    return counts.trials - counts.passed - counts.failed - counts.outcomes.get(UNAVAILABLE, 0)


def trend_charts(store: Store, shown: ShownRun) -> list[LineChart]:
    """A chart for each metric of each target that has at least two runs."""
    if shown.is_live:
        return []
    entries = trend_entries(store, shown.run.suite, until=shown.run.started)
    entries = [entry for target in shown.samples for entry in entries if entry.past.target == target]
    scores = dict.fromkeys(name for entry in entries for name in entry.past.scores)
    charts = charts_by_target("Pass rate", entries, _pass_rate, "rate", _limit_on_every_check(shown))
    if any(gate.kind == BLOCKERS for gate in shown.report.gates):
        caption = "This rate takes in the blockers, which the requirements count apart."
        charts = [dataclasses.replace(chart, caption=caption) for chart in charts]
    for name in scores:
        charts += charts_by_target(f"Mean {name}", entries, _mean_of(name), "number", None)
    return charts


def _pass_rate(past: PastRun) -> Estimate:
    return past.pass_rate, past.low, past.high


def _mean_of(score: str) -> Callable[[PastRun], Estimate]:
    return lambda past: (past.scores.get(score), None, None)


def _limit_on_every_check(shown: ShownRun) -> float | None:
    """Today's required pass rate, unless it is about only some of the checks or cases."""
    names = {
        gate.name
        for gate in shown.gates
        if gate.gate_traits.display.sets_pass_rate and not gate.checks and not gate.tags
    }
    return next((gate.limit for gate in shown.report.gates if gate.name in names), None)


def charts_by_target(
    metric: str,
    entries: Sequence[TrendEntry],
    estimate_of: Callable[[PastRun], Estimate],
    unit: Unit,
    limit: float | None,
) -> list[LineChart]:
    """One metric's chart for each target, all on one scale."""
    values = [value for entry in entries if entry.is_measurement for value in estimate_of(entry.past)]
    axis = axis_for([limit, *values], unit)

    def point(entry: TrendEntry, x: float, note: int | None) -> Point:
        value, low, high = estimate_of(entry.past)
        past, badge = entry.past, entry.badge
        if value is None or not entry.is_measurement:
            return Point(
                x, 0, badge.words, badge=badge, is_apart=True, note=note, run=past.run, time=past.started
            )
        text = f"{badge.words}: {estimate_text(value, low, high, unit)}"
        low, high = (None if end is None else axis.position(end) for end in (low, high))
        return Point(
            x, axis.position(value), text, low, high, badge, note=note, run=past.run, time=past.started
        )

    charts = []
    targets = list(dict.fromkeys(entry.past.target for entry in entries))
    for target in targets:
        own = [entry for entry in entries if entry.past.target == target]
        own = [entry for entry in own if estimate_of(entry.past)[0] is not None or not entry.is_measurement]
        if len(own) < 2 or not any(entry.is_measurement for entry in own):
            continue
        points: list[Point] = []
        notes: list[ChartNote] = []
        for position, entry in enumerate(own):
            if entry.events:
                notes.append(ChartNote(len(notes) + 1, " ".join(entry.events), entry.past.started))
            points.append(point(entry, position / (len(own) - 1), len(notes) if entry.events else None))
        charts.append(
            LineChart(
                title=f"{metric}, run by run: {target}" if len(targets) > 1 else f"{metric}, run by run",
                points=points,
                y_ticks=axis.ticks(),
                x_title=counted(len(own), "run"),
                limit=None if limit is None else axis.tick(limit, f"limit {value_text(limit, unit)}"),
                legend=list(dict.fromkeys(entry.badge for entry in own)),
                notes=notes,
            )
        )
    return charts
