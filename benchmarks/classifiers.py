"""How often the shipped 95% intervals hold a classifier's true precision, recall and F1.

`under_auto` measures the gates on them, where they may look several times.
"""

import dataclasses
import functools
import itertools
from collections import Counter
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np
from suites import FAIL, PASS, case, pass_chances

from nofluke.core.breakdown import ExpectedLabel, WrongLabel
from nofluke.core.gate import CaseSample, GateStatus
from nofluke.core.ledger import Observation
from nofluke.core.run import CaseRecord
from nofluke.core.trial import Slot
from nofluke.gates import MinF1, MinPrecision, MinRecall
from nofluke.gates.outcome import decide_gate
from nofluke.gates.rounds import at_latest_look, rounds_at_looks
from nofluke.stats import classification
from nofluke.stats.classification import LabelCounts, interval, mean

TARGET = 0.94
TAIL = 0.025
POPULATION = 4000  # the inputs that `traffic` cases are drawn from
METRICS = ("precision", "recall", "f1")
ROUNDING = 1e-9

# The share of the cases that each label has, and the numbers of cases to try.
LABELS = {
    "2, of 90% and 10%": ([0.9, 0.1], (60, 300)),
    "8, even": ([1 / 8] * 8, (60, 300)),
    "8, from 40% to 2%": ([0.4, 0.2, 0.15, 0.1, 0.06, 0.04, 0.03, 0.02], (60, 150, 300)),
    "40, even": ([1 / 40] * 40, (40, 200)),
}

# The same counts come up again and again, and the function is pure.
classification._label_interval = functools.lru_cache(200_000)(classification._label_interval)


class Setting(NamedTuple):
    labels: str
    cases: int
    repeats: int
    accuracy: float
    kind: str
    mistakes: str  # where wrong answers go: to the `next` label, the `first`, or `any`


SETTINGS = [
    Setting(labels, *rest)
    for labels, (_, sizes) in LABELS.items()
    for rest in itertools.product(
        sizes, (1, 5), (0.6, 0.9, 0.99), ("even", "U", "fixed"), ("next", "first", "any")
    )
]
# The gate's label is the commonest one, or None for the macro average.
AUTO_SETTINGS = [
    (Setting("8, from 40% to 2%", 60, 20, 0.8, "even", "next"), gate_kind, label)
    for gate_kind in (MinPrecision, MinRecall, MinF1)
    for label in (0, None)
]


class Cases(NamedTuple):
    expected: np.ndarray  # each case's label
    chances: np.ndarray  # of each answer, by case


def make_cases(setting: Setting, size: int, luck: np.random.Generator) -> Cases:
    shares, _ = LABELS[setting.labels]
    labels = len(shares)
    expected = np.searchsorted(np.cumsum(shares), (np.arange(size) + 0.5) / size)
    right = np.eye(labels)[expected]
    if setting.mistakes == "any":
        wrong = (1 - right) / (labels - 1)
    elif setting.mistakes == "next":
        wrong = np.eye(labels)[(expected + 1) % labels]
    else:
        wrong = np.eye(labels)[np.where(expected == 0, 1, 0)]
    accuracy = luck.permutation(pass_chances(setting.kind, setting.accuracy, size))[:, None]
    return Cases(expected, accuracy * right + (1 - accuracy) * wrong)


def counts_of(expected: np.ndarray, shares: np.ndarray) -> dict[int, LabelCounts]:
    """The counts of each label that some case expects. `shares` has each case's share of each answer."""
    labels = shares.shape[1]
    support = np.bincount(expected, minlength=labels)
    right = np.bincount(expected, shares[np.arange(len(expected)), expected], labels)
    table = np.round([right, support - right, shares.sum(axis=0) - right], 9).T.tolist()
    return {label: LabelCounts(*table[label]) for label in np.flatnonzero(support).tolist()}


