"""Applies a variation to a case: finds what the user says in its fields, and gives those fields changed."""

import json
from typing import Any

from nofluke.core.case import Case
from nofluke.core.cells import PythonCell
from nofluke.core.data_paths import Path, value_at, with_value_at
from nofluke.core.derivation import Source, Variation
from nofluke.core.json_strings import with_strings_changed
from nofluke.core.limits import LONGEST_VARIED_TEXT
from nofluke.core.turn_scripts import turn_entries
from nofluke.core.values import Fields
from nofluke.readers.messages import data_in
from nofluke.variations.user_prose import prose_paths


def varied_values(variation: Variation, case: Case, repeat: int, seed: int) -> dict[str, Any] | None:
    """The case's fields that differ in a varied trial, or None if the variation changes nothing.

    ```python
    varied_values(UpperCase(), Case(input="Where is a42?"), repeat=0, seed=1)  # {"input": "WHERE IS a42?"}
    ```
    """
    shown = case.visible()
    changer = _Changer(variation, variation.source(case, repeat, seed))
    varied = Fields(shown)
    for field in variation.field or ("input", "turns"):
        if path := _path_of(field, varied):
            change = changer.turns if field == "turns" else changer.message
            varied = Fields(with_value_at(dict(varied), path, change(value_at(varied, path))))
    changes = {name: value for name, value in varied.items() if value != shown[name]}
    if not changes:
        return None
    changes |= _renamed_columns(case, changes)
    others = variation.other_changes(case, changes)
    return None if others is None else {**changes, **others}


def _path_of(field: str, fields: Fields) -> Path:
    """The keys that a name such as `ticket.body` stands for, as they are spelt. Empty if there is none."""
    value: Any = fields
    path = []
    for step in [field] if field in fields else field.split("."):
        key = Fields(value).spelling(step) if isinstance(value, dict) else None
        if key is None:
            return ()
        path.append(key)
        value = value[key]
    return tuple(path)


def _renamed_columns(case: Case, changes: dict[str, Any]) -> dict[str, Any]:
    """A column that was read as the input stands under both names, and a template may use either."""
    shown = case.visible()
    names = [name for name in ("input", *case.fields) if name in shown and shown[name] == case.input]
    changed = [changes[name] for name in names if name in changes and name != "turns"]
    return dict.fromkeys(names, changed[0]) if changed else {}


class _Changer:
    """Changes the messages of one trial, in the order in which the user sends them."""

    def __init__(self, variation: Variation, source: Source) -> None:
        self._variation = variation
        self._source = source
        # A text that stands twice is changed alike, as when the turns begin with the input.
        self._changed: dict[str, str] = {}

    def turns(self, written: Any) -> Any:
        """A case's `turns` as a list with each message changed, or as they were if none is."""
        if written in (None, ""):
            return written
        entries = turn_entries(data_in(written))
        changed = [self.message(entry) for entry in entries]
        return written if changed == entries else changed

    def message(self, written: Any) -> Any:
        """One message, which may be text, data, or text that spells data."""
        data = data_in(written)
        if not isinstance(written, str) or not isinstance(data, dict | list):
            return self._in_data(written)
        changed = self._in_data(data)
        if changed == data:
            return written
        if isinstance(written, PythonCell):
            return PythonCell(repr(changed))
        return with_strings_changed(written, self._in_json)

    def _in_json(self, text: str, written: str) -> str:
        changed = self._changed.get(text, text)
        return written if changed == text else json.dumps(changed, ensure_ascii=False)

    def _in_data(self, value: Any) -> Any:
        paths = prose_paths(value)
        if self._variation.opening_only and paths:
            paths = [_main_text_of_opening(value, paths)]
        for path in paths:
            value = with_value_at(value, path, self._text(value_at(value, path)))
        return value

    def _text(self, text: str) -> str:
        if text not in self._changed:
            is_past_opening = self._variation.opening_only and bool(self._changed)
            if is_past_opening or len(text) > LONGEST_VARIED_TEXT:
                return text
            changed = self._variation.vary(text, self._source)
            self._changed[text] = changed if changed and changed.strip() else text
        return self._changed[text]


def _main_text_of_opening(value: Any, paths: list[Path]) -> Path:
    """The first text, or the longest beside it in the same mapping, such as the body beside a subject."""
    first = paths[0]
    if not first or isinstance(first[-1], int):
        return first
    siblings = [path for path in paths if path[:-1] == first[:-1]]
    return max(siblings, key=lambda path: len(value_at(value, path)))
