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
    sentence = _comparison_with_best(name, best, targets, margin, by)
    return sentence + _out_note(targets)


def _comparison_with_best(
    name: str, best: str, targets: Mapping[str, TargetFigures], margin: float, by: By
) -> str:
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
    if nothing_passed(targets):
        return "No target passed any trial, so none is good enough." + _out_note(targets)
    within = f"within {points(margin)} of the best"
    if good_enough is None:
        return f"No target is shown to be the {CHEAPEST[by]} {within}." + _out_note(targets)
    summary = f"{good_enough} is the {CHEAPEST[by]} target that is shown to be good enough: {within}."
    undecided = [name for name, target in targets.items() if target.status is TargetStatus.UNDECIDED]
    if undecided:
        summary += f" Still undecided: {listed(undecided)}."
    return summary + _out_note(targets)


def nothing_passed(targets: Mapping[str, TargetFigures]) -> bool:
    """Whether every target that is not out has failed trials, and no passing one in its rate."""
    allowed = [target for target in targets.values() if target.status is not TargetStatus.OUT]
    return all(target.pass_rate == 0 and target.failed for target in allowed)


def _out_note(targets: Mapping[str, TargetFigures]) -> str:
    """One that is out may have the highest rate of all, so "the best" must not be taken to include it."""
    out = [name for name, target in targets.items() if target.status is TargetStatus.OUT]
    return f" That leaves out {listed(out)}, which failed a blocker." if out else ""
