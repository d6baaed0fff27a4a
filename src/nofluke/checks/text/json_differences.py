"""Names the fields in which two JSON values differ, for the reason of a failed `equals`."""

import contextlib
import json
from collections.abc import Iterator
from typing import Any

from nofluke.core.cells import PythonCell, cell_data_or_text
from nofluke.core.jsonpath import unfenced
from nofluke.core.units import listed
from nofluke.core.values import parse_json, quote, same_json

_MOST_FIELDS_NAMED = 5
_LONGEST_VALUE = 60  # characters


def differing_fields(output: Any, wanted: Any, path: str) -> str | None:
    """A phrase such as `$.queue is "a", not "b"`, or None unless both are objects or lists that differ."""
    got, expected = _as_data(output), _as_data(wanted)
    if not _are_alike_containers(got, expected):
        return None
    differences = list(_differences(got, expected, path))
    return listed(differences, _MOST_FIELDS_NAMED, separator="; ") if differences else None


def _as_data(value: Any) -> Any:
    if isinstance(value, PythonCell):
        return cell_data_or_text(value)
    if isinstance(value, str):
        with contextlib.suppress(ValueError):
            return parse_json(unfenced(value))
    return value


def _are_alike_containers(got: Any, expected: Any) -> bool:
    return any(isinstance(got, kind) and isinstance(expected, kind) for kind in (dict, list))


def _differences(got: Any, expected: Any, path: str) -> Iterator[str]:
    if not _are_alike_containers(got, expected):
        if not same_json(got, expected):
            yield f"{path} is {quote(got, _LONGEST_VALUE)}, not {quote(expected, _LONGEST_VALUE)}"
        return
    got_parts, expected_parts = _parts_by_step(got), _parts_by_step(expected)
    for step in {**expected_parts, **got_parts}:
        if step not in got_parts:
            yield f"{path}{step} is missing"
        elif step not in expected_parts:
            yield f"{path}{step} is not expected"
        else:
            yield from _differences(got_parts[step], expected_parts[step], path + step)


def _parts_by_step(container: dict[Any, Any] | list[Any]) -> dict[str, Any]:
    """The members, each under the step of a JSONPath that leads to it."""
    if isinstance(container, list):
        return {f"[{index}]": item for index, item in enumerate(container)}
    return {
        f".{key}" if str(key).isidentifier() else f"[{json.dumps(key, ensure_ascii=False)}]": value
        for key, value in container.items()
    }
