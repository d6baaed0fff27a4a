"""A pull request's gate: a collected baseline, continued runs, and following the advice.

The schedule, the gates and the forecast are the shipped ones. Only the answers are simulated, from each
case's chance of passing. Every run has its own cases, drawn afresh, and its own baseline.
"""

import csv
import functools
import os
import random
import statistics
from collections.abc import Callable
from concurrent.futures import Executor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from suites import CHECKS, case

from nofluke.core.gate import Gate, GateStatus
from nofluke.core.ledger import Ledger, Observation
from nofluke.core.limits import MOST_COLLECTED_ROUNDS
from nofluke.core.run import Auto, Run, TargetRecord
from nofluke.core.run_end import GOOD_CHANCE, Continuation, Forecast
from nofluke.core.snapshot import CaseCounts, Snapshot, content_of
from nofluke.core.suite_sections import Budget
from nofluke.core.trial import Outcome, Slot, Status
from nofluke.engine.execute.draws import samples_among
from nofluke.engine.execute.forecast import forecast
from nofluke.engine.execute.schedule import main_schedule
from nofluke.engine.prepare.planned_repeats import BETTING_VERSION
from nofluke.features.plan.simulated_run import simulate
from nofluke.gates import MaxDrop, PassRate
from nofluke.gates.baseline_depth import FEWEST_ROUNDS, Depth
from nofluke.gates.outcome import decide_gate

MARGIN = 0.05
MAX_REPEATS, WORKERS, FIXED_REPEATS = 20, 8, 5  # a suite's defaults
CONTINUATIONS, CALLS_EACH = 5, 600
_FILES = {"gpt-4": "gpt-4-0613+cot_temp0.2", "gpt-3.5": "gpt-3.5-turbo-0613+cot_temp0.8"}
_EVEN_CHANCE = 0.9
_BETTER_CHANCES = np.array([0.912, 0.92, 0.93, 0.94, 0.95, 0.96, 0.975, 0.99])
_WEIGHTED_RUNS = 2400
_OUTCOMES = {True: {"ok": Outcome.PASS}, False: {"ok": Outcome.FAIL}}


class Cases(NamedTuple):
    """A kind of suite: CRUXEval's per-case rates for a model, or "even", where all cases are alike."""

    source: str
    size: int
    runs: int  # for each figure; the suites that have a target to meet get more

    def __str__(self) -> str:
        return f"{self.source}, {self.size} cases"

    def chances(self, luck: np.random.Generator) -> np.ndarray:
        if self.source == "even":
            return np.full(self.size, _EVEN_CHANCE)
        return luck.choice(_cruxeval_rates(self.source), self.size, replace=False)


SMALL, LARGE = Cases("gpt-4", 30, runs=1000), Cases("gpt-4", 100, runs=1000)
EVEN = Cases("even", 30, runs=400)
SUITES = [SMALL, LARGE, Cases("gpt-3.5", 30, runs=400), EVEN]


@functools.cache
def _cruxeval_rates(model: str) -> list[float]:
    with Path(os.environ["NOFLUKE_TEST_DATA"], f"cruxeval/trials/{_FILES[model]}_output.csv").open() as file:
        return [row["trials"].count("P") / len(row["trials"]) for row in csv.DictReader(file)]


def spread_drop(chances: np.ndarray, drop: float) -> np.ndarray:
    """Every case loses the same share of its passes."""
    return chances * (1 - drop / chances.mean())


def concentrated_drop(chances: np.ndarray, drop: float) -> np.ndarray:
    """A few cases break altogether, and one in part."""
    lost_before = np.cumsum(chances) - chances
    return chances - np.clip(drop * len(chances) - lost_before, 0, chances)


def collected_baseline(chances: np.ndarray, luck: np.random.Generator) -> Snapshot:
    """A baseline with as many rounds as `nofluke baseline --collect` would run."""
    passes, rounds, more_rounds = np.zeros(len(chances), dtype=int), 0, FEWEST_ROUNDS
    while more_rounds:
        passes += luck.binomial(more_rounds, chances)
        rounds += more_rounds
        depth = Depth.of_counts(passes.tolist(), [rounds] * len(chances), MARGIN)
        more_rounds = min(depth.rounds_to_add, MOST_COLLECTED_ROUNDS - rounds)
    content, checks = content_of(case(0).values, []), {"ok": CHECKS[0].fingerprint}
    cases = {
        str(index): CaseCounts(content, checks, {"P": passed, "F": rounds - passed})
        for index, passed in enumerate(passes.tolist())
    }
    return Snapshot("", "old", "", "", None, "", {}, [], None, None, [], cases)


