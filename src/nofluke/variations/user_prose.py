"""Finds the user's own words in an input that is a mapping, a list of chat messages or a list of parts."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from nofluke.core.data_paths import Path
from nofluke.core.turn_scripts import is_injection_script
from nofluke.core.values import loose
from nofluke.core.writing_systems import count_words

_USER_ROLES = ("user", "human")
_OTHER_TYPES = ("system", "ai", "tool", "tool_result", "tool_use", "document", "file", "image")
# Keys that hold what the user says, and keys that never do. Both are spelt as `loose` gives them.
_PROSE_NAMES = (
    "input userinput text content message usermessage messages question q query prompt request utterance "
    "body subject comment ticket parts frage nachricht anfrage 问题 消息 内容"
)
_PROSE_KEYS = frozenset(_PROSE_NAMES.split())
_OTHER_NAMES = (
    "system systemprompt systemmessage instruction instructions context contexts document documents "
    "passage passages policy sources retrieved schema tools code sql options choices labels tags metadata "
    "paraphrases id type name address category status file files filename path url"
)
_OTHER_KEYS = frozenset(_OTHER_NAMES.split())
_FEWEST_WORDS = 4  # under a key that says nothing, a shorter text may be a name or one of a few set values


class _Found(NamedTuple):
    path: Path
    is_under_prose_key: bool


def prose_paths(value: Any) -> list[Path]:
    """Where a value holds the user's words. If some keys say so, the texts under other keys are left out."""
    found = list(_texts(value, (), is_under_prose_key=True))
    named = [text.path for text in found if text.is_under_prose_key]
    return named or [text.path for text in found]


def _texts(value: Any, path: Path, is_under_prose_key: bool) -> Iterator[_Found]:
    if isinstance(value, str):
        if value.strip() and (is_under_prose_key or count_words(value) >= _FEWEST_WORDS):
            yield _Found(path, is_under_prose_key)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _texts(item, (*path, index), is_under_prose_key)
    elif isinstance(value, dict) and _is_from_user(value):
        for key, item in value.items():
            if (name := loose(str(key))) not in _OTHER_KEYS:
                yield from _texts(item, (*path, key), name in _PROSE_KEYS)


def _is_from_user(mapping: dict[str, Any]) -> bool:
    """False for another speaker's message, and for a part of a message that is not its text."""
    if mapping.get("type") in _OTHER_TYPES or is_injection_script(mapping):
        return False
    is_message = "role" in mapping and ("content" in mapping or "parts" in mapping or "text" in mapping)
    return not is_message or str(mapping["role"]).lower() in _USER_ROLES
