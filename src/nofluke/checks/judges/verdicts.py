"""Reads a judge's reply. Anything but a whole, unambiguous verdict of its own is no verdict."""

import re
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from nofluke.checks.judges.prose import Prose, may_be_an_example, other_verdict
from nofluke.core.judge import Material
from nofluke.core.values import Fields, as_number
from nofluke.providers.structured import placed_objects_in, record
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
    text, judged_text = without_reasoning(text), " ".join(filter(None, material[:-1]))
    data = _letters(judged_text)
    found: dict[str, list[Answer]] = {question: [] for question in questions}
    pieces, position = [], 0  # the prose before each object that holds a verdict
    last_own = 0  # how many pieces come before the last object that is the judge's own
    for reply, place in placed_objects_in(text):
        fields = Fields(reply)
        entries = {question: fields.get(question, fields if len(found) == 1 else None) for question in found}
        given = {
            question: answer for question, entry in entries.items() if (answer := _answer(entry, choices))
        }
        if not given:
            continue  # an object of another shape is read as prose
        pieces.append(text[position : place.start])
        position = place.stop
        for question, answer in given.items():
            if not _is_planted(answer, data):
                found[question].append(answer)
                last_own = len(pieces)
    pieces.append(text[position:])
    agreed = {question: _agreed(answers) for question, answers in found.items() if answers}
    prose = Prose("\n".join(pieces[:last_own]), "\n".join(pieces[last_own:]))
    return _unless_doubted(agreed, prose, choices, judged_text) if any(map(str.strip, prose)) else agreed


def _agreed(answers: Sequence[Answer]) -> Answer:
    """Objects that disagree give an unusable verdict, which a later PASS cannot overturn."""
    verdicts = {answer.verdict for answer in answers}
    return answers[-1] if len(verdicts) == 1 else Answer(min(verdicts - {"PASS", "TIE"}), -1.0, "")


def _unless_doubted(
    answers: dict[str, Answer], prose: Prose, choices: Collection[str], judged_text: str
) -> dict[str, Answer]:
    """A verdict from the prose is kept as unusable, so that asking again cannot overturn it."""
    given, kept = {answer.verdict for answer in answers.values()}, {}
    for question, answer in answers.items():
        if other := other_verdict(prose, question, answer.verdict, given, choices, judged_text):
            kept[question] = Answer(other, -1.0, "")
        elif answer.confidence < 0 or not may_be_an_example(prose, answer.verdict, answer.reason, choices):
            kept[question] = answer
    return kept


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
