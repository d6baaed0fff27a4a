"""Simulated suites: each case's true chance of passing, for a given mean."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import betaincinv, expit, logit

from nofluke.core.gate import CaseSample
from nofluke.core.ledger import Observation
from nofluke.core.run import CaseRecord, CheckRecord
from nofluke.core.trial import Outcome, Slot, Status
from nofluke.core.values import Fields

CHECKS = (CheckRecord("ok", "recorded", False, "", ""),)
PASS, FAIL = (
    Observation(0, Slot("", "", 0), Status.ANSWERED, {"ok": found}, {})
    for found in (Outcome.PASS, Outcome.FAIL)
)
KINDS = ("even", "U", "cliff", "fixed")


def pass_chances(kind: str, mean: float, cases: int) -> np.ndarray:
    if kind == "even":
        return np.full(cases, mean)
    if kind == "U":  # most cases always pass, some never do, few are flaky
        weight = 1 / 0.7 - 1
        spread = betaincinv(mean * weight, (1 - mean) * weight, (np.arange(cases) + 0.5) / cases)
        odds = logit(np.clip(spread, 1e-9, 1 - 1e-9))
        return expit(odds + brentq(lambda shift: expit(odds + shift).mean() - mean, -40, 40))
    dead = int((0.8 if kind == "cliff" else 1) * (1 - mean) * cases + 1e-9)
    alive = min(1, mean * cases / (cases - dead)) if kind == "cliff" else 1
    return np.concatenate([np.zeros(dead), np.full(cases - dead, alive)])


def trials(passes: int, total: int) -> list[Observation]:
    return [PASS] * passes + [FAIL] * (total - passes)


def case(index: int) -> CaseRecord:
    return CaseRecord(str(index), Fields(tags=[]), False, CHECKS)


def sample(index: int, found: list[Observation], **more: object) -> CaseSample:
    return CaseSample(case(index), ("ok",), len(found), found, **more)
