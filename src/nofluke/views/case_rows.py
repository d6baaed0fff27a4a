"""The grid of cases on a page: a row for each case of each target, and in it a cell for each trial.

A row's cells are one string, to keep a large run small. Each trial is a letter: P (pass), F (fail),
E (no evidence), or S (scored, where the case has no check to pass or fail).
"""

import random
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple, NotRequired, TypedDict

from nofluke.core.gate import CaseSample
from nofluke.core.ledger import Observation
from nofluke.core.run import CaseRecord
from nofluke.core.trial import Outcome
from nofluke.core.values import as_text, shorten, texts_in

_LETTERS = {Outcome.PASS: "P", Outcome.FAIL: "F", Outcome.ERROR: "E"}
_LETTERS_WORST_FIRST = "FEPS"
# The page's own words. A dead case never passes, a flaky one sometimes does, and a solid one always does.
_KINDS_WORST_FIRST = ("dead", "flaky", "incomplete", "scored", "solid")
_BLOCKER_RANK = 0

_LONGEST_INPUT = 120
_MOST_SCORES = 2
_MOST_TYPICAL_TRIALS = 20  # of each letter


class CaseRow(TypedDict):
    """One case of one target, as cases.js reads it."""

    run: str
    target: str
    baseline: bool  # whether the target is the baseline
    id: str
    kind: str
    rank: int  # 0 where a blocker failed, and otherwise the place of its kind, from 1
    scores: dict[str, float]  # means
    not_run: int
    cells: str
    reruns: int  # how many of the last cells are reruns
    # A held-back case has `held`, and none of the fields after it, so its trials cannot be opened.
    held: NotRequired[bool]
    input: NotRequired[str]
    tags: NotRequired[list[str]]
    numbers: NotRequired[list[int]]  # the number of the trial in each cell
    worst: NotRequired[int | None]  # the number of the trial to open first


class TypicalTrial(NamedTuple):
    """A trial drawn at random. The page gets it as a pair."""

    row: int  # its position among the rows
    number: int


def case_rows(run_id: str, samples: Mapping[str, list[CaseSample]], baseline: str | None) -> list[CaseRow]:
    """The rows for every target's samples: the candidates' before the baseline's, and the worst first."""
    rows_in_order = []
    for target, target_samples in samples.items():
        for sample in target_samples:
            trials = sorted(sample.every_trial, key=lambda trial: (trial.slot.rerun, trial.slot))
            own_count = len(trials) - len(sample.reruns)
            means = _mean_scores(sample.case, trials[:own_count])
            row = _row(run_id, target, sample, trials, means, is_baseline=target == baseline)
            pass_rate = row["cells"][:own_count].count("P") / max(1, own_count)
            order = (row["baseline"], row["rank"], pass_rate, _first_score_higher_better(sample.case, means))
            rows_in_order.append((order, row))
    rows_in_order.sort(key=lambda order_and_row: order_and_row[0])
    return [row for _, row in rows_in_order]


def _row(
    run_id: str,
    target: str,
    sample: CaseSample,
    trials: Sequence[Observation],
    means: Mapping[str, float],
    *,
    is_baseline: bool,
) -> CaseRow:
    case = sample.case
    cells = "".join(_LETTERS[trial.outcome(sample.checks)] for trial in trials)
    if not any(check.gives_verdict for check in case.checks):
        cells = cells.replace("P", "S")
    kind = _kind(cells, sample.not_run)
    blocker_failure = _first_blocker_failure(case, trials)
    row: CaseRow = {
        "run": run_id,
        "target": target,
        "baseline": is_baseline,
        "id": case.label,
        "kind": kind,
        "rank": _BLOCKER_RANK if blocker_failure else _KINDS_WORST_FIRST.index(kind) + 1,
        "scores": dict(list(means.items())[:_MOST_SCORES]),
        "not_run": sample.not_run,
        "cells": cells,
        "reruns": len(sample.reruns),
    }
    if case.holdout:
        row["held"] = True
        return row
    first_turn = next(texts_in(case.values.get("turns")), "")
    worst = blocker_failure or _worst_trial(trials, cells)
    row["input"] = shorten(as_text(case.values.get("input", first_turn)), _LONGEST_INPUT)
    row["tags"] = case.values["tags"]
    row["numbers"] = [trial.number for trial in trials]
    row["worst"] = worst.number if worst else None
    return row


def _mean_scores(case: CaseRecord, trials: Sequence[Observation]) -> dict[str, float]:
    """The mean of each score that some trial has, in the order of the case's checks."""
    scored = [trial for trial in trials if trial.scores]
    means = {}
    for check in case.checks:
        if scores := [trial.scores[check.name] for trial in scored if check.name in trial.scores]:
            means[check.name] = fmean(scores)
    return means


def _first_score_higher_better(case: CaseRecord, means: Mapping[str, float]) -> float:
    """The mean of the case's first score, negated if lower is better, so that it sorts worst first."""
    for check in case.checks:
        if check.name in means:
            return -means[check.name] if check.lower_is_better else means[check.name]
    return 0


def _kind(cells: str, not_run: int) -> str:
    if "F" in cells:
        return "flaky" if "P" in cells else "dead"
    if "E" in cells or not_run or not cells:
        return "incomplete"
    return "scored" if "S" in cells else "solid"


def _first_blocker_failure(case: CaseRecord, trials: Sequence[Observation]) -> Observation | None:
    blockers = [check.name for check in case.blocking_checks]
    for trial in trials:
        if any(trial.outcomes.get(name) is Outcome.FAIL for name in blockers):
            return trial
    return None


def _worst_trial(trials: Sequence[Observation], cells: str) -> Observation | None:
    for letter in _LETTERS_WORST_FIRST:
        if letter in cells:
            return trials[cells.index(letter)]
    return None


def typical_trials(rows: Sequence[CaseRow]) -> dict[str, list[TypicalTrial]]:
    """Some of the candidates' failing ("F") and passing ("P") trials, to show what a pass rate looks like."""
    generator = random.Random(0)  # the same run must give the same page
    typical = {}
    for letter in "FP":
        trials = [
            TypicalTrial(position, number)
            for position, row in enumerate(rows)
            for number in _tolerable_trials(row, letter)
        ]
        typical[letter] = generator.sample(trials, min(len(trials), _MOST_TYPICAL_TRIALS))
    return typical


def _tolerable_trials(row: CaseRow, letter: str) -> list[int]:
    """The numbers of a row's trials with this letter, among those that a required pass rate speaks of."""
    if row["baseline"] or row["rank"] == _BLOCKER_RANK:  # no tolerance covers a blocker
        return []
    without_reruns = row["cells"][: len(row["cells"]) - row["reruns"]]
    numbers = row.get("numbers", ())
    return [number for cell, number in zip(without_reruns, numbers, strict=False) if cell == letter]
