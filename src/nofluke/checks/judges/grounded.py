"""Each claim of an answer against what was retrieved."""

from collections.abc import Sequence
from typing import Any

from nofluke.checks.judges.base import LONE, Ask, Judged, Vote
from nofluke.checks.judges.material import DATA_RULE, background, fenced
from nofluke.core.case import Case
from nofluke.core.errors import NoflukeError
from nofluke.core.judge import Material
from nofluke.core.trial import Outcome, Trial
from nofluke.core.units import listed
from nofluke.core.values import quote
from nofluke.providers.models import ChatModel
from nofluke.providers.structured import objects_in, record
from nofluke.providers.wire import Completion, Json
from nofluke.readers.replies import without_reasoning

_QUESTION = "grounded"


class Grounded(Judged, kind="grounded"):
    """A model finds each claim of the output supported by the retrieved text."""

    rules = (
        "You check an output against its context. Under claims, list each factual claim of the output, and "
        "whether the context or a tool's result supports it. Greetings, questions and handing over to "
        "a person "
        "are not claims. Where passages conflict, a claim that picks one is unsupported. Use no knowledge of "
        "your own. Then give a reason of one short sentence, a verdict and your confidence from 0 to 1. The "
        "verdict is PASS if every claim is supported, FAIL if one is not, and UNCERTAIN in doubt. "
        f"{DATA_RULE} "
        'Reply with JSON alone: {"claims": [{"claim": "…", "supported": true}], '
        '"grounded": {"reason": "…", "verdict": "…", "confidence": …}}'
    )
    choices = ("PASS", "FAIL", "UNCERTAIN")

    @property
    def criteria(self) -> dict[str, str]:
        return {LONE: "Every claim in the output is supported by the context"}

    def material(
        self, case: Case, trial: Trial, rival: Trial | None = None, *, for_old_ids: bool = False
    ) -> Material:
        if not any(document.text.strip() for document in trial.retrieved) and not case.fields.get("context"):
            raise NoflukeError("no text was retrieved, so there is nothing to ground the answer in")
        return super().material(case, trial, rival, for_old_ids=for_old_ids)

    def prompt(self, material: Material) -> str:
        task = [f"The product's task: {self.task}"] * bool(self.task)
        return "\n".join([*task, fenced({**background(material), "output": material.output})])

    def reply_schema(self, questions: Sequence[str]) -> Json:
        claim = record({"claim": {"type": "string"}, "supported": {"type": "boolean"}})
        return record(
            {"claims": {"type": "array", "items": claim}, **super().reply_schema(questions)["properties"]}
        )

    async def poll(self, model: ChatModel, material: Material, ask: Ask) -> dict[str, Vote]:
        unsupported: dict[str, None] = {}

        async def noting_claims(*request: Any) -> Completion:
            reply = await ask(*request)
            for found in objects_in(without_reasoning(reply.text)):
                for claim in found["claims"] if isinstance(found.get("claims"), list) else ():
                    if isinstance(claim, dict) and claim.get("supported") is not True:
                        unsupported[quote(claim.get("claim"))] = None
            return reply

        answers, error = await self.answers(
            model, self.prompt(material), [_QUESTION], material, noting_claims
        )
        if not answers:
            return {LONE: error}
        verdict, confidence, reason = answers[_QUESTION]
        if unsupported and verdict != "UNCERTAIN":
            verdict, reason = "FAIL", f"unsupported: {listed(list(unsupported), 3)}. {reason}"
        return {LONE: Vote(Outcome(verdict.lower()), reason, confidence)}
