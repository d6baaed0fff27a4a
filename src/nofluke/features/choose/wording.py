"""The sentences that say what a choice found."""

import math
from collections.abc import Mapping

from nofluke.core.units import listed, percent
from nofluke.features.choose.options import By
from nofluke.features.choose.result import TargetFigures, TargetStatus

_FRACTIONS = {
    2: "half",
    3: "a third of",
    4: "a quarter of",
    5: "a fifth of",
    6: "a sixth of",
    7: "a seventh of",
    8: "an eighth of",
    9: "a ninth of",
    10: "a tenth of",
}
_NEAR_A_FRACTION = 0.02  # any further off, and the share is given as a percentage

CHEAPEST = {By.COST: "cheapest", By.LATENCY: "fastest"}
CHEAPER = {By.COST: "cheaper", By.LATENCY: "faster"}


def points(margin: float) -> str:
    """A margin such as `5 points`."""
    number = f"{margin * 100:.6g}"
    return "1 point" if number == "1" else f"{number} points"


def share_text(part: float, whole: float) -> str:
    """How much one figure is of a larger one, to go before "the cost": `a sixth of`, or `23.4% of`."""
    if part == 0:
        return "none of"
    for parts, words in _FRACTIONS.items():
        if math.isclose(part * parts, whole, rel_tol=_NEAR_A_FRACTION):
            return words
    return f"{percent(part / whole)} of"


def expense_of(target: TargetFigures, by: By) -> float | None:
    """The target's mean cost or mean latency."""
    return target.mean_cost if by is By.COST else target.mean_latency


def choice_summary(name: str, best: str, targets: Mapping[str, TargetFigures], margin: float, by: By) -> str:
    """The sentence on a target that was chosen."""
    if all(target.status is TargetStatus.OUT for other, target in targets.items() if other != name):
        return f"{name} is the only target that failed no blocker."
    within = f"within {points(margin)} of the best"
    if name == best:
        return f"{name} is the {CHEAPEST[by]} target {within}, and has the highest pass rate itself."
    own, of_best = expense_of(targets[name], by), expense_of(targets[best], by)
    if own is None or of_best is None or own > of_best:
        return f"{name} is the {CHEAPEST[by]} target {within}."
    if own == of_best:
        return f"{name} is {within} at the same {by}."
    return f"{name} is {within} at {share_text(own, of_best)} the {by}."


def undecided_summary(
    good_enough: str | None, targets: Mapping[str, TargetFigures], margin: float, by: By
) -> str:
    """The sentences on a choice that was not made."""
    if all(target.status is TargetStatus.OUT for target in targets.values()):
        return "Every target failed a blocker."
    within = f"within {points(margin)} of the best"
    if good_enough is None:
        return f"No target is shown to be the {CHEAPEST[by]} {within}."
    summary = f"{good_enough} is the {CHEAPEST[by]} target that is shown to be good enough: {within}."
    undecided = [name for name, target in targets.items() if target.status is TargetStatus.UNDECIDED]
    if undecided:
        summary += f" Still undecided: {listed(undecided)}."
    return summary
