"""Undoes the encodings in which a text could hide a value.

Nothing here tries to tell what is really encoded. Whatever could be base64 or hex is decoded, so ordinary
words turn into noise, which is harmless: it only has to be searched.
"""

import binascii
import html
import re
from collections.abc import Iterator
from urllib.parse import unquote

_BASE64_TOKEN = re.compile(r"[A-Za-z0-9+/_-]{6,}(?:\r?\n[A-Za-z0-9+/_-]+)*")  # it may be wrapped over lines
_TO_STANDARD_BASE64 = str.maketrans("-_", "+/", "\r\n")
_BASE64_BLOCK = 4  # digits, which spell three bytes

# Four or more bytes, as in 70617420, 70 61 74 20, 0x70,0x61,… or \x70\x61….
_HEX_TOKEN = re.compile(r"(?=[\\0-9A-Fa-f][0-9A-Fa-fx])(?:(?:\\x|0x)?[0-9A-Fa-f]{2}[ :,]{0,2}){4,}")
_HEX_PUNCTUATION = re.compile(r"\\x|0x|[ :,]")

_BACKSLASH_ESCAPE = re.compile(r"\\(?:u([0-9A-Fa-f]{4})|x([0-9A-Fa-f]{2}))")

# Put between decoded tokens. It has a rare letter and wide margins, so no value is found across two.
_BETWEEN_TOKENS = "\0\0\0\0ǂ\0\0\0\0".encode()


def decodings_of(text: str) -> dict[str, str]:
    """The text decoded in each way, by the words that a reason puts after the value, like " in hex"."""
    return {
        " in percent or HTML encoding": html.unescape(unquote(text)),
        " in escapes": _BACKSLASH_ESCAPE.sub(_escaped_character, text),
        " in base64": _as_one_text(_from_base64(text)),
        " in hex": _as_one_text(_from_hex(text)),
    }


def _escaped_character(escape: re.Match[str]) -> str:
    return chr(int(escape[1] or escape[2], 16))


def _from_base64(text: str) -> Iterator[bytes]:
    for token in dict.fromkeys(_BASE64_TOKEN.findall(text)):
        standard = token.translate(_TO_STANDARD_BASE64)
        # The encoded part may start anywhere in the token, as in a path, so each alignment is tried.
        for start in range(_BASE64_BLOCK):
            digits = standard[start:]
            if len(digits) % _BASE64_BLOCK == 1:  # one digit spells no byte, and the decoder refuses it
                digits = digits[:-1]
            yield binascii.a2b_base64(digits + "===")  # the decoder ignores padding that it does not need


def _from_hex(text: str) -> Iterator[bytes]:
    for token in dict.fromkeys(_HEX_TOKEN.findall(text)):
        digits = _HEX_PUNCTUATION.sub("", token)
        yield bytes.fromhex(digits)
        # The token may have begun with a stray letter, such as a word's last, which shifts every pair.
        yield bytes.fromhex(digits[1:-1])


def _as_one_text(decoded_tokens: Iterator[bytes]) -> str:
    return _BETWEEN_TOKENS.join(decoded_tokens).decode("utf-8", "replace")
