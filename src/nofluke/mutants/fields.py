"""Mutants that change which fields a structured answer has, or where its values stand."""

import itertools
from typing import Any

from nofluke.core.case import Case
from nofluke.core.data_paths import Path, with_value_at
from nofluke.core.derivation import Source
from nofluke.core.trial import Trial
from nofluke.core.values import as_text, same_json
from nofluke.mutants.answers import AnswerMutant, check_of_changed_value, word_only_in
from nofluke.mutants.outputs import answer_data, reading, with_answer_data

_MOST_FIELDS_PAIRED = 30


def _main_object(trial: Trial) -> tuple[Path, dict[str, Any]]:
    """The object with the answer's fields, after its path. It may be in a list, or under a single key."""
    path: Path = ()
    data = answer_data(trial)
    while True:
        if isinstance(data, list) and data:
            path, data = (*path, 0), data[0]
        elif isinstance(data, dict) and len(data) == 1 and isinstance(next(iter(data.values())), dict):
            ((key, data),) = data.items()
            path = (*path, key)
        else:
            return path, data if isinstance(data, dict) else {}


def _with_main_object(trial: Trial, path: Path, fields: dict[str, Any]) -> Trial:
    return with_answer_data(trial, with_value_at(answer_data(trial), path, fields))


class DroppedField(AnswerMutant, kind="dropped_field"):
    """One field of the answer is missing."""

    def spoil_answer(self, trial: Trial, source: Source) -> Trial | None:
        path, fields = _main_object(trial)
        filled = [name for name, value in fields.items() if value is not None]  # a null says as little
        if not filled:
            return None
        dropped = source.random.choice(filled)
        return _with_main_object(trial, path, {name: fields[name] for name in fields if name != dropped})

    def check_to_add(self, passed: Trial, spoiled: Trial, case: Case) -> dict[str, Any] | None:
        path, fields = _main_object(passed)
        return {"required": list(fields), **reading(passed, path)}


class SwappedFields(AnswerMutant, kind="swapped_fields"):
    """Two fields of the answer have each other's values."""

    def spoil_answer(self, trial: Trial, source: Source) -> Trial | None:
        path, fields = _main_object(trial)
        names = list(fields)[:_MOST_FIELDS_PAIRED]
        pairs = [(a, b) for a, b in itertools.combinations(names, 2) if not same_json(fields[a], fields[b])]
        if not pairs:
            return None
        # Values of one type are the ones that get mixed up, and a schema cannot tell.
        alike = [(a, b) for a, b in pairs if type(fields[a]) is type(fields[b])]
        first, second = source.random.choice(alike or pairs)
        return _with_main_object(trial, path, {**fields, first: fields[second], second: fields[first]})

    def check_to_add(self, passed: Trial, spoiled: Trial, case: Case) -> dict[str, Any] | None:
        if check := check_of_changed_value(passed, spoiled):
            return check
        # Only sentences were swapped, so a word of one must stand in its own field.
        path, fields = _main_object(passed)
        swapped = _main_object(spoiled)[1]
        for name, value in fields.items():
            if word := word_only_in(as_text(value), as_text(swapped.get(name))):
                return {"contains": word, **reading(passed, (*path, name))}
        return None
