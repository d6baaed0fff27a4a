"""Finds files that are written into text as base64, and puts their descriptions in their place.

Each provider wraps such a file in a shape of its own, and users write their own too. All of them hold either
a data address or bare base64, whose first bytes show that it is a file. So this looks at text, not at shapes.
"""

import base64
import binascii
import re
from typing import Any, NamedTuple
from urllib.parse import unquote

from nofluke.core.file_types import COMMON_IMAGES, PDF, UNKNOWN_TYPE, media_type_of
from nofluke.core.files import File
from nofluke.core.lazy_pattern import lazy_re
from nofluke.core.secrets import map_texts

# In characters. Anything shorter is a placeholder or an example, since the smallest PNG takes 92.
_SHORTEST_FILE = 60
# Other types have signatures so short that a token or a hash could match one by chance.
_SHORTEST_OF_OTHER_TYPES = 1000
_CHARACTERS_THAT_TELL_A_TYPE = 12_000

_DIGITS = "A-Za-z0-9+/_-"  # with the two that replace "+" and "/" in addresses
_DIGIT = f"[{_DIGITS}]"
_ESCAPED_DIGIT = r"\\/|%2[BbFf]"  # as PHP's JSON and an address write them
_LINE_BREAK = r"(?:\r?\n|(?:\\r)?\\n)"  # also as JSON writes it
# MIME wraps at 76 characters, OpenSSL at 64 and Ruby at 60.
_FULL_LINE = rf"(?:{_DIGIT}{{76}}|{_DIGIT}{{64}}|{_DIGIT}{{60}}){_LINE_BREAK}(?={_DIGIT})"
_BASE64 = rf"(?:{_FULL_LINE})*+(?:{_DIGIT}++|{_ESCAPED_DIGIT})++(?:=|%3[Dd]){{0,2}}"
_MEDIA_TYPE = r"(?P<type>[\w.+-]+\\?/[\w.+-]+)(?:;[\w-]+=[^;,\s]{1,200}){0,5}"
_DATA_URL = rf"data:{_MEDIA_TYPE};base64,(?P<data>{_BASE64})"
# The "n" of a line break that JSON has escaped is not the first digit.
_START_OF_BARE = rf"(?:(?<![\\{_DIGITS}])|(?<=\\n))(?=[\\%{_DIGITS}]{{{_SHORTEST_FILE}}})"
_BARE = rf"{_START_OF_BARE}(?P<bare>{_BASE64})"
_WHOLE_DATA_URL = lazy_re(_DATA_URL)
_INLINE_FILE = lazy_re(f"{_DATA_URL}|{_BARE}")


class WithFiles(NamedTuple):
    """Text or data in which each inline file has become its description, and those files in order."""

    value: Any
    files: list[File]


def with_files_named(value: Any) -> WithFiles:
    """Takes the inline files out of a text, or out of every text in some JSON data."""
    files: list[File] = []

    def description(match: re.Match[str]) -> str:
        file = _file_in(match)
        if file is None:
            return match.group()
        files.append(file)
        return str(file)

    named = map_texts(value, lambda text: _INLINE_FILE.sub(description, text))
    return WithFiles(named if files else value, files)


def file_in_data_url(text: str, name: str = "") -> File | None:
    """The file that a whole text holds as a data address, or None."""
    match = _WHOLE_DATA_URL.fullmatch(text.strip())
    return file_in_base64(match["data"], name, _stated_type(match)) if match else None


def file_in_base64(text: str, name: str = "", media_type: str | None = None) -> File | None:
    """The file with this content, or None if the text is not base64."""
    content = _decoded(text)
    return File.from_bytes(content, name, media_type) if content else None


def _file_in(match: re.Match[str]) -> File | None:
    text = match["data"] or match["bare"]
    if len(text) < _SHORTEST_FILE:
        return None
    stated_type = _stated_type(match)
    found_type = media_type_of(_decoded(_opening(text)))
    has_a_type = stated_type is not None or found_type != UNKNOWN_TYPE
    if found_type in (*COMMON_IMAGES, PDF) or (has_a_type and len(text) >= _SHORTEST_OF_OTHER_TYPES):
        return file_in_base64(text, media_type=stated_type)
    return None


def _stated_type(match: re.Match[str]) -> str | None:
    return match["type"].replace("\\", "") if match["type"] else None


def _opening(text: str) -> str:
    """The start of some base64, without an escape that the cut left half of."""
    return re.sub(r"(\\r?|%\w?)$", "", text[:_CHARACTERS_THAT_TELL_A_TYPE])


def _decoded(text: str) -> bytes:
    """The bytes that base64 spells, even if its end is cut off. Empty for other text."""
    digits = unquote(re.sub(_LINE_BREAK, "", text)).replace("\\/", "/").rstrip("=")
    digits = digits.replace("-", "+").replace("_", "/")
    if len(digits) % 4 == 1:  # a lone last digit holds less than a byte
        digits = digits[:-1]
    try:
        return base64.b64decode(digits + "=" * (-len(digits) % 4), validate=True)
    except (binascii.Error, ValueError):
        return b""
