"""Calls and wrong SHIPs under `repeats: auto`, through the shipped schedule and gates."""

import csv
import math
import os
import random
from collections.abc import Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from suites import case, pass_chances

from nofluke.core.gate import Gate
from nofluke.core.ledger import Observation
from nofluke.core.run import Auto, PastResults, Run, TargetRecord
from nofluke.core.trial import Outcome, Slot, Status
from nofluke.engine.execute.schedule import main_schedule
from nofluke.engine.prepare.planned_repeats import BETTING_VERSION
from nofluke.features.plan.simulated_run import simulate
from nofluke.gates import MaxDrop, PassRate
from nofluke.runner.adaptive import AdaptiveSchedule

MAX_REPEATS = 10
RUNS_FOR_CALLS, RUNS_FOR_ERRORS = 1000, 5000
CRUXEVAL = {  # the method's reference calls: no history, with history, and with history and no opening round
    "gpt-4-0613_temp0.2": (395, 200, 91),
    "gpt-4-0613+cot_temp0.2": (441, 235, 147),
    "gpt-3.5-turbo-0613+cot_temp0.8": (603, 365, 300),
}
_OUTCOMES = {True: {"ok": Outcome.PASS}, False: {"ok": Outcome.FAIL}}


class Setting(NamedTuple):
    chances: Sequence[float]
    gate: Gate
    past: Sequence[float] | None = None  # the chances behind ten earlier repeats
    old: Sequence[float] | None = None  # the baseline's chances
    workers: int = 8
    min_repeats: int = 1
    failure_time: float = 1.0  # where a pass takes 1
    outages: float = 0.0  # the share of failures that come back as errors


def play(setting: Setting, seed: int) -> tuple[AdaptiveSchedule, int]:
    """One run in simulated time. Calls in flight when it stops are counted."""
    luck, cases = random.Random(seed), [case(index) for index in range(len(setting.chances))]
    chances = {"new": setting.chances, **({} if setting.old is None else {"old": setting.old})}
    planned = {found.id: setting.min_repeats for found in cases}
    targets = [TargetRecord(name, "python", "", True, True, [], planned) for name in chances]
    past = () if setting.past is None else np.random.default_rng(seed).binomial(10, setting.past)
    history = PastResults(steering={"new": {str(index): [passes, 10] for index, passes in enumerate(past)}})
    auto = Auto(MAX_REPEATS, setting.workers, BETTING_VERSION)
    run = Run("", "", "", seed, None, targets, cases, [], {}, baseline="old", auto=auto, past=history)
    schedule = main_schedule(run, [setting.gate])

    def answer(slot: Slot) -> tuple[Observation, float]:
        passed = bool(luck.random() < chances[slot.target][int(slot.case)])
        status = Status.UNAVAILABLE if not passed and luck.random() < setting.outages else Status.ANSWERED
        took = (1 if passed else setting.failure_time) * luck.uniform(0.9, 1.1)
        return Observation(0, slot, status, _OUTCOMES[passed], {}), took

    return schedule, simulate(schedule, setting.workers, answer)


def _share(setting: Setting, seeds: range) -> tuple[int, int, int]:
    ships = holds = calls = 0
    for seed in seeds:
        schedule, used = play(setting, seed)
        (gate_test,) = schedule.planners["new"].gate_tests
        ships, holds, calls = (
            ships + (gate_test.test.status == "pass"),
            holds + (gate_test.test.status == "fail"),
            calls + used,
        )
    return ships, holds, calls


def measure(pool: Executor, setting: Setting, runs: int) -> np.ndarray:
    """The share that ships, the share that is held, and the mean calls."""
    return (
        np.sum(list(pool.map(_share, [setting] * 10, [range(part, runs, 10) for part in range(10)])), axis=0)
        / runs
    )


def calls(pool: Executor) -> bool:
    print(
        f"\nMean calls in {RUNS_FOR_CALLS} runs, against 2,000 for ten repeats (the method's reference in "
        "brackets)\n"
    )
    print("| Suite | No history | With history | With history, min_repeats: 0 |\n|---|---|---|---|")
    within = True
    for name, references in CRUXEVAL.items() if "NOFLUKE_TEST_DATA" in os.environ else ():
        with Path(os.environ["NOFLUKE_TEST_DATA"], f"cruxeval/trials/{name}_output.csv").open() as file:
            rates = [row["trials"].count("P") / 10 for row in csv.DictReader(file)][:200]
        plain = Setting(rates, PassRate(round(float(np.mean(rates)) - 0.05, 6), name="gate"))
        settings = plain, plain._replace(past=rates), plain._replace(past=rates, min_repeats=0)
        found = [measure(pool, setting, RUNS_FOR_CALLS)[2] for setting in settings]
        print(f"| {name} | {' | '.join(f'{a:.0f} ({b})' for a, b in zip(found, references, strict=True))} |")
        within &= all(ours <= 1.15 * reference for ours, reference in zip(found, references, strict=True))
    if "NOFLUKE_TEST_DATA" not in os.environ:
        print("Skipped: NOFLUKE_TEST_DATA is not set.")
    return within


def wrong_decisions(pool: Executor) -> bool:
    chances = pass_chances("U", 0.8, 30)
    plain = Setting(chances, PassRate(0.8, name="gate"))
    settings = {
        "No history": plain,
        "Right history": plain._replace(past=chances),
        "Stale history, from a system at 0.95": plain._replace(past=pass_chances("U", 0.95, 30)),
        "Inverted history": plain._replace(past=1 - chances),
        "32 workers, failures ten times slower": plain._replace(workers=32, failure_time=10),
        "Half of the failures come back as errors": plain._replace(outages=0.5),
        "max_drop: 10%, at a drop of 10 points": plain._replace(
            gate=MaxDrop(0.1, name="gate"), old=pass_chances("U", 0.9, 30)
        ),
    }
    print(
        f"\nAt the limit: 30 U-shaped cases, {RUNS_FOR_ERRORS:,} runs\n\n| Setting | Wrong SHIP | HOLD "
        "|\n|---|---|---|"
    )
    worst = 0.0
    for title, setting in settings.items():
        ships, holds, _ = measure(pool, setting, RUNS_FOR_ERRORS)
        print(f"| {title} | {ships:.2%} | {holds:.2%} |", flush=True)
        worst = max(worst, ships)
    return worst <= 0.025 + 2 * math.sqrt(0.025 * 0.975 / RUNS_FOR_ERRORS)
