"""How often patterns are reported, falsely and truly, and what they cost: python benchmarks/patterns.py

It runs the shipped code, from the cases and trials to the patterns. With NOFLUKE_TEST_DATA, it also shuffles
the outcomes of tau-bench and LLMDrift. `python benchmarks/patterns.py time` measures only the cost.
"""

import dataclasses
import functools
import itertools
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import Executor, ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from suites import CHECKS, FAIL, PASS, pass_chances

import nofluke
from nofluke.core.gate import CaseSample
from nofluke.core.pattern import Pattern
from nofluke.core.run import CaseRecord
from nofluke.core.trial import Evidence, Slot, ToolCall, Trial
from nofluke.core.values import Fields
from nofluke.engine.history.stored_runs import stored_run
from nofluke.engine.report.patterns.chosen_trials import ChosenTrials, choose_trials
from nofluke.engine.report.patterns.find import patterns_in
from nofluke.gates.samples import samples_of
from nofluke.store.trial_batches import trials_by_number

NULL_RUNS = 1000
POWER_RUNS = 200
TIMED_RUNS = 5
MOST_FALSE_RUNS = 0.05

WORDS = [f"word{index}" for index in range(200)]
TOOLS = [f"tool{index}" for index in range(20)]
PLANTED = "planted"
PLANTED_SHARE = 0.2


class Setting(NamedTuple):
    kind: str = "U"
    rate: float = 0.85
    cases: int = 100
    repeats: tuple[int, ...] = (5,)  # each case has one of these
    more_after_failure: int = 0  # trials for a case that failed, as `repeats: auto` favours those
    planted: str | None = None  # "tool", on some trials; "tag", on some cases; or "marker", a tool of those
    planted_failures: float = 0.0  # the chance that a trial with it fails anyway


def simulated_patterns(setting: Setting, seed: int) -> list[Pattern]:
    luck = random.Random(seed)
    chances = list(_chances(setting.kind, setting.rate, setting.cases))
    luck.shuffle(chances)
    samples, trials = [], {}
    for index, chance in enumerate(chances):
        is_marked = setting.planted in ("tag", "marker") and luck.random() < PLANTED_SHARE
        tags = [luck.choice("abcde"), *([PLANTED] if is_marked and setting.planted == "tag" else [])]
        values = Fields(id=str(index), tags=tags, input=" ".join(luck.sample(WORDS, luck.randint(10, 40))))
        # Each case has its habits, so its trials are alike in their facts as well as in their outcomes.
        habits = {tool: luck.betavariate(0.5, 1) for tool in TOOLS}
        if setting.planted == "tool":
            habits[PLANTED] = PLANTED_SHARE
        elif setting.planted == "marker":
            habits[PLANTED] = 0.8 if is_marked else 0.05

        observations = []
        planned = repeats = luck.choice(setting.repeats)
        while len(observations) < repeats:
            slot = Slot("", str(index), len(observations))
            calls = tuple(ToolCall(tool, {}) for tool, habit in habits.items() if luck.random() < habit)
            is_harmed = is_marked or (setting.planted == "tool" and ToolCall(PLANTED, {}) in calls)
            passed = luck.random() < chance * (1 - setting.planted_failures if is_harmed else 1)
            if not passed:
                repeats = planned + setting.more_after_failure
            observations.append((PASS if passed else FAIL)._replace(number=len(trials), slot=slot))
            captured, output = Evidence.OUTPUT | Evidence.TOOL_CALLS, "x" * luck.randint(1, 500)
            trials[len(trials)] = Trial(slot, captured=captured, output=output, steps=calls)
        case = CaseRecord(str(index), values, False, CHECKS)
        samples.append(CaseSample(case, ("ok",), planned, observations))
    return [found.pattern for found in patterns_in(choose_trials(samples), trials.items())]


_chances = functools.cache(pass_chances)


@functools.cache
def _public_run(file: str) -> tuple[ChosenTrials, dict[int, Trial]]:
    target = {"recorded": str(Path(os.environ["NOFLUKE_TEST_DATA"], file))}
    check = {"recorded": "directly_usable"}
    if file.startswith("tau-bench"):
        target["fields"], check = {"id": "task_id", "messages": "traj"}, {"recorded": "reward"}
    with tempfile.TemporaryDirectory() as folder:
        suite = Path(folder, "nofluke.yaml")
        suite.write_text(json.dumps({"target": target, "checks": [check], "gates": [{"pass_rate": 0.1}]}))
        with stored_run(nofluke.run(suite).run, suite, None) as (store, run):
            chosen = choose_trials(
                samples_of(run.targets[0], run.cases, store.ledger(run).observations.values())
            )
            numbers = [trial.number for trial in chosen.trials]
            return chosen, dict(trials_by_number(store.database, run.id, numbers))


def shuffled_patterns(file: str, keeps_cases: bool, seed: int) -> list[Pattern]:
    """With `keeps_cases`, each case gets another's outcomes, so that some cases stay hard."""
    chosen, trials = _public_run(file)
    luck = random.Random(seed)
    pairs = zip(chosen.case_positions, chosen.failed, strict=True)
    groups = [[failed for _, failed in group] for _, group in itertools.groupby(pairs, lambda pair: pair[0])]
    if not keeps_cases:
        groups = [list(chosen.failed)]
    luck.shuffle(groups)
    failed = [outcome for group in groups for outcome in luck.sample(group, len(group))]
    shuffled = dataclasses.replace(chosen, failed=failed)
    return [found.pattern for found in patterns_in(shuffled, trials.items())]


