"""Opens text in whatever encoding it was saved."""

import codecs
import os
import re
from pathlib import Path
from typing import TextIO

from nofluke.core.errors import SuiteError
from nofluke.core.limits import LARGEST_TEXT, megabytes
from nofluke.core.workspace import shown

_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
_SAMPLE = 1 << 16

# Western text has its accents one or two at a time. Runs of them, these rare signs, or a sign
# between letters mean that the bytes are another code page's.
_NOT_WESTERN = re.compile(
    r"[À-ÿ]{4}|[^\x00-\x7f]{6}|[ƒ†‡ˆ˜¤¦¨¬¯¸]|[^\W\d][¹³¼½¾¿±¶¥£][a-z]|[ÃÂ][^\x00-\x7f\w]"
)


def open_text(path: Path, encoding: str | None = None) -> TextIO:
    """The file as a stream of text whose lines all end in a newline."""
    try:
        return path.open(encoding=_verified(path, encoding) if encoding else encoding_of(path))
    except OSError as error:
        raise SuiteError(f"cannot be read: {error.strerror}", shown(path)) from None


def read_text(path: Path, encoding: str | None = None) -> str:
    with open_text(path, encoding) as file:
        return read_rest(file, shown(path))


def read_rest(file: TextIO, name: str) -> str:
    if os.fstat(file.fileno()).st_size > LARGEST_TEXT:
        raise SuiteError(
            f"this is read whole, and is over the limit of {megabytes(LARGEST_TEXT)}. "
            "Split it, or save rows as JSON Lines or CSV",
            name,
        )
    return file.read()


def encoding_of(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(_SAMPLE)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise SuiteError("this is a workbook or an archive, not text. Name a workbook .xlsx", shown(path))
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return _verified(path, encoding)
    if start.count(0) > len(start) // 5:
        return _verified(path, "utf-16-le" if start[1::2].count(0) > start[::2].count(0) else "utf-16-be")
    line = _first_bad_line(path, "utf-8")
    if line is None:
        return "utf-8"
    if _is_western(path):
        return _verified(path, "cp1252")
    from charset_normalizer import from_bytes

    guess = from_bytes(start).best()
    raise SuiteError(
        "this is not UTF-8, and its encoding cannot be told for sure. Save it as UTF-8, or name the "
        f"encoding beside the file, such as `encoding: {guess.encoding if guess else 'cp1251'}`",
        f"{shown(path)}:{line}",
    )


def _is_western(path: Path) -> bool:
    try:
        with path.open(encoding="cp1252") as file:
            return not any(map(_NOT_WESTERN.search, iter(lambda: file.readline(_SAMPLE), "")))
    except UnicodeError:
        return False


def _verified(path: Path, encoding: str) -> str:
    try:
        line = _first_bad_line(path, encoding)
    except LookupError:
        raise SuiteError(f'unknown encoding "{encoding}". Write one like cp1251', shown(path)) from None
    if line is not None:
        raise SuiteError(f"this is not valid {encoding}. Save it as UTF-8", f"{shown(path)}:{line}")
    return encoding


def _first_bad_line(path: Path, encoding: str) -> int | None:
    """Raises SuiteError for a line that is too long to hold."""
    decoder, line, length = codecs.getincrementaldecoder(encoding)(), 1, 0
    with path.open("rb") as file:
        while True:
            chunk = file.read(_SAMPLE)
            try:
                text = decoder.decode(chunk, final=not chunk)
            except UnicodeError as error:
                return line + chunk[: getattr(error, "start", 0)].count(b"\n")
            if not chunk:
                return None
            line += text.count("\n")
            length = 0 if "\n" in text or "\r" in text else length + len(text)
            if length > LARGEST_TEXT:
                raise SuiteError(
                    f"this line is over the limit of {megabytes(LARGEST_TEXT)}. Put one row on each line",
                    f"{shown(path)}:{line}",
                )
