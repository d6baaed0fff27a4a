"""A run's sign-offs, and the choices that a person has on its decision."""

from dataclasses import dataclass

from nofluke.core.report import Decision, SignOff
from nofluke.features.sign_offs.record import SignOffVerdict
from nofluke.render.sign_off_lines import sign_off_sentence, sign_off_stands
from nofluke.views.run.shown_run import ShownRun


@dataclass(frozen=True, slots=True)
class SignOffChoice:
    verdict: SignOffVerdict
    words: str


@dataclass(frozen=True, slots=True)
class SignOffView:
    text: str
    stands: bool
    is_withdrawn: bool


@dataclass(frozen=True, slots=True)
class SignOffsView:
    decision: str  # goes back with a sign-off, so that it is refused if the decision has changed since
    given: list[SignOffView]
    choices: list[SignOffChoice]  # the one that agrees comes first. Empty where there is nothing to sign


_RELEASE_ANYWAY = SignOffChoice("ship", "Release anyway")
_DO_NOT_RELEASE = SignOffChoice("hold", "Do not release")
_ON_NO_RELEASE = [SignOffChoice("hold", "Agree: do not release"), _RELEASE_ANYWAY]
_CHOICES = {
    Decision.SHIP: [SignOffChoice("ship", "Agree: release"), _DO_NOT_RELEASE],
    Decision.HOLD: _ON_NO_RELEASE,
    Decision.INCONCLUSIVE: _ON_NO_RELEASE,
    Decision.CANARY: [SignOffChoice("canary", "Start the canary"), _DO_NOT_RELEASE, _RELEASE_ANYWAY],
}


def sign_offs_view(shown: ShownRun) -> SignOffsView:
    report = shown.own_report
    given = [
        SignOffView(
            text=_sentence(sign_off, shown),
            stands=not shown.is_live and sign_off_stands(sign_off, report.decision),
            is_withdrawn=sign_off.withdrawal is not None,
        )
        for sign_off in report.sign_offs
    ]
    can_be_signed = not shown.is_live and not shown.is_comparison
    return SignOffsView(report.decision, given, _CHOICES[report.decision] if can_be_signed else [])


def _sentence(sign_off: SignOff, shown: ShownRun) -> str:
    if shown.is_live:  # a resumed run has no decision yet, so the sentence must not say that it has changed
        return sign_off_sentence(sign_off, sign_off.decision or "")
    return sign_off_sentence(sign_off, shown.own_report.decision)
