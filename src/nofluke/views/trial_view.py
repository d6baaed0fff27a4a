"""One trial as a page shows it."""

import json
from collections.abc import Mapping
from typing import Any

from nofluke.core.run import CaseRecord
from nofluke.core.trial import Evidence, Message, Outcome, Result, Step, Trial
from nofluke.core.units import counted, dollars, seconds
from nofluke.core.values import Fields, quote

_LONGEST_TEXT = 20_000
_MOST_STEPS = 500


def _cut(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=1, default=str)
    return (
        text
        if len(text) <= _LONGEST_TEXT
        else f"{text[:_LONGEST_TEXT]}… ({len(text) - _LONGEST_TEXT:,} more characters)"
    )


def _filled(data: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in data.items() if value is not None and value not in ([], {})}


def _step(turn: int | None, step: Step) -> dict[str, Any]:
    if isinstance(step, Message):
        return _filled({"turn": turn, "role": step.role, "text": _cut(step.text)})
    parts = {
        name: _cut(value)
        for name in ("arguments", "result", "error", "fault")
        if (value := getattr(step, name)) is not None
    }
    return _filled({"turn": turn, "tool": step.name, **parts})


def trial_view(case: CaseRecord | None, trial: Trial, results: Mapping[str, Result]) -> dict[str, Any]:
    values, steps, page = case.values if case else Fields(), trial.numbered_steps(), trial.page
    blockers = {check.name for check in case.blocking_checks} if case else set()
    usage = [seconds(trial.latency)] if trial.latency is not None else []
    usage += [counted((trial.input_tokens or 0) + (trial.output_tokens or 0), "token")] * (
        Evidence.TOKENS in trial.captured
    )
    usage += [dollars(trial.cost)] if trial.cost is not None else []
    return _filled(
        {
            "usage": " · ".join(filter(None, [*usage, trial.model])),
            **{name: _cut(values[name]) for name in ("input", "expected") if name in values},
            "output": _cut(trial.raw or trial.output) if Evidence.OUTPUT in trial.captured else None,
            "problem": trial.problem,
            "gap": trial.gap,
            "results": [
                _filled(
                    {
                        "check": name,
                        "outcome": r.outcome,
                        "reason": r.explained,
                        "turn": r.turn,
                        "blocker": name in blockers or None,
                    }
                )
                for name, r in sorted(
                    results.items(),
                    key=lambda pair: (pair[1].outcome is Outcome.PASS, pair[0] not in blockers),
                )
            ],
            "steps": [_step(*pair) for pair in steps[:_MOST_STEPS]],
            "more_steps": max(0, len(steps) - _MOST_STEPS) or None,
            "documents": [
                {
                    "id": d.id,
                    "rank": d.rank,
                    "text": _cut(d.text),
                    "metadata": quote(d.metadata, 1000) if d.metadata else "",
                }
                for d in (*trial.retrieved, *trial.discarded)[:_MOST_STEPS]
            ],
            "state": _cut(trial.state) if Evidence.STATE in trial.captured and not page else None,
            "reasoning": trial.reasoning and _cut(trial.reasoning),
            "touched": [f"{how} {what}" for how, what in trial.touched],
            "page": page and {**page._asdict(), "tree": _cut(page.tree)},
        }
    )
