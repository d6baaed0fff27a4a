"""How often the shipped 95% intervals hold the true rate."""

import itertools
from concurrent.futures import Executor

import numpy as np
from suites import KINDS, pass_chances

from nofluke.stats.intervals import RateSummary

TARGET = 0.94
TAIL = 0.025
POPULATION = 2000  # the inputs that `traffic` cases are drawn from
SETTINGS = list(itertools.product(KINDS, (20, 50, 200), (1, 2, 5, 10, "mixed"), (0.5, 0.8, 0.9, 0.95, 0.99)))


def coverage(index: int, runs: int) -> dict[str, float]:
    kind, cases, repeats, mean = SETTINGS[index]
    luck = np.random.default_rng(index)
    trials = luck.integers(1, 11, cases) if repeats == "mixed" else np.full(cases, repeats)
    own, population = pass_chances(kind, mean, cases), pass_chances(kind, mean, POPULATION)
    held = {"suite": 0, "traffic": 0}
    for basis, chances, truth in (
        ("suite", own, own.mean()),
        ("traffic", luck.choice(population, (runs, cases)), population.mean()),
    ):
        for passes in luck.binomial(trials, chances, (runs, cases)):
            low, high = getattr(RateSummary.of(passes.tolist(), trials.tolist()), basis)(TAIL)
            held[basis] += low - 1e-12 <= truth <= high + 1e-12
    return {basis: count / runs for basis, count in held.items()}


def main(pool: Executor, runs: int = 5000) -> bool:
    found = list(zip(SETTINGS, pool.map(coverage, range(len(SETTINGS)), itertools.repeat(runs)), strict=True))
    print(
        f"Worst coverage over {len(SETTINGS)} settings, "
        f"{runs:,} runs each\n\n| Kind | suite | traffic |\n|---|---|---|"
    )
    for kind in KINDS:
        worst = [
            min(held[basis] for setting, held in found if setting[0] == kind)
            for basis in ("suite", "traffic")
        ]
        print(f"| {kind} | {worst[0]:.3f} | {worst[1]:.3f} |")
    return all(min(held.values()) >= TARGET for _, held in found)
