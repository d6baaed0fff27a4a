"""All that a page says of one run, but for the trials themselves."""

import dataclasses
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from nofluke.core.gate import CaseSample
from nofluke.core.report import Comparison, Report
from nofluke.core.run import UNDER_WAY, Observation, Run, Stop
from nofluke.core.trial import Outcome
from nofluke.core.values import as_text, shorten, texts_in
from nofluke.engine.history.snapshots import sample_from_counts
from nofluke.engine.report.idle_marks import without_void_passes
from nofluke.engine.report.judges import as_shown
from nofluke.features.versions.history import past_runs
from nofluke.gates.measures import PASS_RATE
from nofluke.gates.samples import samples_of
from nofluke.gates.stored import gates_of
from nofluke.render import outline
from nofluke.store.store import Store
from nofluke.views.gate_view import gate_view

_LETTERS = {Outcome.PASS: "P", Outcome.FAIL: "F", Outcome.ERROR: "E"}
_KINDS = ("dead", "flaky", "incomplete", "scored", "solid")  # worst first
_MOST_CHANGES = 100  # on each side
_MOST_SAMPLES = 20
_MOST_RUNS = 60
_BINS = 20

Row = dict[str, Any]


def run_view(store: Store, run: Run, report: Report) -> dict[str, Any]:
    end = store.end_of(run)
    ledger = without_void_passes(run, end, store.ledger(run))
    samples = {
        t.name: list(map(as_shown, samples_of(t, run.cases, ledger.observations.values())))
        for t in run.targets
        if t.name in report.targets
    }
    baseline = next((found.baseline for found in report.comparisons), None)
    rows = [
        _row(run.id, name, sample, is_baseline=name == baseline)
        for name, own in samples.items()
        for sample in own
    ]
    rows.sort(key=lambda row: (row["baseline"], row["rank"], row.pop("merit")))
    before_run, before = _other_side(store, run, baseline, samples)
    light = {name: dataclasses.replace(target, cases=[]) for name, target in report.targets.items()}
    summary = dataclasses.asdict(dataclasses.replace(report, targets=light, comparisons=[]))
    suite_gates = gates_of(run, end)
    summary["gates"] = [gate_view(gate, suite_gates) for gate in report.gates]
    summary["advice"] = [step._asdict() for step in report.advice]
    is_pruned = store.past.is_pruned(run.id)
    notices = [
        report.stop_reason,
        report.recheck_of
        and f"This applies newer checks and gates to the outputs of run {report.recheck_of}.",
        is_pruned and "This run was pruned. Its counts stay, and its outputs are gone.",
    ]
    return {
        "report": summary,
        "headline": outline.headline(report),
        "notices": [*filter(None, notices), *outline.top_lines(report)],
        "findings": [*outline.target_lines(report), *outline.savings_lines(report)],
        "live": report.stop is Stop.INTERRUPTED and report.stop_reason == UNDER_WAY,
        "rows": rows,
        "comparisons": [
            _comparison(found, (before_run, before), (run.id, samples[found.candidate]))
            for found in report.comparisons
        ],
        "trend": trend(store, run.suite, until=run.started),
        "samples": _samples([] if is_pruned else rows),
    }


def _row(run: str, target: str, sample: CaseSample, *, is_baseline: bool) -> Row:
    case, trials = sample.case, sorted(sample.every_trial, key=lambda t: (t.slot.rerun, t.slot))
    cells = "".join(_LETTERS[trial.outcome(sample.checks)] for trial in trials)
    if not any(check.gives_verdict for check in case.checks):
        cells = cells.replace("P", "S")  # only scored, so there was nothing to pass
    means = (
        {
            check.name: fmean(values)
            for check in case.checks
            if (values := [trial.scores[check.name] for trial in trials if check.name in trial.scores])
        }
        if any(trial.scores for trial in trials)
        else {}
    )
    first_score = next(
        (means[c.name] * (-1 if c.lower_is_better else 1) for c in case.checks if c.name in means), 0
    )
    blocked = [
        t.number for t in trials if any(t.outcomes.get(c.name) is Outcome.FAIL for c in case.blocking_checks)
    ]
    kind = _kind(cells, sample.not_run)
    turns = case.values.get("turns")
    asked = case.values.get("input", next(texts_in(turns), ""))
    shown = {
        "input": shorten(as_text(asked), 120),
        "tags": case.values["tags"],
        "numbers": [t.number for t in trials],
    }
    return {
        "run": run,
        "target": target,
        "baseline": is_baseline,
        "id": case.label,
        "kind": kind,
        "rank": 0 if blocked else _KINDS.index(kind) + 1,
        "merit": (cells.count("P") / max(1, len(cells)), first_score),
        "scores": dict(list(means.items())[:2]),
        "not_run": sample.not_run,
        "cells": cells,
        "reruns": len(sample.reruns),
        **({"held": True} if case.holdout else {**shown, "worst": _worst(trials, cells, blocked)}),
    }