def _false_findings(pool: Executor) -> float:
    simulated = {
        "100 cases × 5, U-shaped at 0.85": Setting(),
        "100 cases × 5, all at 0.5": Setting("even", 0.5),
        "20 cases × 20, U-shaped at 0.7": Setting(rate=0.7, cases=20, repeats=(20,)),
        "500 cases × 1": Setting(cases=500, repeats=(1,)),
        "100 cases with 1, 2 or 10 trials": Setting("even", 0.5, repeats=(1, 2, 10)),
        "100 cases × 2, and 8 more after a failure": Setting(repeats=(2,), more_after_failure=8),
    }
    rows = {title: functools.partial(simulated_patterns, setting) for title, setting in simulated.items()}
    if os.environ.get("NOFLUKE_TEST_DATA"):
        tau, code = "tau-bench/gpt-4o-airline.json", "llmdrift/leetcode/gpt-4-0314.jsonl"
        rows["tau-bench, shuffled case by case"] = functools.partial(shuffled_patterns, tau, True)
        rows["tau-bench, shuffled trial by trial"] = functools.partial(shuffled_patterns, tau, False)
        rows["LLMDrift's code in March, shuffled"] = functools.partial(shuffled_patterns, code, False)
    print(f"\n| Nothing to find, {NULL_RUNS:,} runs | Any pattern reported |\n|---|---|")
    shares = []
    for title, patterns_of in rows.items():
        shares.append(statistics.fmean(map(bool, pool.map(patterns_of, range(NULL_RUNS), chunksize=50))))
        print(f"| {title} | {shares[-1]:.1%} |", flush=True)
    return max(shares)


def _power(pool: Executor) -> None:
    titles = {
        "tool": "A tool in 20% of trials",
        "tag": "A tag on 20% of cases",
        "marker": "A harmless tool that 20% of cases favour",
    }
    print(f"\n| Planted, {POWER_RUNS} runs | Fails | Found within | Found only across |\n|---|---|---|---|")
    for (planted, title), failures in itertools.product(titles.items(), (0.3, 0.8)):
        patterns_of = functools.partial(
            simulated_patterns, Setting(planted=planted, planted_failures=failures)
        )
        runs = pool.map(patterns_of, range(POWER_RUNS), chunksize=50)
        found = [pattern.found for patterns in runs for pattern in patterns if PLANTED in pattern.fact]
        within, across = (found.count(where) / POWER_RUNS for where in ("within", "across"))
        print(f"| {title} | {failures:.0%} | {within:.1%} | {across:.1%} |", flush=True)


# A whole `nofluke run`, which prints the share of its processor time that went to patterns.
_TIMED_RUN = """
import sys, time
from nofluke.cli.process import invoke
from nofluke.engine.report import build

spent, real_finder = 0.0, build.pattern_finder

def timed_finder(*stored):
    def find(*arguments):
        global spent
        start = time.process_time()
        patterns = real_finder(*stored)(*arguments)
        spent += time.process_time() - start
        return patterns
    return find

build.pattern_finder = timed_finder
exit_code = invoke(["run", "--store", sys.argv[1]])
assert spent, f"the run ended with exit code {exit_code} before it looked for patterns"
print(time.process_time() / (time.process_time() - spent))
"""

_INSTANT_TARGET = """
import random

def answer(text, context):
    luck = random.Random(f"{text} {context.repeat}")
    passes = luck.random() < (0.5 if "word1 " in text else 0.8)
    return ("good " if passes else "bad ") * luck.randint(1, 100)
"""


def time_added() -> None:
    print(f"\n| A target that answers at once, median of {TIMED_RUNS} | Time, over that without |\n|---|---|")
    for cases, repeats in ((4, 5), (20, 1), (2000, 5), (10_000, 1)):
        luck = random.Random(0)
        with tempfile.TemporaryDirectory() as folder:
            rows = [{"input": " ".join(luck.sample(WORDS, 20))} for _ in range(cases)]
            Path(folder, "cases.jsonl").write_text("\n".join(map(json.dumps, rows)))
            Path(folder, "bot.py").write_text(_INSTANT_TARGET)
            suite = {"target": {"python": "bot.py:answer"}, "cases": "cases.jsonl", "repeats": repeats}
            suite |= {"checks": [{"contains": "good"}], "gates": [{"pass_rate": 0.75}]}
            Path(folder, "nofluke.yaml").write_text(json.dumps(suite))
            ratios = []
            for index in range(TIMED_RUNS):
                command = [sys.executable, "-c", _TIMED_RUN, f"store{index}"]
                finished = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
                ratios.append(float(finished.stdout.split()[-1]))
        print(f"| {cases:,} cases × {repeats} | {statistics.median(ratios):.3f} |", flush=True)


def main(pool: Executor) -> bool:
    worst = _false_findings(pool)
    _power(pool)
    return worst <= MOST_FALSE_RUNS


if __name__ == "__main__":
    time_added()
    if sys.argv[1:] != ["time"]:
        with ProcessPoolExecutor() as processes:
            sys.exit(0 if main(processes) else "Missed a target: too many runs report a false pattern")
