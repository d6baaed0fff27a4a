"""Turns a view into JSON.

A view is a dataclass, and its fields are the names that the scripts use. A field that has its default is
left out, which keeps a large run small. The scripts' types mark such a field as optional.
"""

import dataclasses
import functools
import json
from typing import Any


def view_json(view: Any) -> str:
    """The view as JSON without a single `<`, so that it cannot end an HTML element round it."""
    text = json.dumps(view, default=_given_fields, separators=(",", ":"), allow_nan=False, ensure_ascii=False)
    # UTF-8 cannot hold half of a surrogate pair, and this writes one as JSON's own escape for it.
    return text.replace("<", "\\u003c").encode("utf-8", "backslashreplace").decode()


def _given_fields(view: Any) -> dict[str, Any]:
    given = {}
    for name, default in _defaults(view.__class__).items():
        value = getattr(view, name)
        is_default = value == default or (default == () and not value)
        if not is_default:
            given[name] = value
    return given


@functools.cache
def _defaults(view_class: Any) -> dict[str, Any]:
    return {field.name: field.default for field in dataclasses.fields(view_class)}