def _kind(cells: str, not_run: int) -> str:
    if "F" in cells:
        return "flaky" if "P" in cells else "dead"
    if "E" in cells or not_run or not cells:
        return "incomplete"
    return "scored" if "S" in cells else "solid"


def _worst(trials: Sequence[Observation], cells: str, blocked: Sequence[int]) -> int | None:
    position = next((cells.index(letter) for letter in "FEPS" if letter in cells), None)
    return blocked[0] if blocked else None if position is None else trials[position].number


def _other_side(
    store: Store, run: Run, baseline: str | None, samples: Mapping[str, list[CaseSample]]
) -> tuple[str | None, list[CaseSample]]:
    """The baseline's trials, and their run where their outputs can still be read."""
    saved = run.saved_baseline if baseline == run.baseline else None
    if baseline is None or baseline in samples:
        return run.id, samples.get(baseline or "", [])
    id_, _, name = (f"{saved.run}:{saved.target}" if saved else baseline).partition(":")
    if id_ in store.run_ids(id_):
        other = store.run(id_)
        for target in (target for target in other.targets if name in ("", target.name)):
            return id_, list(
                map(as_shown, samples_of(target, other.cases, store.ledger(other).observations.values()))
            )
    return None, [
        sample_from_counts(c, saved.cases[c.label]) for c in run.cases if saved and c.label in saved.cases
    ]


def _comparison(found: Comparison, *sides: tuple[str | None, list[CaseSample]]) -> dict[str, Any]:
    changes = [
        *found.changes[: found.regressed][:_MOST_CHANGES],
        *found.changes[found.regressed :][:_MOST_CHANGES],
    ]
    by_label = [{sample.case.label: sample for sample in samples} for _, samples in sides]
    held = {sample.case.id for _, samples in sides for sample in samples if sample.case.holdout}

    def value(sample: CaseSample, trial: Observation) -> float | None:
        is_rate = found.metric == PASS_RATE
        return (
            float(trial.outcome(sample.checks) is Outcome.PASS) if is_rate else trial.scores.get(found.metric)
        )

    def pick(side: int, label: str, *, best: bool) -> tuple[str, int] | None:
        sample, run = by_label[side].get(label), sides[side][0]
        if run is None or sample is None or sample.case.id in held or not sample.trials:
            return None
        return run, (max if best else min)(sample.trials, key=lambda trial: value(sample, trial) or 0).number

    values = [
        [s.tally().passed / len(s.trials) for s in samples if s.trials]
        if found.metric == PASS_RATE
        else [score for s in samples for t in s.trials if (score := value(s, t)) is not None]
        for _, samples in sides
    ]
    return {
        **dataclasses.asdict(
            dataclasses.replace(found, changes=[], added=[], removed=[], edited=[], slices=found.slices[:100])
        ),
        "changes": [
            {
                **dataclasses.asdict(c),
                "lost": lost,
                "trials": [pick(0, c.id, best=lost), pick(1, c.id, best=not lost)],
            }
            for c in changes
            for lost in [c.candidate < c.baseline]
        ],
        "distribution": _histogram(values, (0, 1) if found.metric == PASS_RATE else None),
    }


def _histogram(sides: Sequence[Sequence[float]], ends: tuple[float, float] | None) -> dict[str, Any] | None:
    if not all(sides):
        return None
    low, high = ends or (min(map(min, sides)), max(map(max, sides)))
    bins = _BINS // 2 if ends else _BINS
    counts = [
        Counter(min(bins - 1, int((value - low) / ((high - low) or 1) * bins)) for value in side)
        for side in sides
    ]
    return {
        "low": low,
        "high": high,
        "shares": [[own[i] / own.total() for i in range(bins)] for own in counts],
    }


def _samples(rows: Sequence[Row]) -> dict[str, list[tuple[int, int]]]:
    """Failing and passing trials, drawn at random so that they are typical: each one's row and number."""
    luck, found = random.Random(0), {}
    for letter in "FP":
        every = [
            (index, number)
            for index, row in enumerate(rows)
            if not row["baseline"] and row["rank"]  # no tolerance covers a blocker
            for cell, number in zip(
                row["cells"][: len(row["cells"]) - row["reruns"]], row.get("numbers", ()), strict=False
            )
            if cell == letter
        ]
        found[letter] = luck.sample(every, min(len(every), _MOST_SAMPLES))
    return found


def trend(store: Store, suite: str, *, until: str = "9", case: str | None = None) -> list[dict[str, Any]]:
    summaries = [
        s
        for s in store.past.summaries(_MOST_RUNS, suite, noise=False, finished=True)
        if s.snapshot.started <= until
    ]
    points, models = [], dict[str, list[str]]()
    for past in past_runs(summaries[::-1], case or ""):
        moved = models.get(past.target, past.models) != past.models and "model" not in past.changed
        models[past.target] = past.models
        points.append(
            {**dataclasses.asdict(past), "changed": [*past.changed, *["the model that answered"] * moved]}
        )
    return points