def coverage(index: int, basis: str, runs: int) -> dict[str, float]:
    """For each metric, the coverage of its macro average and that of its worst label."""
    setting, luck = SETTINGS[index], np.random.default_rng(index)
    cases = make_cases(setting, setting.cases if basis == "suite" else POPULATION, luck)
    truth = counts_of(*cases)
    weight = setting.repeats if basis == "suite" else 1

    @functools.cache
    def true_mean(metric: str, labels: tuple[int, ...]) -> float:
        return mean(metric, [truth[label] for label in labels])

    held, tried = Counter(), Counter()
    for _ in range(runs):
        chosen = slice(None) if basis == "suite" else luck.integers(POPULATION, size=setting.cases)
        answers = luck.multinomial(setting.repeats, cases.chances[chosen])
        seen = counts_of(cases.expected[chosen], answers / setting.repeats)
        # Among many labels that are alike, the first few stand for the rest.
        figures = {"macro": tuple(seen)} | {label: (label,) for label in seen if label < 8}
        for metric, (figure, labels) in itertools.product(METRICS, figures.items()):
            low, high = interval(metric, [seen[label] for label in labels], weight, TAIL)
            held[metric, figure] += low - ROUNDING <= true_mean(metric, labels) <= high + ROUNDING
            tried[metric, figure] += 1

    worst: dict[str, float] = {}
    for (metric, figure), count in tried.items():
        name = f"macro {metric}" if figure == "macro" else metric
        worst[name] = min(worst.get(name, 1), held[metric, figure] / count)
    return worst


def main(pool: Executor, runs: int = 4000) -> bool:
    worst = {}
    for basis in ("suite", "traffic"):
        found = list(
            pool.map(coverage, range(len(SETTINGS)), itertools.repeat(basis), itertools.repeat(runs))
        )
        worst[basis] = {name: min(held[name] for held in found) for name in found[0]}
    print(f"Worst coverage over {len(SETTINGS)} settings, {runs:,} runs each\n")
    print("| Figure | suite | traffic |\n|---|---|---|")
    for name in sorted(worst["suite"]):
        print(f"| {name} | {worst['suite'][name]:.3f} | {worst['traffic'][name]:.3f} |")
    return all(held >= TARGET for by_name in worst.values() for held in by_name.values())


def auto_decisions(index: int, runs: int) -> Counter:
    """What a gate decides under `repeats: auto`, when its limit is exactly the true figure."""
    setting, gate_kind, label = AUTO_SETTINGS[index]
    luck = np.random.default_rng(index)
    cases = make_cases(setting, setting.cases, luck)
    truth = counts_of(*cases)
    limit = mean(gate_kind.metric, list(truth.values()) if label is None else [truth[label]])
    gate = gate_kind(limit) if label is None else gate_kind(limit, label=str(label))
    rounds = rounds_at_looks(1, setting.repeats)
    records = [labelled_case(number, expected) for number, expected in enumerate(cases.expected.tolist())]

    decisions = Counter()
    for _ in range(runs):
        trials = []
        for expected, chances in zip(cases.expected.tolist(), cases.chances, strict=True):
            answers = luck.choice(len(chances), setting.repeats, p=chances).tolist()
            trials.append([label_trial(repeat, expected, answer) for repeat, answer in enumerate(answers)])
        for count in (1, *rounds):
            samples = [
                CaseSample(record, ("ok",), 1, own[:count])
                for record, own in zip(records, trials, strict=True)
            ]
            look = at_latest_look(gate, samples, rounds)
            status = decide_gate(look.gate, "", look.samples, {}).status
            if status is not GateStatus.INCONCLUSIVE:
                break
        decisions[status] += 1
    return decisions


def labelled_case(number: int, expected: int) -> CaseRecord:
    name = str(expected)
    return dataclasses.replace(case(number), expected_labels={"ok": ExpectedLabel(name, name, name)})


@functools.cache
def label_trial(repeat: int, expected: int, answer: int) -> Observation:
    slot = Slot("", "", repeat)
    if answer == expected:
        return PASS._replace(slot=slot)
    return FAIL._replace(slot=slot, details={"ok": WrongLabel(str(answer))})


def under_auto(pool: Executor, runs: int = 1000) -> bool:
    found = list(pool.map(auto_decisions, range(len(AUTO_SETTINGS)), itertools.repeat(runs)))
    passes = max(decisions[GateStatus.PASS] for decisions in found) / runs
    fails = max(decisions[GateStatus.FAIL] for decisions in found) / runs
    print(
        f"Under auto, with the limit at the truth, in {len(AUTO_SETTINGS)} settings of {runs:,} runs: "
        f"at most {passes:.1%} passed and {fails:.1%} failed"
    )
    return max(passes, fails) <= TAIL
