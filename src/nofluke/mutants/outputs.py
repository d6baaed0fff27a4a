"""Reads a trial's answer, and puts another in its place.

An answer stands in several parts of a trial, and checks read different ones. If only the output were spoiled,
a check could pass on a copy that a broken feature would have spoiled too. A structured answer may be data,
JSON text or fenced JSON, and it keeps its form, so that no check catches a mutant for the wrong reason.
"""

import dataclasses
import json
import re
from collections.abc import Callable
from typing import Any

from nofluke.core.data_paths import Path, json_path, leaves, with_value_at
from nofluke.core.jsonpath import unfenced
from nofluke.core.trial import Evidence, Message, Step, Trial
from nofluke.core.values import as_text, parse_json, same_json

# Four words, or six characters of a script without spaces, tell a sentence from a name or a label.
_SENTENCE = re.compile(r"\S\s+\S+\s+\S+\s+\S|[\u3040-\u30ff\u4e00-\u9fff]{6}")


def has_answer(trial: Trial) -> bool:
    """Whether the trial has an output that can be rewritten, which an image or a document cannot."""
    return Evidence.OUTPUT in trial.captured and not trial.files and trial.output not in (None, "")


def with_output(trial: Trial, output: Any) -> Trial:
    """The trial with another answer: in its output, raw text, last reply, last turn and returned object.

    Example:
        with_output(trial, trial.text.upper())
    """
    raw = _with_last_replaced(trial.raw, trial.text, as_text(output)) if trial.raw else None
    returned = _with_copies_replaced(trial.returned, trial, output, raw)
    turns = trial.turns
    if turns:
        turns = (*turns[:-1], turns[-1]._replace(output=output, raw=raw, returned=returned))
    steps = _with_last_reply(trial, as_text(output))
    return dataclasses.replace(trial, output=output, raw=raw, returned=returned, turns=turns, steps=steps)


def _with_last_replaced(text: str, old: str, new: str) -> str | None:
    before, found, after = text.rpartition(old) if old else ("", "", "")
    return before + new + after if found else None


def _with_last_reply(trial: Trial, answer: str) -> tuple[Step, ...]:
    for index, step in reversed(list(enumerate(trial.steps))):
        if not isinstance(step, Message):
            continue
        if step.role == "user":
            break
        if step.role == "assistant":
            text = _with_last_replaced(step.text, trial.text, answer) or answer
            return (*trial.steps[:index], dataclasses.replace(step, text=text), *trial.steps[index + 1 :])
    return trial.steps


def _with_copies_replaced(data: Any, trial: Trial, output: Any, raw: str | None) -> Any:
    """A framework's object, with the new answer wherever it held the old one."""
    if data is None:
        return None
    if same_json(data, trial.output):
        return output
    if isinstance(data, dict):
        return {key: _with_copies_replaced(value, trial, output, raw) for key, value in data.items()}
    if isinstance(data, list):
        return [_with_copies_replaced(item, trial, output, raw) for item in data]
    if isinstance(data, str) and data.strip() == trial.text.strip():
        return as_text(output)
    if data == trial.raw:
        return raw or as_text(output)
    return data


def answer_data(trial: Trial) -> Any:
    """The object or list that the answer is, holds as JSON, or holds in a fence. Otherwise the answer."""
    if not isinstance(trial.output, str):
        return trial.output
    inside = unfenced(trial.output).strip()
    if not inside.startswith(("{", "[")):
        return trial.output
    try:
        return parse_json(inside)
    except ValueError:
        return trial.output


def with_answer_data(trial: Trial, data: Any) -> Trial:
    """The trial with this in place of its `answer_data`, in the same form."""
    if not isinstance(trial.output, str) or isinstance(answer_data(trial), str):
        return with_output(trial, data)
    old = unfenced(trial.output).strip()
    is_compact = '": ' not in old and '":' in old
    new = json.dumps(
        data,
        ensure_ascii=False,
        indent=2 if "\n" in old else None,
        separators=(",", ":") if is_compact else None,
    )
    return with_output(trial, trial.output.replace(old, new))


def is_sentence(text: str) -> bool:
    return _SENTENCE.search(text) is not None


def prose_of(trial: Trial) -> tuple[Path, str] | None:
    """What the answer says in words, after its path: the whole of a text, or the longest sentence in data."""
    data = answer_data(trial)
    if isinstance(data, str):
        return (), data
    sentences = [leaf for leaf in leaves(data) if isinstance(leaf[1], str) and is_sentence(leaf[1])]
    return max(sentences, key=lambda leaf: len(leaf[1]), default=None)


def with_prose_changed(trial: Trial, change: Callable[[str], str | None]) -> Trial | None:
    """The trial with `change` applied to its prose. None if it has none, or `change` gives None."""
    prose = prose_of(trial)
    if prose is None:
        return None
    path, text = prose
    changed = change(text)
    if changed is None:
        return None
    return with_answer_data(trial, with_value_at(answer_data(trial), path, changed))


def reading(trial: Trial, path: Path = ()) -> dict[str, Any]:
    """The options with which a check reads this path of a structured answer."""
    options: dict[str, Any] = {"at": json_path(path)} if path else {}
    if isinstance(trial.output, str) and unfenced(trial.output) != trial.output:
        options["unwrap"] = True
    return options