class SimulatedRun:
    """A run that keeps its trials, as the store does, so that it can be continued."""

    def __init__(
        self, chances: np.ndarray, gate: Gate, seed: int, *, auto: bool, baseline: Snapshot | None = None
    ) -> None:
        cases = [case(index) for index in range(len(chances))]
        planned = {record.id: 1 if auto else FIXED_REPEATS for record in cases}
        self._target = TargetRecord("new", "python", "", True, True, [], planned)
        settings = Auto(MAX_REPEATS, WORKERS, BETTING_VERSION) if auto else None
        self._run = Run(
            "", "", "", seed, None, [self._target], cases, [], {}, saved_baseline=baseline, auto=settings
        )
        self._chances, self._gate, self._luck = chances.tolist(), gate, random.Random(seed)
        self._trials: dict[Slot, Observation] = {}
        self._continuations: list[Continuation] = []

    @property
    def calls(self) -> int:
        return len(self._trials)

    @property
    def passes(self) -> int:
        return sum(trial.outcomes["ok"] is Outcome.PASS for trial in self._trials.values())

    def allow_more(self, calls: int) -> None:
        so_far = self._continuations[-1].most_trials if self._continuations else self.calls
        self._continuations.append(Continuation(so_far + calls, WORKERS, so_far))

    def decide(self) -> GateStatus:
        """Makes the calls that are due. Those in flight when it is decided are counted."""
        schedule = main_schedule(self._run, [self._gate], self._continuations)
        simulate(schedule, WORKERS, self._answer)
        has_bets = self._run.auto or self._continuations
        settled = schedule.settled().get("new", {}).get("gate", {}) if has_bets else {}
        samples = samples_among(self._run, self._target, self._trials)
        return decide_gate(self._gate, "new", samples, settled).status

    def forecast(self) -> Forecast | None:
        ledger = Ledger(self._trials, calls=self.calls)
        return forecast(self._run, [self._gate], ledger, self._continuations, Budget())

    def _answer(self, slot: Slot) -> tuple[Observation, float]:
        if slot not in self._trials:
            passed = self._luck.random() < self._chances[int(slot.case)]
            self._trials[slot] = Observation(0, slot, Status.ANSWERED, _OUTCOMES[passed], {})
        return self._trials[slot], self._luck.uniform(0.9, 1.1)


class Played(NamedTuple):
    status: GateStatus
    calls: int
    baseline_rounds: int = 0


def against_baseline(cases: Cases, drop: float, how: Callable, continued: bool, seed: int) -> Played:
    luck = np.random.default_rng(seed)
    chances = cases.chances(luck)
    baseline = collected_baseline(chances, luck)
    run = SimulatedRun(how(chances, drop), MaxDrop(MARGIN, name="gate"), seed, auto=True, baseline=baseline)
    status = run.decide()
    if continued and status is GateStatus.INCONCLUSIVE:
        status = _continued(run)
    return Played(status, run.calls, baseline.cases["0"].trials)


def at_the_limit(cases: Cases, auto: bool, seed: int) -> Played:
    chances = cases.chances(np.random.default_rng(seed))
    run = SimulatedRun(chances, PassRate(min(float(chances.mean()), 0.999), name="gate"), seed, auto=auto)
    status = run.decide()
    if status is GateStatus.INCONCLUSIVE:
        status = _continued(run)
    return Played(status, run.calls)


def weighted_wrong_ship(seed: int) -> float:
    """One run's part in an importance-sampled estimate of the even suite's wrong SHIPs after `auto`.

    That rate is so near its bound that counting cannot tell the two apart. So the run is played on a better
    suite, which mostly ships, and counts by how likely its results would have been at the limit.
    """
    chances = np.full(EVEN.size, _BETTER_CHANCES[seed % len(_BETTER_CHANCES)])
    run = SimulatedRun(chances, PassRate(_EVEN_CHANCE, name="gate"), seed, auto=True)
    status = run.decide()
    if status is GateStatus.INCONCLUSIVE:
        status = _continued(run)
    if status is not GateStatus.PASS:
        return 0.0
    for_passes = run.passes * np.log(_BETTER_CHANCES / _EVEN_CHANCE)
    for_failures = (run.calls - run.passes) * np.log((1 - _BETTER_CHANCES) / (1 - _EVEN_CHANCE))
    return float(1 / np.exp(for_passes + for_failures).mean())


def _continued(run: SimulatedRun) -> GateStatus:
    # A continuation starts only where the one before it has ended undecided, so one pass plays them all.
    for _ in range(CONTINUATIONS):
        run.allow_more(CALLS_EACH)
    return run.decide()


class Advised(NamedTuple):
    forecast: Forecast
    was_decided: bool | None  # None where no number of calls was advised


def following_advice(cases: Cases, kind: str, seed: int) -> Advised | None:
    """A run whose true rate is within six points of the limit, or None if it is decided at once."""
    luck = np.random.default_rng(seed)
    chances, clearance = cases.chances(luck), luck.uniform(-0.06, 0.06)
    if kind == "saved":
        today = np.minimum(spread_drop(chances, MARGIN - clearance), 1)
        baseline = collected_baseline(chances, luck)
        run = SimulatedRun(today, MaxDrop(MARGIN, name="gate"), seed, auto=True, baseline=baseline)
    else:
        gate = PassRate(min(float(chances.mean() - clearance), 0.99), name="gate")
        run = SimulatedRun(chances, gate, seed, auto=kind == "auto")
    advice = run.forecast() if run.decide() is GateStatus.INCONCLUSIVE else None
    if advice is None:
        return None
    if advice.chance < GOOD_CHANCE:
        return Advised(advice, None)
    run.allow_more(advice.calls)
    return Advised(advice, run.decide() is not GateStatus.INCONCLUSIVE)


