"""Asks a model again until its replies have answered every question.

A question is a key that the reply's JSON object must hold. Asking again only fills gaps, and never changes
an answer. Otherwise a badly formed FAIL followed by a well-formed PASS would let a failure through.
"""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Sequence
from typing import NamedTuple

from nofluke.checks.judges.verdicts import Answer, read_answers
from nofluke.checks.judges.votes import Vote
from nofluke.core.judge import Material
from nofluke.core.values import quote
from nofluke.providers.models import ChatModel
from nofluke.providers.wire import Completion, Json

# Makes one call, which the runner paces, retries and counts. It takes the model, the system prompt, the
# prompt, the reply's schema and a screenshot.
AskModel = Callable[[ChatModel, str, str, Json, str], Awaitable[Completion]]

MOST_ASKS = 3
_LONGEST_QUOTED_REPLY = 2000
_ENDINGS = {"complete": "", "cut_off": ", cut off at the token limit", "refused": ", a refusal"}


class JudgeAnswers(NamedTuple):
    """What a model's replies to one prompt came to."""

    by_question: dict[str, Answer]  # only the usable answers
    no_verdict: Vote  # the error to give for a question that has none


def question_name(key: str) -> str:
    """What the prompt and the reply call the criterion with this key."""
    if not key:
        return "criterion"
    return f"criterion_{key}" if key.isdigit() else key


async def ask_until_answered(
    send: Callable[[], Awaitable[Completion]],
    questions: Sequence[str],
    choices: Collection[str],
    material: Material,
) -> JudgeAnswers:
    """Calls `send` up to MOST_ASKS times, and keeps the first usable answer to each question."""
    answers: dict[str, Answer] = {}
    verdicts_seen: dict[str, set[str]] = defaultdict(set)  # by question, those of unusable answers too
    for _ in range(MOST_ASKS):
        reply = await send()
        if reply.ending == "complete":
            for question, answer in read_answers(reply.text, questions, choices, material).items():
                verdicts_seen[question].add(answer.verdict)
                if len(verdicts_seen[question]) > 1:
                    answer = Answer("UNCERTAIN", 0.0, f"asked again, it changed its verdict: {answer.reason}")
                if answer.is_usable:
                    answers.setdefault(question, answer)
        if len(answers) == len(questions):
            break
    problem = (
        f"the judge gave no usable verdict in {MOST_ASKS} tries. "
        f"Its last reply{_ENDINGS[reply.ending]}: {quote(reply.text, _LONGEST_QUOTED_REPLY)}"
    )
    return JudgeAnswers(answers, Vote.error(problem, "no_verdict"))
