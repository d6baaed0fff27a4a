"""What chance costs a suite of CRUXEval's cases: calls for drift's reruns, and cases named in comparisons."""

import itertools
import os
from concurrent.futures import Executor

import numpy as np
from pull_requests import Cases
from suites import sample, trials

from nofluke.core.gate import USUAL_TAILS
from nofluke.core.report import CaseFinding
from nofluke.gates.case_findings import case_findings
from nofluke.gates.drift import drift_of, is_suspect, worth_rerunning
from nofluke.gates.each_case import RERUNS
from nofluke.gates.measures import Measure

RUNS = 1000
REPEATS = 5
SUITES = [Cases("gpt-4", 30, RUNS), Cases("gpt-3.5", 30, RUNS)]
EARLIER_RUNS = (1, 2, 5, 10)
REPEATS_OF_BOTH = ((1, 1), (5, 5), (20, 1), (20, 20))  # the baseline's, and the candidate's


def extra_calls(suite: Cases, earlier_runs: int) -> tuple[float, float, float]:
    """The share of calls added by rerunning every suspect, and by the shipped rule, with nothing changed.

    The third figure is how often a case that always passed and now never does is confirmed.
    """
    luck, trials_before = np.random.default_rng(earlier_runs), earlier_runs * REPEATS
    suspects = rerun = caught = 0
    for _ in range(RUNS):
        chances = np.append(1, suite.chances(luck)[1:])
        passes_before = luck.binomial(trials_before, chances)
        history = {str(i): (int(passes), trials_before) for i, passes in enumerate(passes_before)}
        passes_today = luck.binomial(REPEATS, chances).tolist()
        samples = [sample(i, trials(passes, REPEATS)) for i, passes in enumerate(passes_today)]
        suspects += sum(is_suspect(found, history) for found in samples)
        rerun += len(worth_rerunning(samples, history, is_gated=False))

        samples[0] = sample(0, trials(0, REPEATS))
        if samples[0] in worth_rerunning(samples, history, is_gated=False):
            samples[0] = sample(0, trials(0, REPEATS), reruns=trials(0, RERUNS))
        caught += any(report.confirmed and report.case == "0" for report in drift_of(samples, history))
    share_of_one_case = RERUNS / (RUNS * suite.size * REPEATS)
    return suspects * share_of_one_case, rerun * share_of_one_case, caught / RUNS


def named_cases(suite: Cases, repeats: tuple[int, int]) -> tuple[float, float]:
    """How often an unchanged system has a case that moved at all, and one called improved or regressed."""
    luck, measure = np.random.default_rng(0), Measure.of(None, ())
    old_repeats, new_repeats = repeats
    moved = named = 0
    for _ in range(RUNS):
        chances = suite.chances(luck)
        passes = zip(luck.binomial(old_repeats, chances), luck.binomial(new_repeats, chances), strict=True)
        paired = [
            sample(i, trials(new, new_repeats), baseline=sample(i, trials(old, old_repeats)))
            for i, (old, new) in enumerate(passes)
        ]
        low, high = measure.change(paired, "suite", USUAL_TAILS).interval
        changes = case_findings(
            measure, paired, worse=[paired] if high < 0 else [], better=[paired] if low > 0 else []
        )
        moved += bool(changes)
        named += any(change.finding is CaseFinding.SHOWN for change in changes)
    return moved / RUNS, named / RUNS


def main(pool: Executor) -> bool:
    if "NOFLUKE_TEST_DATA" not in os.environ:
        print("Skipped: NOFLUKE_TEST_DATA is not set.")
        return True
    histories = list(itertools.product(SUITES, EARLIER_RUNS))
    calls = list(pool.map(extra_calls, *zip(*histories, strict=True)))
    print(
        "| Suite | Earlier runs | Every suspect | Extra calls | A break is confirmed |\n|---|---|---|---|---|"
    )
    for (suite, earlier_runs), shares in zip(histories, calls, strict=True):
        print(f"| {suite} | {earlier_runs} | {' | '.join(f'{share:.1%}' for share in shares)} |")

    comparisons = list(itertools.product(SUITES, REPEATS_OF_BOTH))
    named = list(pool.map(named_cases, *zip(*comparisons, strict=True)))
    print("\n| Suite | Repeats | A case moved | One is called improved or regressed |\n|---|---|---|---|")
    for (suite, (old, new)), shares in zip(comparisons, named, strict=True):
        print(f"| {suite} | {old} and {new} | {' | '.join(f'{share:.1%}' for share in shares)} |")
    return all(caught >= 0.99 for *_, caught in calls) and all(share <= 0.05 for _, share in named)
