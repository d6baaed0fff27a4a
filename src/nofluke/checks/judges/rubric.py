"""Criteria in plain words."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, WithJsonSchema

from nofluke.checks.judges.base import LONE, Ask, Judged, Vote
from nofluke.checks.judges.material import DATA_RULE, background, fenced
from nofluke.core.judge import Material
from nofluke.core.places import suggest
from nofluke.core.trial import Outcome
from nofluke.core.values import as_text, loose, quote, storable
from nofluke.providers.models import ChatModel

_ANCHORS = {"pass": "An output that passes", "fail": "An output that fails"}
_SHAPE = "a sentence, a list of them, or {name: sentence}"


def _criterion(entry: Any) -> dict[str, Any]:
    entry = entry if isinstance(entry, Mapping) else {"criterion": entry}
    for key in entry.keys() - {"criterion", *_ANCHORS}:
        raise ValueError(f'a criterion has no "{key}". {suggest(key, ["criterion", *_ANCHORS])}')
    wording = entry.get("criterion")
    if not isinstance(wording, str) or not wording.strip():
        raise ValueError(f"{quote(wording)} is not a criterion. Write {_SHAPE}")
    examples = {key: entry.get(key, []) for key in _ANCHORS}
    return {
        "criterion": wording.strip(),
        **{
            key: list(map(as_text, found if isinstance(found, list) else [found]))
            for key, found in examples.items()
        },
    }


def _criteria(value: Any) -> dict[str, dict[str, Any]]:
    if isinstance(value, list | tuple):
        named = all(isinstance(item, Mapping) and "criterion" not in item for item in value)
        pairs = [pair for item in value for pair in item.items()] if named else list(enumerate(value, 1))
        pairs = [(LONE, value[0])] if len(value) == 1 and not named else pairs
    else:
        pairs = (
            list(value.items())
            if isinstance(value, Mapping) and "criterion" not in value
            else [(LONE, value)]
        )
    if not pairs:
        raise ValueError(f"it has no criteria, so it cannot fail. Write {_SHAPE}")
    if len({loose(str(key)) for key, _ in pairs}) < len(pairs):
        raise ValueError("two criteria have the same name. Rename one")
    return {storable(str(key)): _criterion(entry) for key, entry in pairs}


def _question(key: str) -> str:
    return f"criterion_{key}".rstrip("_") if key == LONE or key.isdigit() else key


class Rubric(Judged, kind="rubric"):
    """A model says whether the output meets each criterion."""

    rules = (
        "You judge one output of a product against criteria. For each criterion give a reason of one short "
        "sentence, a verdict and your confidence from 0 to 1. The verdict is PASS if the output meets the "
        "criterion, FAIL if it does not, and UNCERTAIN if the criterion does not settle it. Mark doubt as "
        f"UNCERTAIN, and add no rules of your own. Length and authorship earn nothing. {DATA_RULE} "
        "Reply with JSON alone, with one entry for each criterion: "
        '{"NAME": {"reason": "…", "verdict": "…", "confidence": …}}'
    )
    choices = ("PASS", "FAIL", "UNCERTAIN")

    written: Annotated[
        Any, BeforeValidator(_criteria), WithJsonSchema({"type": ["string", "array", "object"]})
    ] = Field(description="A sentence, a list of them, or {name: sentence}.")

    @property
    def criteria(self) -> dict[str, str]:
        return {key: entry["criterion"] for key, entry in self.written.items()}

    @property
    def anchors(self) -> set[str]:
        return {text for entry in self.written.values() for key in _ANCHORS for text in entry[key]}

    def reordered(self) -> Self | None:
        backwards = dict(reversed(self.written.items()))
        return self.model_copy(update={"written": backwards}) if len(backwards) > 1 else None

    def prompt(self, material: Material) -> str:
        lines = [f"The product's task: {self.task}"] * bool(self.task) + ["Criteria:"]
        for key, entry in self.written.items():
            lines.append(f"- {_question(key)}: {entry['criterion']}")
            lines += [
                f"  {title}: {quote(text, len(text))}"
                for kind, title in _ANCHORS.items()
                for text in entry[kind]
            ]
        return "\n".join([*lines, fenced({**background(material), "output": material.output})])

    async def poll(self, model: ChatModel, material: Material, ask: Ask) -> dict[str, Vote]:
        questions = {_question(key): key for key in self.written}
        answers, error = await self.answers(model, self.prompt(material), list(questions), material, ask)
        votes = {
            name: Vote(Outcome(found.verdict.lower()), found.reason, found.confidence)
            for name, found in answers.items()
        }
        return {key: votes.get(name, error) for name, key in questions.items()}
