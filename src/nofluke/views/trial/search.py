"""Whether a trial holds a text. `searchedTexts` in `trial/search.js` looks in the same places, in a file.

The system prompt is skipped, since every trial would match it.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from nofluke.core.run import CaseRecord
from nofluke.core.trial import Message, Result, Trial
from nofluke.core.values import as_text
from nofluke.views.trial.transcript import is_instructions


def holds_text(text: str, case: CaseRecord, trial: Trial, results: Mapping[str, Result]) -> bool:
    wanted = text.lower()
    values = _searched_values(case, trial, results)
    return any(wanted in as_text(value).lower() for value in values if value is not None)


def _searched_values(case: CaseRecord, trial: Trial, results: Mapping[str, Result]) -> Iterator[Any]:
    yield from (trial.raw or trial.output, case.values.get("input"), case.values.get("expected"))
    yield from (trial.problem, trial.gap, trial.reasoning, None if trial.page else trial.state)
    yield from (result.explained for result in results.values())
    for step in trial.steps:
        if not isinstance(step, Message):
            yield from (step.name, step.arguments, step.result, step.error, step.fault)
        elif not is_instructions(step):
            yield step.text
    for document in (*trial.retrieved, *trial.discarded):
        yield from (document.id, document.text, document.metadata or None)
    yield from (f"{touch.how} {touch.what}" for touch in trial.touched)
    if trial.page:
        yield from (*trial.page.console_errors, *trial.page.failed_requests, trial.page.tree)
