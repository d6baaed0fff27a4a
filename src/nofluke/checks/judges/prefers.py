"""One answer against another, asked in both orders."""

import re
from typing import Any, Literal

from pydantic import Field, model_validator

from nofluke.checks.judges.base import LONE, Ask, Judged, Vote
from nofluke.checks.judges.material import DATA_RULE, background, fenced
from nofluke.core.case import Case
from nofluke.core.errors import SuiteError
from nofluke.core.judge import Material
from nofluke.core.trial import Outcome, Trial
from nofluke.core.units import Label
from nofluke.core.values import as_text
from nofluke.providers.models import ChatModel

_QUESTION = "better"
_USUAL = "It does what the input asks, correctly and helpfully"
_ORDERS = (("A", "B"), ("B", "A"))  # the candidate's place, and the other's


class Prefers(Judged, kind="prefers"):
    """A model finds the output at least as good as `expected`, or as the baseline's answer."""

    rules = (
        "You compare two answers, A and B, to the same input. Give a reason of one short sentence, a "
        "verdict and your confidence from 0 to 1. The verdict is A or B for the answer that better meets "
        "the criterion, TIE if they meet it equally, and UNCERTAIN if the criterion does not settle it. "
        "Mark doubt as UNCERTAIN, and add no rules of your own. Order, length and authorship earn nothing. "
        f"{DATA_RULE} Reply with JSON alone: "
        '{"better": {"reason": "…", "verdict": "…", "confidence": …}}'
    )
    choices = ("A", "B", "TIE", "UNCERTAIN")
    asks_a_vote = len(_ORDERS)

    criterion: Label = Field(_USUAL, description="What makes an answer good; or `expected` or `baseline`.")
    against: Literal["expected", "baseline"] = Field("expected", description="The answer to compare with.")

    @model_validator(mode="before")
    @classmethod
    def _value_may_name_the_rival(cls, data: dict[str, Any]) -> dict[str, Any]:
        value = data.get("criterion")
        rival = (
            re.fullmatch(r"(?:\{\{)?\s*(expected|baseline)\s*(?:\}\})?", value)
            if isinstance(value, str)
            else None
        )
        if rival and data.get("against", rival[1]) != rival[1]:
            raise ValueError(f"it compares with {rival[1]} or with {data['against']}, not both")
        if rival or value in (None, True):
            data = {key: item for key, item in data.items() if key != "criterion"}
        return {**data, "against": rival[1]} if rival else data

    @property
    def criteria(self) -> dict[str, str]:
        return {
            LONE: f"The output is at least as good as the one it is compared with, on this: {self.criterion}"
        }

    @property
    def needs_rival(self) -> bool:
        return self.against == "baseline"

    @property
    def why_no_screenshot(self) -> str | None:
        return "a comparison reads only the two answers"

    def rehearse(self, case: Case) -> None:
        if not self.needs_rival and case.expected in (None, ""):
            raise SuiteError("there is no `expected` to compare with. Add one, or write `against: baseline`")

    def compared_with(self, case: Case, rival: Trial | None) -> str | None:
        return rival.text if rival else as_text(case.expected)

    def prompt(self, material: Material, order: tuple[str, str] = _ORDERS[0]) -> str:
        answers = sorted(zip(order, (material.output, material.compared_with or ""), strict=True))
        parts = {**background(material), **{f"answer-{place}": text for place, text in answers}}
        parts.pop("transcript", None)  # it is one side's, and would give that side away
        lines = [f"The product's task: {self.task}"] * bool(self.task) + [f"Criterion: {self.criterion}"]
        return "\n".join([*lines, fenced(parts)])

    async def poll(self, model: ChatModel, material: Material, ask: Ask) -> dict[str, Vote]:
        found = []
        for order in _ORDERS:
            answers, error = await self.answers(
                model, self.prompt(material, order), [_QUESTION], material, ask
            )
            if not answers:
                return {LONE: error}
            found.append(answers[_QUESTION])
        words = [
            {own: "better", other: "worse", "TIE": "as good"}.get(answer.verdict, "uncertain")
            for answer, (own, other) in zip(found, _ORDERS, strict=True)
        ]
        outcome = Outcome.FAIL if set(words) == {"worse"} else Outcome.UNCERTAIN
        outcome = Outcome.PASS if set(words) <= {"better", "as good"} else outcome
        first, second = found
        reason = f"as A it is {words[0]} ({first.reason}); as B it is {words[1]} ({second.reason})"
        confidence = None if outcome is Outcome.UNCERTAIN else min(first.confidence, second.confidence)
        return {LONE: Vote(outcome, reason, confidence, ((first.verdict, second.verdict),))}
