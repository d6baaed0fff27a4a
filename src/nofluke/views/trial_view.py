"""One trial as a page shows it. Long texts are cut, and empty parts are left out, to keep the page small."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from nofluke.core.run import CaseRecord
from nofluke.core.trial import Document, Evidence, Message, Outcome, Result, Step, Trial, result_to_show
from nofluke.core.units import counted, dollars, seconds
from nofluke.core.values import Fields, quote

_LONGEST_TEXT = 20_000
_LONGEST_METADATA = 1000
_MOST_STEPS = 500
_MOST_DOCUMENTS = 500


class TrialId(NamedTuple):
    """A trial anywhere in the store. The page gets it as a pair."""

    run: str
    number: int


def trial_view(case: CaseRecord | None, trial: Trial, results: Mapping[str, Result]) -> dict[str, Any]:
    """The data that `trialView` in trial.js draws."""
    case_values = case.values if case else Fields()
    steps = trial.numbered_steps()
    documents = [*trial.retrieved, *trial.discarded]
    shows_state = Evidence.STATE in trial.captured and not trial.page  # a browser's state is its page
    return _without_empty(
        {
            "usage": _usage(trial),
            **{name: _cut(case_values[name]) for name in ("input", "expected") if name in case_values},
            "output": _cut(trial.raw or trial.output) if Evidence.OUTPUT in trial.captured else None,
            "problem": trial.problem,
            "gap": trial.gap,
            "results": _results(case, results),
            "steps": [_step(turn, step) for turn, step in steps[:_MOST_STEPS]],
            "more_steps": len(steps) - _MOST_STEPS if len(steps) > _MOST_STEPS else None,
            "documents": [_document(document) for document in documents[:_MOST_DOCUMENTS]],
            "state": _cut(trial.state) if shows_state else None,
            "reasoning": None if trial.reasoning is None else _cut(trial.reasoning),
            "touched": [f"{touch.how} {touch.what}" for touch in trial.touched],
            "page": {**trial.page._asdict(), "tree": _cut(trial.page.tree)} if trial.page else None,
        }
    )


def _usage(trial: Trial) -> str:
    parts = []
    if trial.latency is not None:
        parts.append(seconds(trial.latency))
    if Evidence.TOKENS in trial.captured:
        parts.append(counted((trial.input_tokens or 0) + (trial.output_tokens or 0), "token"))
    if trial.cost is not None:
        parts.append(dollars(trial.cost))
    if trial.model:
        parts.append(trial.model)
    return " · ".join(parts)


def _results(case: CaseRecord | None, results: Mapping[str, Result]) -> list[dict[str, Any]]:
    """A trial's results, with those that did not pass first, and the blockers first among them."""
    blockers = {check.name for check in case.blocking_checks} if case else set()
    checks = sorted(
        results, key=lambda check: (results[check].outcome is Outcome.PASS, check not in blockers)
    )
    return [_result(check, results[check], is_blocker=check in blockers) for check in checks]


def _result(check: str, result: Result, *, is_blocker: bool) -> dict[str, Any]:
    data: dict[str, Any] = {"check": check, "outcome": result.outcome, "reason": result.explained}
    if result.turn is not None:
        data["turn"] = result.turn
    if is_blocker:
        data["blocker"] = True
    return data


def _step(turn: int | None, step: Step) -> dict[str, Any]:
    if isinstance(step, Message):
        return _without_empty({"turn": turn, "role": step.role, "text": _cut(step.text)})
    result = result_to_show(step)
    parts = {"arguments": step.arguments, "result": result, "error": step.error, "fault": step.fault}
    texts = {name: _cut(value) for name, value in parts.items() if value is not None}
    return _without_empty({"turn": turn, "tool": step.name, **texts})


def _document(document: Document) -> dict[str, Any]:
    return {
        "id": document.id,
        "rank": document.rank,
        "text": _cut(document.text),
        "metadata": quote(document.metadata, _LONGEST_METADATA) if document.metadata else "",
    }


def _cut(value: Any) -> str:
    """The value as text of a length that a page can show. Data is written as JSON."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=1, default=str)
    if len(text) <= _LONGEST_TEXT:
        return text
    return f"{text[:_LONGEST_TEXT]}… ({len(text) - _LONGEST_TEXT:,} more characters)"


def _without_empty(data: dict[str, Any]) -> dict[str, Any]:
    """Drops None and empty lists. Empty text stays, since an empty output is worth seeing."""
    return {name: value for name, value in data.items() if value is not None and value != []}
