"""How often `nofluke choose` is right, and its calls: the shipped schedule and ranking, without a store."""

import itertools
import json
import os
import random
import statistics
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Executor
from pathlib import Path
from typing import NamedTuple

from suites import case, pass_chances

from nofluke.core.ledger import Observation
from nofluke.core.run import TargetRecord
from nofluke.core.trial import Outcome, Slot, Status
from nofluke.features.choose.evidence import Contest
from nofluke.features.choose.options import By
from nofluke.features.choose.schedule import ChoiceSchedule

ROUNDS = 10
RUNS = 500
MARGINS = (0.02, 0.05, 0.10, 0.20)
MOST_CALLS_AT_10_POINTS = 3300

RUNS_ON_THE_MARGIN = 200
MARGIN = 0.05
BEST_RATE = 0.85

OUTCOMES = {True: {"ok": Outcome.PASS}, False: {"ok": Outcome.FAIL}}


class Answer(NamedTuple):
    passed: bool
    cost: float


class Ended(NamedTuple):
    choice: str | None
    good_enough: str | None
    calls: int
    dollars: float


def simulate(names: list[str], cases: int, margin: float, answer: Callable[[Slot], Answer]) -> Ended:
    records = [case(index) for index in range(cases)]
    planned = {record.id: ROUNDS for record in records}
    targets = [TargetRecord(name, "python", name, True, True, None, planned) for name in names]
    schedule = ChoiceSchedule(Contest(targets, records, margin, By.COST), seed=0)
    calls, dollars = 0, 0.0
    while slots := schedule.draw():
        for slot in slots:
            passed, cost = answer(slot)
            schedule.consume(Observation(calls, slot, Status.ANSWERED, OUTCOMES[passed], {}, cost=cost))
            calls += 1
            dollars += cost
    ranking = schedule.evidence.ranking()
    return Ended(ranking.choice, ranking.good_enough, calls, dollars)


def humaneval_answers() -> dict[str, dict[str, list[Answer]]]:
    """The recorded answers, by model and by the case's number."""
    answers = {}
    for file in sorted(Path(os.environ["NOFLUKE_TEST_DATA"], "humaneval-models").glob("*.jsonl")):
        by_case = answers[file.stem] = defaultdict(list)
        for row in map(json.loads, file.read_text().splitlines()):
            by_case[row["id"].removeprefix("HumanEval/")].append(Answer(row["passed"], row["cost"]))
    return answers


class Replayed(NamedTuple):
    right_answer: str
    right: float
    wrong: float  # another target was chosen, or one that is not within the margin was called good enough
    calls: float
    dollars: float


def replay_humaneval(margin: float) -> Replayed:
    """Each trial is one of the five recorded for its model and case, drawn with replacement."""
    answers, luck = humaneval_answers(), random.Random(0)
    rows = {name: list(itertools.chain(*by_case.values())) for name, by_case in answers.items()}
    rates = {name: statistics.fmean(row.passed for row in rows[name]) for name in rows}
    good = [name for name in rows if rates[name] >= max(rates.values()) - margin]
    right_answer = min(good, key=lambda name: sum(row.cost for row in rows[name]))

    def answer(slot: Slot) -> Answer:
        return luck.choice(answers[slot.target][slot.case])

    runs = [simulate(list(answers), len(answers[right_answer]), margin, answer) for _ in range(RUNS)]
    return Replayed(
        right_answer,
        right=statistics.fmean(run.choice == right_answer for run in runs),
        wrong=statistics.fmean(
            run.choice not in (None, right_answer) or run.good_enough not in (None, *good) for run in runs
        ),
        calls=statistics.fmean(run.calls for run in runs),
        dollars=statistics.fmean(run.dollars for run in runs),
    )


class Setting(NamedTuple):
    targets: int
    cases: int
    kind: str  # of suite; see suites.py


def on_the_margin(setting: Setting) -> tuple[float, float]:
    """How often a cheaper target on the margin is called good enough, and how often a dearer one is chosen.

    The first is an error if they are a hair below the margin, and the second if they are a hair above it. No
    number of trials can tell those apart, so one simulation measures both.
    """
    luck = random.Random(0)
    names = [str(cost) for cost in range(1, setting.targets + 1)]
    *cheaper, best = names
    chances = {name: pass_chances(setting.kind, BEST_RATE - MARGIN, setting.cases) for name in cheaper}
    chances[best] = pass_chances(setting.kind, BEST_RATE, setting.cases)
    chances_as_lists = {name: by_case.tolist() for name, by_case in chances.items()}

    def answer(slot: Slot) -> Answer:
        return Answer(luck.random() < chances_as_lists[slot.target][int(slot.case)], float(slot.target))

    runs = [simulate(names, setting.cases, MARGIN, answer) for _ in range(RUNS_ON_THE_MARGIN)]
    cleared = statistics.fmean(run.good_enough in cheaper for run in runs)
    passed_over = statistics.fmean(run.choice not in (None, names[0]) for run in runs)
    return cleared, passed_over


def main(pool: Executor) -> bool:
    settings = list(itertools.starmap(Setting, itertools.product((2, 6), (20, 100), ("even", "U", "cliff"))))
    errors = list(pool.map(on_the_margin, settings))
    print("| Targets | Cases | Suite | Wrongly good enough | Wrongly passed over |\n|---|---|---|---|---|")
    for setting, (cleared, passed_over) in zip(settings, errors, strict=True):
        print(f"| {setting.targets} | {setting.cases} | {setting.kind} | {cleared:.1%} | {passed_over:.1%} |")
    is_rarely_wrong = all(max(shares) <= 0.05 for shares in errors)

    if "NOFLUKE_TEST_DATA" not in os.environ:
        print("HumanEval is skipped: NOFLUKE_TEST_DATA is not set.")
        return is_rarely_wrong
    replays = dict(zip(MARGINS, pool.map(replay_humaneval, MARGINS), strict=True))
    print("\n| Margin | Right answer | Chosen | Wrong | Calls | Dollars |\n|---|---|---|---|---|---|")
    for margin, found in replays.items():
        shares = f"{found.right:.1%} | {found.wrong:.1%}"
        print(
            f"| {margin:.0%} | {found.right_answer} | {shares} | {found.calls:,.0f} | {found.dollars:.2f} |"
        )
    at_10_points = replays[0.10]
    return is_rarely_wrong and at_10_points.right >= 0.95 and at_10_points.calls <= MOST_CALLS_AT_10_POINTS
