"""Opens text in whatever encoding it was saved."""

import codecs
import os
from pathlib import Path
from typing import TextIO

from nofluke.core.errors import SuiteError
from nofluke.core.limits import LARGEST_TEXT, megabytes
from nofluke.core.workspace import shown

PROMPT_SUFFIXES = (".md", ".txt", ".j2", ".jinja", ".prompt")  # of files that may hold a prompt

_DETECTED = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
# These are offered to the library so that it does not take them for Windows-1252. They are too
# alike to be told apart on a short file, so the user has to name them.
_REFUSED = ("cp1250", "cp1251", "cp1253", "cp1255", "cp1256", "cp874", "cp932", "cp949", "gb18030", "big5")
# A lone "à" is a Russian letter too, so a refused encoding must be this many times as likely to win.
_ODDS_TO_REFUSE = 10
_NOISE = 0.005  # confidences below this say nothing
_PIECE = 64  # bytes; enough for a letter with the words round it
_SAMPLE = 1 << 16  # bytes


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
    """The remaining text of an open file. Raises SuiteError if the file is too large to hold."""
    if os.fstat(file.fileno()).st_size > LARGEST_TEXT:
        raise SuiteError(
            f"this is read whole, and is over the limit of {megabytes(LARGEST_TEXT)}. "
            "Split it, or save rows as JSON Lines or CSV",
            name,
        )
    return file.read()


def encoding_of(path: Path) -> str:
    """The encoding in which the whole file can be read. Raises SuiteError."""
    if not (sample := _non_ascii_sample(path)):
        return _verified(path, "utf-8")
    import chardet  # it takes longer to load than most files take to read

    guesses = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=_DETECTED + _REFUSED, compat_names=False
    )
    best = guesses[0]
    if best["encoding"] is None:
        if _first_bad_line(path, "utf-8") is None:  # text with many control characters, such as colours
            return "utf-8"
        raise SuiteError(
            "this is a workbook or other binary data, not text. Name a workbook .xlsx", shown(path)
        )
    for guess in guesses:
        is_likely_enough = (guess["confidence"] + _NOISE) * _ODDS_TO_REFUSE >= best["confidence"]
        if guess["encoding"] in _DETECTED and is_likely_enough:
            return _verified(path, guess["encoding"])
    raise SuiteError(
        "this is not UTF-8, and its encoding cannot be told for sure. Save it as UTF-8, or name the "
        f"encoding beside the file, such as `encoding: {best['encoding']}`",
        f"{shown(path)}:{_first_bad_line(path, 'utf-8') or 1}",
    )


def _non_ascii_sample(path: Path) -> bytes:
    """The pieces of the file that are not plain ASCII. In a large file they can be few, and come late."""
    sample = bytearray()
    with path.open("rb") as file:
        while len(sample) < _SAMPLE and (chunk := file.read(_SAMPLE)):
            if not _is_plain(chunk):
                pieces = (chunk[start : start + _PIECE] for start in range(0, len(chunk), _PIECE))
                sample += b"".join(piece for piece in pieces if not _is_plain(piece))
    return bytes(sample)


def _is_plain(data: bytes) -> bool:
    return data.isascii() and b"\0" not in data  # English in UTF-16 is ASCII with zeros between


def _verified(path: Path, encoding: str) -> str:
    """The encoding, once the whole file has decoded in it, so that no later row can fail midway."""
    try:
        line = _first_bad_line(path, encoding)
    except LookupError:
        raise SuiteError(f'unknown encoding "{encoding}". Write one like cp1251', shown(path)) from None
    if line is not None:
        raise SuiteError(f"this is not valid {encoding}. Save it as UTF-8", f"{shown(path)}:{line}")
    return encoding


def _first_bad_line(path: Path, encoding: str) -> int | None:
    """The first line that does not decode, or None. Raises SuiteError for one that is too long to hold."""
    decoder = codecs.getincrementaldecoder(encoding)()
    line = 1
    length = 0  # of the line so far, to the nearest chunk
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
