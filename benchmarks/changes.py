"""False regressions and the power to catch drift, through the shipped gates."""

import itertools
import math
from concurrent.futures import Executor

import numpy as np
from suites import KINDS, pass_chances, sample, trials

from nofluke.core.gate import USUAL_TAILS
from nofluke.gates import MaxDrop
from nofluke.gates.drift import drift_of, worth_rerunning
from nofluke.gates.each_case import RERUNS

RUNS = 2000
DRIFT_RUNS = 4000
UNCHANGED = list(itertools.product(KINDS[:3], ((20, 1), (20, 5), (100, 1), (100, 5)), (0.7, 0.9)))


def unchanged(index: int) -> tuple[float, float, float]:
    """How often two runs of one system are called worse, fail a 5% margin, and merely score lower."""
    kind, (cases, repeats), mean = UNCHANGED[index]
    luck, chances = np.random.default_rng(index), pass_chances(kind, mean, cases)
    counts = np.zeros(3)
    for old, new in luck.binomial(repeats, chances, (RUNS, 2, cases)):
        paired = [
            sample(i, trials(b, repeats), baseline=sample(i, trials(a, repeats)))
            for i, (a, b) in enumerate(zip(old, new, strict=True))
        ]
        verdict = MaxDrop("5%").decide(paired, USUAL_TAILS)
        counts += (verdict.high < 0, verdict.status == "fail", new.sum() < old.sum())
    return tuple(counts / RUNS)


def drift(kind: str, mean: float, fallen: float) -> tuple[float, float, float]:
    """Case 0 had always passed. How often it is confirmed, how often another is, and the extra calls."""
    luck, chances = np.random.default_rng(0), np.append(1, pass_chances(kind, mean, 99))
    caught = false_alarms = reruns = 0
    for _ in range(DRIFT_RUNS):
        history = {str(i): (int(passes), 50) for i, passes in enumerate(luck.binomial(50, chances))}
        today = np.append(fallen, chances[1:])
        samples = [sample(i, trials(passes, 10)) for i, passes in enumerate(luck.binomial(10, today))]
        for found in worth_rerunning(samples, history, is_gated=False):
            i = int(found.case.id)
            samples[i] = sample(i, found.trials, reruns=trials(luck.binomial(RERUNS, today[i]), RERUNS))
            reruns += RERUNS
        confirmed = {report.case for report in drift_of(samples, history) if report.confirmed}
        caught += "0" in confirmed
        false_alarms += bool(confirmed - {"0"})
    return caught / DRIFT_RUNS, false_alarms / DRIFT_RUNS, reruns / DRIFT_RUNS / 1000


def main(pool: Executor) -> bool:
    suites = [("U", 0.95, 0.7), ("U", 0.9, 0.7), ("U", 0.8, 0.7), ("even", 0.9, 0.7), ("U", 0.9, 1.0)]
    drifts = pool.map(drift, *zip(*suites, strict=True))
    same, drifts = np.array(list(pool.map(unchanged, range(len(UNCHANGED))))), list(drifts)
    print(
        f"An unchanged system, {len(UNCHANGED)} settings of {RUNS:,} runs\n\n| Rule | Least | Most "
        "|\n|---|---|---|"
    )
    for column, rule in enumerate(("Called worse", "Fails max_drop: 5%", "Scored lower")):
        print(f"| {rule} | {same[:, column].min():.1%} | {same[:, column].max():.1%} |")
    print(
        f"\nDrift, {DRIFT_RUNS:,} runs\n\n| Suite | The case is now | Confirmed | Another flagged | Extra "
        "calls |\n|---|---|---|---|---|"
    )
    for (kind, mean, fallen), found in zip(suites, drifts, strict=True):
        print(f"| {kind} at {mean} | {fallen} | {' | '.join(f'{share:.1%}' for share in found)} |")
    allowed = 0.025 + 3 * math.sqrt(0.025 * 0.975 / RUNS)
    return same[:, 0].max() <= allowed and drifts[1][0] >= 0.9 and drifts[1][2] <= 0.1
