"""A sign-off in words, for every place that shows a run's decision.

What a person did is told against the decision that they saw, and never against a later one. `decision` is
always the run's decision now.
"""

from collections.abc import Sequence
from typing import NamedTuple

from nofluke.core.report import Decision, SignOff
from nofluke.core.units import counted

_DATE_LENGTH = len("2026-01-31")


class _Choice(NamedTuple):
    """The words for one verdict."""

    action: str  # follows "chose"
    noun: str
    agreeing: str  # these two are followed by the person's name
    overriding: str


_CHOICES: dict[str, _Choice] = {
    Decision.SHIP: _Choice("to release", "release", "Release approved by", "Released anyway by"),
    Decision.HOLD: _Choice("not to release", "no release", "Not released, agreed by", "Release stopped by"),
    Decision.CANARY: _Choice("to start the canary", "a canary", "Canary approved by", "Canary chosen by"),
}


def sign_off_stands(sign_off: SignOff, decision: str) -> bool:
    """Whether it is not withdrawn, and is known to be of the run's decision and evidence as they are."""
    return sign_off.withdrawal is None and sign_off.decision == decision and not sign_off.later_trials


def sign_off_sentence(sign_off: SignOff, decision: str) -> str:
    """Such as "QA lead overrode HOLD on 2026-01-31, and chose to release: a known gap"."""
    person, date, action = sign_off.person, sign_off.made[:_DATE_LENGTH], _choice_of(sign_off).action
    if sign_off.decision is None:
        said = f"{person} chose {action} on {date}, on a decision that was not recorded"
    else:
        stance = "agreed with" if _agrees(sign_off) else "overrode"
        said = f"{person} {stance} {sign_off.decision.upper()} on {date}, and chose {action}"
    said += f": {sign_off.reason}"

    if withdrawal := sign_off.withdrawal:
        withdrawn = f"Withdrawn by {withdrawal.person} on {withdrawal.made[:_DATE_LENGTH]}"
        return f"{withdrawn} ({withdrawal.reason}). {said}"
    if sign_off.decision not in (None, decision):
        return f"Out of date, since the decision is now {decision.upper()}. {said}"
    if sign_off.later_trials:
        return (
            f"Out of date, since the run went on for {counted(sign_off.later_trials, 'more trial')}. {said}"
        )
    return said


def sign_off_label(sign_off: SignOff, decision: str) -> str:
    """A few words for a list, such as "Released anyway by QA lead"."""
    person, choice = sign_off.person, _choice_of(sign_off)
    if sign_off.withdrawal:
        return f"Sign-off by {person} withdrawn"
    if sign_off.decision is None:
        return f"{person} chose {choice.noun}, decision not recorded"
    if not sign_off_stands(sign_off, decision):
        return f"Sign-off by {person} out of date"
    return f"{choice.agreeing if _agrees(sign_off) else choice.overriding} {person}"


def sign_offs_label(sign_offs: Sequence[SignOff], decision: str) -> str:
    """A few words for all of a run's: each person's last that stands, or else the latest. Empty for none."""
    standing = {each.person: each for each in sign_offs if sign_off_stands(each, decision)}
    shown = list(standing.values()) or sign_offs[-1:]
    return "; ".join(sign_off_label(sign_off, decision) for sign_off in shown)


def _agrees(sign_off: SignOff) -> bool:
    if sign_off.decision == Decision.INCONCLUSIVE:  # such a run is not released either
        return sign_off.verdict == Decision.HOLD
    return sign_off.verdict == sign_off.decision


def _choice_of(sign_off: SignOff) -> _Choice:
    """A bundle can hold any text as a verdict, and that must not cost anyone the report."""
    verdict = sign_off.verdict
    return _CHOICES.get(verdict) or _Choice(verdict, verdict, "Signed off by", "Signed off by")
