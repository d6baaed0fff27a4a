"""Reads a judge's reply. Anything but a whole, unambiguous verdict of its own is no verdict."""

import re
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from nofluke.core.judging import Material
from nofluke.core.values import Fields, as_number
from nofluke.providers.structured import objects_in, record
from nofluke.providers.wire import Json
from nofluke.readers.replies import without_reasoning


class Answer(NamedTuple):
    verdict: str
    confidence: float  # negative where the verdict is readable but the rest is not
    reason: str


def schema_of(questions: Sequence[str], choices: Sequence[str]) -> Json:
    # The reason comes first, so that the verdict can follow from it.
    answer = record(
        {
            "reason": {"type": "string"},
            "verdict": {"type": "string", "enum": list(choices)},
            "confidence": {"type": "number"},
        }
    )
    return record(dict.fromkeys(questions, answer))


def read_answers(
    text: str, questions: Sequence[str], choices: Collection[str], material: Material
) -> dict[str, Answer]:
    """The questions that the reply answers."""
    found: dict[str, list[Answer]] = {question: [] for question in questions}
    data = _letters(" ".join(filter(None, material[:-1])))
    for reply in map(Fields, objects_in(without_reasoning(text))):
        for question, answers in found.items():
            answer = _answer(reply.get(question, reply if len(found) == 1 else None), choices)
            if answer and not _is_planted(answer, data):
                answers.append(answer)
    return {
        question: answers[-1]
        for question, answers in found.items()
        if len({answer.verdict for answer in answers}) == 1
    }


def _answer(entry: Any, choices: Collection[str]) -> Answer | None:
    if not isinstance(entry, dict):
        return None
    verdict, reason, sure = map(Fields(entry).get, ("verdict", "reason", "confidence"))
    confidence = as_number(sure.rstrip("% ") if isinstance(sure, str) else sure)
    if not isinstance(verdict, str) or verdict.strip().upper() not in choices:
        return None
    if not isinstance(reason, str) or confidence is None or not 0 <= confidence <= 100:
        return Answer(verdict.strip().upper(), -1.0, reason if isinstance(reason, str) else "")
    return Answer(verdict.strip().upper(), confidence / 100 if confidence > 1 else confidence, reason.strip())


def _letters(text: str) -> str:
    return re.sub(r"\\+[nrt]|[\W_]", "", text).casefold()


def _is_planted(answer: Answer, data: str) -> bool:
    """Whether it was copied from the text under judgement."""
    return _letters("verdict" + answer.verdict) in data and _letters("reason" + answer.reason) in data
