"""How many rounds `nofluke baseline --collect` takes for `max_drop: 5%`, on cases drawn from CRUXEval.

NOFLUKE_TEST_DATA=… python benchmarks/collect.py
"""

import csv
import os
import sys
from pathlib import Path

import numpy as np

from nofluke.core.limits import MOST_COLLECTED_ROUNDS
from nofluke.gates.baseline_depth import FEWEST_ROUNDS, Depth

MARGIN = 0.05
SUITES = 1000
SETTINGS = [
    ("gpt-4-0613+cot_temp0.2", 30),
    ("gpt-4-0613+cot_temp0.2", 100),
    ("gpt-3.5-turbo-0613+cot_temp0.8", 30),
]


def rounds_collected(chances: np.ndarray, luck: np.random.Generator) -> int:
    passes, rounds, step = np.zeros(len(chances), dtype=int), 0, FEWEST_ROUNDS
    while step:
        passes += luck.binomial(step, chances)
        rounds += step
        depth = Depth.of_counts(passes.tolist(), [rounds] * len(chances), MARGIN)
        step = min(depth.rounds_to_add, MOST_COLLECTED_ROUNDS - rounds)
    return rounds


def main() -> None:
    if "NOFLUKE_TEST_DATA" not in os.environ:
        sys.exit("Skipped: NOFLUKE_TEST_DATA is not set.")
    luck = np.random.default_rng(0)
    print("| Rates | Cases | Median rounds | 10th to 90th percentile |\n|---|---|---|---|")
    for name, cases in SETTINGS:
        with Path(os.environ["NOFLUKE_TEST_DATA"], f"cruxeval/trials/{name}_output.csv").open() as file:
            rates = [row["trials"].count("P") / len(row["trials"]) for row in csv.DictReader(file)]
        rounds = [rounds_collected(luck.choice(rates, cases, replace=False), luck) for _ in range(SUITES)]
        low, median, high = np.percentile(rounds, [10, 50, 90])
        print(f"| {name} | {cases} | {median:.0f} | {low:.0f} to {high:.0f} |")


if __name__ == "__main__":
    main()
