"""Edits the strings in JSON text, and leaves its layout, its keys and the spelling of its numbers alone."""

import json
import re
from collections.abc import Callable

_STRING = r'(?P<string>"(?:[^"\\]|\\.)*+")(?P<colon>\s*:)?'


def with_strings_changed(json_text: str, change: Callable[[str, str], str]) -> str:
    """`change` is given each string's value and how it is written, and returns how to write it now."""

    def changed(match: re.Match[str]) -> str:
        is_key = match["colon"]
        return match[0] if is_key else change(json.loads(match["string"]), match["string"])

    return re.sub(_STRING, changed, json_text)