def _play(pool: Executor, runs: int, play: Callable, *arguments: object) -> list:
    return list(pool.map(functools.partial(play, *arguments), range(runs), chunksize=20))


def _share(played: list[Played], status: GateStatus) -> float:
    return statistics.fmean(run.status is status for run in played)


def _mean_calls(played: list[Played]) -> float:
    return statistics.fmean(run.calls for run in played)


def _needs_data(part: Callable[[Executor], bool]) -> Callable[[Executor], bool]:
    def run_part(pool: Executor) -> bool:
        if "NOFLUKE_TEST_DATA" in os.environ:
            return part(pool)
        print("Skipped: NOFLUKE_TEST_DATA is not set.")
        return True

    return run_part


@_needs_data
def saved_baseline(pool: Executor) -> bool:
    least_shipped = {SMALL: 0.93, LARGE: 0.98}
    print("\nmax_drop: 5% under auto\n")
    print(
        "| Suite | Baseline's rounds | Unchanged: SHIP, calls, HOLD | 10 points down: HOLD, calls "
        "| At the margin: SHIP, few cases or all |\n|---|---|---|---|---|"
    )
    is_met = True
    for cases in SUITES:
        same = _play(pool, cases.runs, against_baseline, cases, 0, spread_drop, False)
        worse = [
            _play(pool, cases.runs // 2, against_baseline, cases, 2 * MARGIN, how, False)
            for how in (concentrated_drop, spread_drop)
        ]
        wrong = [
            _share(_play(pool, cases.runs, against_baseline, cases, MARGIN, how, False), GateStatus.PASS)
            for how in (concentrated_drop, spread_drop)
        ]
        shipped, calls = _share(same, GateStatus.PASS), _mean_calls(same)
        held = min(_share(played, GateStatus.FAIL) for played in worse)
        print(
            f"| {cases} | {statistics.median(run.baseline_rounds for run in same):.0f} "
            f"| {shipped:.1%}, {calls:.0f}, {_share(same, GateStatus.FAIL):.1%} "
            f"| {held:.1%}, {max(map(_mean_calls, worse)):.0f} | {wrong[0]:.1%}, {wrong[1]:.1%} |",
            flush=True,
        )
        if cases in least_shipped:
            is_met &= (
                shipped >= least_shipped[cases] and calls <= 230 and held >= 0.98 and max(wrong) <= 0.025
            )
    return is_met


@_needs_data
def continued(pool: Executor) -> bool:
    print(f"\nWrong SHIP at the limit, after {CONTINUATIONS} times --more {CALLS_EACH}\n")
    print("| Suite | After auto | After fixed repeats |\n|---|---|---|")
    is_met = True
    for cases in SUITES:
        auto, fixed = (
            _share(_play(pool, cases.runs, at_the_limit, cases, is_auto), GateStatus.PASS)
            for is_auto in (True, False)
        )
        print(f"| {cases} | {auto:.1%} | {fixed:.1%} |", flush=True)
        if cases == EVEN:
            weights = _play(pool, _WEIGHTED_RUNS, weighted_wrong_ship)
            auto, error = statistics.fmean(weights), statistics.stdev(weights) / len(weights) ** 0.5
            print(f"| {cases}, by importance sampling | {auto:.2%} ± {error:.2%} | |")
        is_met &= auto <= 0.025 and fixed <= 0.035
    saved = _share(
        _play(pool, SMALL.runs, against_baseline, SMALL, MARGIN, spread_drop, True), GateStatus.PASS
    )
    print(f"\nAgainst a saved baseline, after auto ({SMALL}): {saved:.1%}")
    return is_met and saved <= 0.025


@_needs_data
def advice(pool: Executor) -> bool:
    print("\nFollowing the advice, within six points of the limit\n")
    print("| Suite | Run | Undecided | Given an 80% chance | Then decided |\n|---|---|---|---|---|")
    is_met = True
    for cases in SUITES:
        for kind in ("auto", "fixed", "saved") if cases == SMALL else ("auto", "fixed"):
            undecided = list(filter(None, _play(pool, cases.runs, following_advice, cases, kind)))
            followed = [run.was_decided for run in undecided if run.was_decided is not None]
            decided = statistics.fmean(followed or [0])
            print(
                f"| {cases} | {kind} | {len(undecided):,} | {len(followed):,} | {decided:.0%} |", flush=True
            )
            if cases.source == "gpt-4" and kind != "fixed":
                is_met &= decided >= GOOD_CHANCE
    return is_met
