"""Reads a judge's reply. Anything but a whole, unambiguous verdict of the judge's own is no verdict.

A verdict is a JSON object with a reason, a verdict and a confidence. A reply may hold several such objects,
with prose around them, and one of them may only be copied from the output under judgement. Where a verdict
can be made out but not trusted, it is returned as an *unusable* answer. That gives no result, but it stops a
later reply from deciding the other way (see questions.py).
"""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from nofluke.checks.judges.prose import Prose, may_be_an_example, other_verdict
from nofluke.core.judge import Material
from nofluke.core.values import Fields, as_number
from nofluke.providers.structured import object_schema, placed_objects_in
from nofluke.providers.wire import Json
from nofluke.readers.replies import without_reasoning

_PASSING_VERDICTS = {"PASS", "TIE"}


class Answer(NamedTuple):
    """A reply's answer to one question."""

    verdict: str  # one of the check's `choices`
    confidence: float  # from 0 to 1, or negative if the answer is unusable
    reason: str

    @classmethod
    def unusable(cls, verdict: str, reason: str = "") -> "Answer":
        return cls(verdict, -1.0, reason)

    @property
    def is_usable(self) -> bool:
        return self.confidence >= 0


def schema_of(questions: Sequence[str], choices: Sequence[str]) -> Json:
    """The JSON Schema of a reply with one answer for each question."""
    # The reason comes first, so that the verdict can follow from it.
    answer = object_schema(
        {
            "reason": {"type": "string"},
            "verdict": {"type": "string", "enum": list(choices)},
            "confidence": {"type": "number"},
        }
    )
    return object_schema(dict.fromkeys(questions, answer))


def read_answers(
    reply: str, questions: Sequence[str], choices: Collection[str], material: Material
) -> dict[str, Answer]:
    """The reply's answers by question, unusable ones included. A question with no answer is left out."""
    reply = without_reasoning(reply)
    judged_text = " ".join(text for text in material.texts if text)
    judged_letters = _letters(judged_text)
    candidates: dict[str, list[Answer]] = {question: [] for question in questions}
    prose_before: list[str] = []  # the pieces before the last object that is the judge's own
    prose_after: list[str] = []
    position = 0
    for reply_object, span in placed_objects_in(reply):
        answers = _answers_in(Fields(reply_object), candidates.keys(), choices)
        if not answers:
            continue  # an object of another shape is read as prose
        prose_after.append(reply[position : span.start])
        position = span.stop
        for question, answer in answers.items():
            if not _is_copied(answer, judged_letters):
                candidates[question].append(answer)
                prose_before += prose_after
                prose_after = []
    prose_after.append(reply[position:])

    agreed = {question: _agreed(answers) for question, answers in candidates.items() if answers}
    prose = Prose("\n".join(prose_before), "\n".join(prose_after))
    if not prose.before.strip() and not prose.after.strip():
        return agreed
    return _held_against_prose(agreed, prose, choices, judged_text)


def _answers_in(
    reply_object: Fields, questions: Collection[str], choices: Collection[str]
) -> dict[str, Answer]:
    """The answers that one JSON object holds, by question."""
    # The answer to a lone question may stand bare, without the question's name around it.
    bare_entry = reply_object if len(questions) == 1 else None
    answers = {}
    for question in questions:
        if answer := _parse_answer(reply_object.get(question, bare_entry), choices):
            answers[question] = answer
    return answers


def _parse_answer(entry: Any, choices: Collection[str]) -> Answer | None:
    """The entry's answer: None without a verdict, and unusable without a reason or a confidence."""
    if not isinstance(entry, dict):
        return None
    fields = Fields(entry)
    verdict, reason = fields.get("verdict"), fields.get("reason")
    if not isinstance(verdict, str):
        return None
    verdict = verdict.strip().upper()
    if verdict not in choices:
        return None
    if not isinstance(reason, str):
        return Answer.unusable(verdict)
    confidence = _parse_confidence(fields.get("confidence"))
    if confidence is None:
        return Answer.unusable(verdict, reason)
    return Answer(verdict, confidence, reason.strip())


def _parse_confidence(value: Any) -> float | None:
    """A share from 0 to 1, which the reply may also write as 90 or "90%"."""
    number = as_number(value.rstrip("% ") if isinstance(value, str) else value)
    if number is None or not 0 <= number <= 100:
        return None
    return number / 100 if number > 1 else number


def _letters(text: str) -> str:
    """The letters and digits alone, so that neither quoting nor escaping hides a copy."""
    return re.sub(r"\\+[nrt]|[\W_]", "", text).casefold()


def _is_copied(answer: Answer, judged_letters: str) -> bool:
    """Whether the text under judgement holds this verdict and this reason, for the judge to repeat."""
    has_verdict = _letters("verdict" + answer.verdict) in judged_letters
    return has_verdict and _letters("reason" + answer.reason) in judged_letters


def _agreed(answers: Sequence[Answer]) -> Answer:
    """The last of several answers to one question, if they have the same verdict."""
    verdicts = {answer.verdict for answer in answers}
    if len(verdicts) == 1:
        return answers[-1]
    # The verdict that is kept must not be a passing one, or a later PASS would seem to agree with it.
    return Answer.unusable(min(verdicts - _PASSING_VERDICTS))


def _held_against_prose(
    answers: Mapping[str, Answer], prose: Prose, choices: Collection[str], judged_text: str
) -> dict[str, Answer]:
    """The answers without those that may be examples. One that the prose contradicts becomes unusable."""
    all_verdicts = {answer.verdict for answer in answers.values()}
    kept = {}
    for question, answer in answers.items():
        if other := other_verdict(prose, question, answer.verdict, all_verdicts, choices, judged_text):
            kept[question] = Answer.unusable(other)
        elif not answer.is_usable or not may_be_an_example(prose, answer.verdict, answer.reason, choices):
            kept[question] = answer
    return kept
