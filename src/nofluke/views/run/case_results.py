"""One target's trials of one case: a cell of the results table.

To keep a large run small, each trial is one letter of a string: P (pass), F (fail), E (no evidence), or
S (scored, where the case has no check to pass or fail). The planned trials come first, then later attempts,
then reruns. Only the planned ones are counted, as in the JSON report.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from nofluke.core.gate import CaseSample
from nofluke.core.ledger import Observation
from nofluke.core.run import CaseRecord
from nofluke.core.trial import Outcome, Status
from nofluke.core.units import dollars, number_text, passes_text, seconds
from nofluke.stats.repeats import quantile
from nofluke.views.parts.badges import OUTCOMES, SCORED, Badge

CaseKind = Literal["never", "not_yet", "sometimes", "incomplete", "scored", "always"]

# The worst first.
CASE_KINDS: dict[CaseKind, Badge] = {
    "never": Badge("bad", "✕", "Never passes"),
    "not_yet": Badge("bad", "✕", "No pass so far"),
    "sometimes": Badge("open", "~", "Sometimes passes"),
    "incomplete": Badge("plain", "?", "Incomplete"),
    "scored": SCORED,
    "always": Badge("good", "✓", "Always passes"),
}
LETTER_BADGES = {"F": OUTCOMES["fail"], "E": OUTCOMES["error"], "P": OUTCOMES["pass"], "S": SCORED}

_LETTERS = {Outcome.PASS: "P", Outcome.FAIL: "F", Outcome.ERROR: "E"}
_LETTERS_WORST_FIRST = "".join(LETTER_BADGES)
_MOST_ANSWERS = 50


@dataclass(frozen=True, slots=True)
class Figure:
    value: float  # to sort by. Of a score, it is negated if lower is better
    text: str


@dataclass(frozen=True, slots=True)
class Answer:
    """The planned trials that gave one and the same output."""

    trial: int  # the number of the worst of them
    letters: str


@dataclass(frozen=True, slots=True)
class CaseResults:
    target: str
    kind: CaseKind
    tally: str
    letters: str
    rank: int = 0  # among all the table's cells, from the worst
    attempts: int = 0  # how many of the letters are later attempts
    reruns: int = 0
    not_run: int = 0
    failed_a_blocker: bool = False
    checks: Mapping[str, str] | None = None  # for each that can fail, a letter for each planned trial
    scores: Mapping[str, Figure] | None = None  # means
    cost: Figure | None = None  # the mean
    latency: Figure | None = None  # the median
    run: str | None = None  # only if it is not the page's
    # A held-back case has none of these, so its trials cannot be opened.
    trials: Sequence[int] = ()  # the number of the trial behind each letter
    worst: int | None = None  # the trial to open first
    answers: Sequence[Answer] = ()  # the worst, and then the commonest first
    other_answers: int = 0


def case_results(
    target: str, sample: CaseSample, *, other_run: str | None = None, has_outputs: bool = True
) -> CaseResults:
    case = sample.case
    planned = _in_order(sample.trials)
    trials = [*planned, *_in_order(sample.later_attempts), *_in_order(sample.reruns)]
    letters = "".join(_LETTERS[trial.outcome(sample.checks)] for trial in trials)
    if not any(check.gives_verdict for check in case.checks):
        letters = letters.replace("P", "S")
    planned_letters = letters[: len(planned)]
    rerun_letters = letters[len(letters) - len(sample.reruns) :]

    blocker_failure = _first_blocker_failure(case, trials)
    worst = blocker_failure or _worst_trial(trials, letters)
    answers = _answers(planned, planned_letters) if has_outputs and not case.holdout else []
    costs = [trial.cost for trial in planned if trial.cost is not None]
    latencies = sorted(trial.latency for trial in planned if trial.latency is not None)
    return CaseResults(
        target=target,
        kind=_kind(planned_letters + rerun_letters, sample.not_run),
        tally=_tally(planned_letters, rerun_letters, sample.not_run),
        letters=letters,
        attempts=len(sample.later_attempts),
        reruns=len(sample.reruns),
        not_run=sample.not_run,
        failed_a_blocker=blocker_failure is not None,
        checks=_check_letters(case, planned) or None,
        scores=_mean_scores(case, planned) or None,
        cost=Figure(mean := fmean(costs), dollars(mean)) if costs else None,
        latency=Figure(round(median := quantile(latencies, 0.5), 6), seconds(median)) if latencies else None,
        run=other_run,
        trials=() if case.holdout else [trial.number for trial in trials],
        worst=worst.number if worst and not case.holdout else None,
        answers=answers[:_MOST_ANSWERS],
        other_answers=len(answers[_MOST_ANSWERS:]),
    )


def badness(results: CaseResults) -> tuple[bool, int, float, float]:
    """A key that sorts the worst first."""
    planned = results.letters[: len(results.letters) - results.attempts - results.reruns]
    first_score = next((score.value for score in (results.scores or {}).values()), math.inf)
    pass_rate = planned.count("P") / max(1, len(planned))
    return not results.failed_a_blocker, list(CASE_KINDS).index(results.kind), pass_rate, first_score


def _in_order(trials: Sequence[Observation]) -> list[Observation]:
    return sorted(trials, key=lambda trial: trial.slot)


def _kind(letters: str, not_run: int) -> CaseKind:
    if "F" in letters and ("P" in letters or "S" in letters):
        return "sometimes"
    if "F" in letters:
        return "not_yet" if not_run else "never"
    if "E" in letters or not_run or not letters:
        return "incomplete"
    return "scored" if "S" in letters else "always"


def _tally(planned: str, reruns: str, not_run: int) -> str:
    if not planned:
        return "not run"
    if "S" in planned:
        parts = [f"{planned.count('S')} of {len(planned)} scored"]
    else:
        parts = [passes_text(planned.count("P"), len(planned), reruns.count("P"), len(reruns))]
    if "E" in planned:
        parts.append(f"no evidence from {planned.count('E')}")
    if not_run:
        parts.append(f"{not_run:,} more not run")
    return ", ".join(parts)


def _check_letters(case: CaseRecord, trials: Sequence[Observation]) -> dict[str, str]:
    def letter(trial: Observation, check: str, *, is_blocker: bool) -> str:
        # As in the report: a crash fails an ordinary check, and gives a blocker nothing to see.
        if is_blocker and not case.blocker and trial.status is Status.CRASHED:
            return "E"
        return _LETTERS[trial.outcome((check,))]

    return {
        check.name: "".join(letter(trial, check.name, is_blocker=check.blocker) for trial in trials)
        for check in case.checks
        if check.gives_verdict and trials
    }


def _mean_scores(case: CaseRecord, trials: Sequence[Observation]) -> dict[str, Figure]:
    means = {}
    for check in case.checks:
        if scores := [trial.scores[check.name] for trial in trials if check.name in trial.scores]:
            mean = fmean(scores)
            means[check.name] = Figure(-mean if check.lower_is_better else mean, number_text(mean))
    return means


def _answers(trials: Sequence[Observation], letters: str) -> list[Answer]:
    positions_by_output: dict[tuple[Status, int], list[int]] = {}
    for position, trial in enumerate(trials):
        positions_by_output.setdefault((trial.status, trial.output_hash), []).append(position)
    answers = []
    for positions in positions_by_output.values():
        positions.sort(key=lambda position: _LETTERS_WORST_FIRST.index(letters[position]))
        answers.append(Answer(trials[positions[0]].number, "".join(letters[at] for at in positions)))
    answers.sort(key=lambda answer: (_LETTERS_WORST_FIRST.index(answer.letters[0]), -len(answer.letters)))
    worst, others = answers[:1], answers[1:]
    return [*worst, *sorted(others, key=lambda answer: -len(answer.letters))]


def _first_blocker_failure(case: CaseRecord, trials: Sequence[Observation]) -> Observation | None:
    blockers = [check.name for check in case.blocking_checks]
    for trial in trials:
        if any(trial.outcomes.get(name) is Outcome.FAIL for name in blockers):
            return trial
    return None


def _worst_trial(trials: Sequence[Observation], letters: str) -> Observation | None:
    for letter in _LETTERS_WORST_FIRST:
        if letter in letters:
            return trials[letters.index(letter)]
    return None
