"""How often a simulated target is called sensitive to a variation, falsely and truly.

It runs the shipped schedules, pairing and report on 30 cases with four answers. The calls are simulated.
"""

import dataclasses
import functools
import random
from concurrent.futures import Executor
from typing import NamedTuple

from suites import CHECKS, pass_chances

from nofluke.core.ledger import Ledger, Observation
from nofluke.core.run import Auto, CaseRecord, Run, TargetRecord
from nofluke.core.trial import Evidence, Outcome, Result, Slot, Status, Trial
from nofluke.core.values import Fields
from nofluke.core.variation_plan import VariationPlan
from nofluke.engine.execute.schedule import main_schedule
from nofluke.engine.prepare.planned_repeats import BETTING_VERSION
from nofluke.engine.report.gate_outcomes import samples_for_gates
from nofluke.engine.report.variations.findings import variation_reports
from nofluke.features.plan.simulated_run import simulate
from nofluke.gates import PassRate
from nofluke.runner.varied_schedule import WithVariedTrials

CASES, REPEATS, WORKERS = 30, 5, 8
RUNS = 500
MOST_FALSE_ALARMS, LEAST_POWER = 0.05, 0.95
ANSWERS = ("billing", "shipping", "returns", "account")
CHANGED = "kind0"  # the one variation that has the effect


class Setting(NamedTuple):
    effect: str  # "none", "rare", "stuck", "broken", "lower" or "wrong answers"
    kinds: int = 1
    is_auto: bool = False


@functools.cache
def _chances(suite: str) -> list[float]:
    return sorted(pass_chances(suite, 0.8, CASES), reverse=True)


def _run(setting: Setting, seed: int) -> Run:
    cases = [
        CaseRecord(str(index), Fields(tags=[], input="hello", expected=ANSWERS[index % 4]), False, CHECKS)
        for index in range(CASES)
    ]
    ids, kinds = [case.id for case in cases], [f"kind{index}" for index in range(setting.kinds)]
    plan = VariationPlan(
        REPEATS,
        has_own_as_written=setting.is_auto,
        changes={kind: {case: [{"input": "HELLO"}] for case in ids} for kind in kinds},
        cases={"bot": dict.fromkeys(kinds, ids)},
        notes={"bot": dict.fromkeys(kinds, "")},
        answer_paths=[],
    )
    target = TargetRecord(
        "bot", "python", "", True, True, [], dict.fromkeys(ids, 1 if setting.is_auto else REPEATS)
    )
    run = Run("", "", "", seed, None, [target], cases, [], {}, variations=plan)
    return dataclasses.replace(run, auto=Auto(10, WORKERS, BETTING_VERSION)) if setting.is_auto else run


def _answer(suite: str, effect: str, case: int, luck: random.Random) -> int:
    """How far along ANSWERS the answer is from the right one. A case has its favourite mistake."""
    chance = _chances(suite)[case]
    if effect in ("rare", "stuck") and case < 3:
        return 3 if effect == "rare" else 1
    if effect == "broken" and case < 3:
        chance = 0.0
    elif effect == "lower":
        chance *= 0.7 / 0.8
    if luck.random() < chance:
        return 0
    return luck.choices((1, 2, 3), (1, 2, 7) if effect == "wrong answers" else (7, 2, 1))[0]


def is_called_sensitive(suite: str, setting: Setting, seed: int) -> bool:
    """Under any variation where none has an effect, and otherwise under the one that has."""
    run, luck = _run(setting, seed), random.Random(repr((suite, setting, seed)))
    assert run.variations
    ledger, outputs = Ledger(), []

    def call(slot: Slot) -> tuple[Observation, float]:
        effect = setting.effect if slot.target.endswith(CHANGED) else "none"
        offset = _answer(suite, effect, int(slot.case), luck)
        answer = (int(slot.case) + offset) % len(ANSWERS)
        outcomes = {"ok": Outcome.FAIL if offset else Outcome.PASS}
        observation = Observation(len(outputs), slot, Status.ANSWERED, outcomes, {}, output_hash=answer)
        outputs.append(ANSWERS[answer])
        (ledger.observations if slot.target == "bot" else ledger.varied)[slot] = observation
        return observation, luck.uniform(0.9, 1.1)

    def read(number: int) -> tuple[Trial, dict[str, Result]]:
        return Trial(Slot("bot", "", 0), captured=Evidence.OUTPUT, output=outputs[number]), {}

    own = main_schedule(run, [PassRate(0.7, name="gate")])
    simulate(WithVariedTrials(own, run.variations, seed), WORKERS, call)
    samples = samples_for_gates(run, run.targets[0], ledger, baseline=None)
    reports = variation_reports("bot", samples, run.variations, read, reveal=False)
    assert all(report.trials == CASES * REPEATS and not report.errors for report in reports.values())
    if setting.effect == "none":
        return any(report.sensitive for report in reports.values())
    return bool(reports[CHANGED].sensitive)


ROWS = {
    "None": Setting("none"),
    "None, under `auto`": Setting("none", is_auto=True),
    "None, with four variations": Setting("none", kinds=4),
    "None, with four under `auto`": Setting("none", kinds=4, is_auto=True),
    "The three best cases break, each to its rarest wrong answer": Setting("rare"),
    "The same, under `auto`": Setting("rare", is_auto=True),
    "They break, each to its usual wrong answer": Setting("stuck"),
    "That, under `auto`": Setting("stuck", is_auto=True),
    "They break, to any of their wrong answers": Setting("broken"),
    "The last, under `auto`": Setting("broken", is_auto=True),
    "The last, under one of four variations": Setting("broken", kinds=4),
    "Ten points lower": Setting("lower"),
    "Only the wrong answers change": Setting("wrong answers"),
}


def main(pool: Executor) -> bool:
    print(f"\nShare of {RUNS:,} runs in which the target is called sensitive, at {REPEATS} repeats\n")
    print("| Effect | U-shaped at 80% | Every case at 80% |\n|---|---|---|")
    met = True
    for name, setting in ROWS.items():
        shares = [
            sum(pool.map(functools.partial(is_called_sensitive, suite, setting), range(RUNS), chunksize=50))
            / RUNS
            for suite in ("U", "even")
        ]
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)
        if setting.effect == "none":
            met &= max(shares) <= MOST_FALSE_ALARMS
        elif setting.effect in ("rare", "stuck", "broken") and setting.kinds == 1:
            met &= min(shares) >= LEAST_POWER
    return met
