"""Keeps a library's object beside the answer that was read from it.

A target may return an object such as LangChain's `AIMessage`, and checks read the answer inside it. Suites
also point into the object itself, as with `at: $.content`. So the trial keeps the object as data, in
`Trial.returned`, and a path is looked up in whichever of the two it was written for.
"""

import contextlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from nofluke.core.check_errors import CheckFailed
from nofluke.core.jsonpath import json_in, select
from nofluke.core.trial import Reply, Trial

# Ends the `Trial.gap` of an object that no adapter read. The report shows such a gap as a warning.
UNREAD_OBJECT = (
    "which looks like a model's reply, and no adapter reads it. The checks read all its fields as JSON, and "
    "not the answer alone. Return the answer, or point each check at it with `at`"
)


@dataclass(frozen=True, slots=True)
class FromObject(Reply):
    """A reply that was read from a library's objects."""

    has_every_call: bool = field(default=False, kw_only=True)  # its messages are those of the whole run
    returned: Any = field(default=None, kw_only=True)  # the object as data
    warning: str | None = field(default=None, kw_only=True)


def part_at(path: str, trial: Trial) -> Any:
    """The part of the answer at a path or, if it has none, that of the returned object.

    Raises CheckFailed if there is only an answer that is not JSON, and LookupError if nothing is at the path.
    """
    if trial.returned is None:
        return select(path, json_in(trial.output))
    if not _leads_to_answer(path, trial):
        with contextlib.suppress(CheckFailed, LookupError):
            return select(path, json_in(trial.output))
    try:
        return select(path, trial.returned)
    except LookupError:
        json_in(trial.output)  # that the answer is not JSON is the more helpful reason
        raise


def data_with(paths: Iterable[str], trial: Trial) -> Any:
    """The data for a check that names these fields: the object if one holds its answer, or else the answer.

    Raises CheckFailed if it is the answer, and that is not JSON.
    """
    if trial.returned is not None and any(_leads_to_answer(path, trial) for path in paths):
        return trial.returned
    return json_in(trial.output)


def _leads_to_answer(path: str, trial: Trial) -> bool:
    try:
        return bool(select(path, trial.returned) in (trial.output, trial.raw or trial.output))
    except (LookupError, ValueError):
        return False


class TextOfObject(str):
    """An answer that also gives its object's fields, for a check that reads `trial.output["answer"]`."""

    returned: Any

    def __getitem__(self, key: Any) -> Any:
        return self.returned[key] if isinstance(key, str) else super().__getitem__(key)

    def get(self, key: str, default: Any = None) -> Any:
        return self.returned.get(key, default)


class DataOfObject(dict[str, Any]):
    """The same for a structured answer."""

    returned: Any

    def __missing__(self, key: str) -> Any:
        return self.returned[key]


def output_with_fields(trial: Trial) -> Any:
    """The output, in a form that also gives the returned object's fields by their keys."""
    if not isinstance(trial.returned, dict) or not isinstance(trial.output, str | dict):
        return trial.output
    output = TextOfObject(trial.output) if isinstance(trial.output, str) else DataOfObject(trial.output)
    output.returned = trial.returned
    return output
