"""How often the signs of dependent trials are seen, falsely and truly, through the shipped schedules."""

import itertools
import random
from collections.abc import Sequence
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np
from suites import FAIL, PASS, case, pass_chances

from nofluke.core.ledger import Observation
from nofluke.core.run import Auto, PastResults, Run, TargetRecord
from nofluke.core.run_end import Continuation
from nofluke.core.trial import Slot
from nofluke.engine.execute.schedule import main_schedule
from nofluke.engine.prepare.planned_repeats import BETTING_VERSION
from nofluke.engine.report.dependence import dependence_of
from nofluke.features.plan.simulated_run import simulate
from nofluke.gates import PassRate
from nofluke.gates.samples import samples_of

RUNS = 200
RATE = 0.85  # both the suites' and the gate's, so that `auto` draws for long
MOST_FALSE_ALARMS = 0.02


class Setting(NamedTuple):
    kind: str = "U"
    cases: int = 30
    repeats: int = 5  # with `max_repeats`, the opening rounds
    max_repeats: int | None = None
    more: int = 0  # calls that `--more` may add
    workers: int = 8
    failure_time: float = 1.0  # where a pass takes 1
    bad_calls: range = range(0)
    bad_factor: float = 1.0  # on the chance of passing, in `bad_calls`
    is_cached: bool = False
    history: int = 20  # earlier repeats


def _earlier_run(setting: Setting, chances: Sequence[float], seed: int) -> PastResults:
    passes = np.random.default_rng(seed).binomial(setting.history, chances).tolist()
    flaky = {
        str(index): [count, setting.history]
        for index, count in enumerate(passes)
        if 0 < count < setting.history
    }
    return PastResults(flaky={"new": flaky})


def is_flagged(setting: Setting, seed: int) -> bool:
    """Plays one run in simulated time, and numbers its trials as the store does: as they finish."""
    luck, chances = random.Random(seed), pass_chances(setting.kind, RATE, setting.cases)
    cases = [case(index) for index in range(setting.cases)]
    target = TargetRecord("new", "python", "", True, True, [], {each.id: setting.repeats for each in cases})
    auto = Auto(setting.max_repeats, setting.workers, BETTING_VERSION) if setting.max_repeats else None
    past = _earlier_run(setting, chances, seed)
    run = Run("", "", "", seed, None, [target], cases, [], {}, auto=auto, past=past)
    planned = setting.cases * setting.repeats
    continuations = [Continuation(planned + setting.more, setting.workers, planned)] if setting.more else []
    calls = itertools.count()
    cache: dict[str, bool] = {}

    def answer(slot: Slot) -> tuple[Observation, float]:
        factor = setting.bad_factor if next(calls) in setting.bad_calls else 1
        passed = bool(luck.random() < factor * chances[int(slot.case)])
        if setting.is_cached:
            passed = cache.setdefault(slot.case, passed)
        took = (1 if passed else setting.failure_time) * luck.uniform(0.9, 1.1)
        return (PASS if passed else FAIL)._replace(slot=slot, latency=took), took

    finished: list[Observation] = []
    schedule = main_schedule(run, [PassRate(RATE, name="gate")], continuations)
    simulate(schedule, setting.workers, answer, finished.append)
    stored = [trial._replace(number=number) for number, trial in enumerate(finished, 1)]
    return dependence_of(run, target, samples_of(target, cases, stored), continuations) is not None


def _print_row(pool: Executor, title: str, setting: Setting) -> list[float]:
    shares = []
    for kind in ("U", "even"):
        flags = pool.map(is_flagged, [setting._replace(kind=kind)] * RUNS, range(RUNS), chunksize=50)
        shares.append(sum(flags) / RUNS)
    print(f"| {title} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)
    return shares


def main(pool: Executor) -> bool:
    auto = Setting(repeats=1, max_repeats=10)
    continued = Setting(more=300)
    slow_failures = {"workers": 64, "failure_time": 10}
    independent = {
        "5 repeats": Setting(),
        "20 repeats": Setting(repeats=20),
        "5 repeats, slow failures": Setting(**slow_failures),
        "`auto`": auto,
        "`auto`, slow failures": auto._replace(**slow_failures),
        "`auto`, 200 cases": auto._replace(cases=200, max_repeats=4),
        "5 repeats, and 300 more calls": continued,
        "The same, slow failures": continued._replace(**slow_failures),
    }
    dependent = {
        "5 repeats; 30 calls pass half as often": Setting(bad_calls=range(60, 90), bad_factor=0.5),
        "20 repeats; 120 calls pass half as often": Setting(
            repeats=20, bad_calls=range(240, 360), bad_factor=0.5
        ),
        "20 repeats; 120 calls pass 0.8 as often": Setting(
            repeats=20, bad_calls=range(240, 360), bad_factor=0.8
        ),
        "`auto`; 30 calls fail": auto._replace(bad_calls=range(60, 90), bad_factor=0),
        "5 repeats and more; 30 of the later calls fail": continued._replace(
            bad_calls=range(180, 210), bad_factor=0
        ),
        "A cache, 5 repeats": Setting(is_cached=True),
        "A cache, 5 repeats, a history of only 5": Setting(is_cached=True, history=5),
        "A cache, `auto`": auto._replace(is_cached=True),
    }
    print(
        f"\nFlagged as dependent, of {RUNS} runs\n\n| Independent trials | U-shaped | Even |\n|---|---|---|"
    )
    worst = max(max(_print_row(pool, title, setting)) for title, setting in independent.items())
    print("\n| Dependent trials | U-shaped | Even |\n|---|---|---|")
    for title, setting in dependent.items():
        _print_row(pool, title, setting)
    return worst <= MOST_FALSE_ALARMS
