"""How often `nofluke mutate --prompt` is right, by its own schedule on simulated outcomes.

    python benchmarks/prompt_rules.py [RUNS]

The prompt has five rules. Leaving out the first changes the cases' pass rates as each row says, and leaving
out any other changes nothing.
"""

import random
import statistics
import sys
from collections import Counter
from collections.abc import Callable

from nofluke.core.ledger import Observation
from nofluke.core.trial import Outcome, Status
from nofluke.features.mutation.prompt.evidence import NOT_NOTICED, NOTICED, CaseChecks
from nofluke.features.mutation.prompt.schedule import RuleSchedule, version_name

RULES = 5
TARGET = "bot"

SUITES = {
    "30, always pass": [1.0] * 30,
    "5, always pass": [1.0] * 5,
    "30, pass 90%": [0.9] * 30,
    "30, pass 50%": [0.5] * 30,
}
LOSSES: dict[str, Callable[[list[float]], list[float]]] = {
    "None": lambda rates: rates,
    "One case always fails": lambda rates: [0.0, *rates[1:]],
    "One case passes half as often": lambda rates: [rates[0] / 2, *rates[1:]],
    "Every case is 11 points lower": lambda rates: [rate - 0.11 for rate in rates],
}


def simulated(whole: list[float], without_first: list[float], seed: int) -> RuleSchedule:
    luck = random.Random(seed)
    cases = {str(index): CaseChecks(("ok",)) for index in range(len(whole))}
    schedule = RuleSchedule(TARGET, RULES, cases, seed)
    first = version_name(TARGET, 0)
    while slots := schedule.draw():
        for slot in slots:
            rate = (without_first if slot.target == first else whole)[int(slot.case)]
            outcome = Outcome.PASS if luck.random() < rate else Outcome.FAIL
            schedule.consume(Observation(0, slot, Status.ANSWERED, {"ok": outcome}, {}))
    return schedule


def row(suite: str, loss: str, runs: int) -> str:
    rates = SUITES[suite]
    of_first: Counter[str] = Counter()
    false_alarms, calls = 0, []
    for seed in range(runs):
        schedule = simulated(rates, LOSSES[loss](rates), seed)
        verdicts = [rule.verdict for rule in schedule.rules.values()]
        of_first[verdicts[0]] += 1
        false_alarms += NOTICED in (verdicts if loss == "None" else verdicts[1:])
        calls.append(schedule.trials.total())
    shares = [f"{count / runs:.1%}" for count in (of_first[NOTICED], of_first[NOT_NOTICED], false_alarms)]
    return f"| {suite} | {loss} | {' | '.join(shares)} | {statistics.median(calls):,.0f} |"


def main(runs: int) -> None:
    print("| Cases | Loss without the rule | Noticed | Not noticed | Any false noticed | Median calls |")
    print("|---|---|---|---|---|---|")
    for suite in SUITES:
        for loss in LOSSES:
            print(row(suite, loss, runs), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
