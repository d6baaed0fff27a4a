"""One of the suite's files, with the entries in it that a model wrote."""

import codecs
import contextlib
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from nofluke.core.errors import SuiteError
from nofluke.core.limits import LARGEST_TEXT, megabytes
from nofluke.core.places import PlacedList, place_of, plain
from nofluke.core.suite_sections import CaseFile
from nofluke.core.values import Fields
from nofluke.core.workspace import shown
from nofluke.features.cases.acceptance.edits import DataPath, Edit, data_after, without_blanks
from nofluke.features.cases.acceptance.formats import format_of
from nofluke.readers.cases import names_a_file
from nofluke.readers.names import CASE_NAMES, Names
from nofluke.readers.rows import BINARY_SUFFIXES, WRAPPERS, NoRows, read_rows
from nofluke.readers.text import open_text
from nofluke.readers.yaml import parse_yaml

_MARK_IN_ANY_SPELLING = re.compile(r"suggested[\s_-]*by", re.IGNORECASE)
_BY_HAND = "Write the name under `accepted_by`, or delete the entry, by hand"


class Entry(NamedTuple):
    """A case or a check as it is written, and where."""

    data: Mapping[str, Any]
    path: DataPath
    place: str


@dataclass(frozen=True, slots=True, eq=False)
class MarkedFile:
    """A suite file, or a file of cases. `data` is None if it has no marks."""

    path: Path
    names: Names
    data: Any = None
    is_suite: bool = False
    is_listed: bool = True  # the suite reads it
    content: bytes = b""
    text: str = ""  # empty for a format that cannot be edited
    encoding: str = "utf-8"

    def cases(self) -> Iterator[Entry]:
        if not self.is_suite:
            yield from self._rows_in(self.data, (), shown(self.path))
            return
        for keys, path in sections_of(self.data):
            for entry in entries_under(Entry(keys, path, shown(self.path)), "cases"):
                if not names_a_file(entry.data):
                    yield entry

    def suite_checks(self) -> Iterator[Entry]:
        for keys, path in sections_of(self.data) if self.is_suite else ():
            yield from entries_under(Entry(keys, path, shown(self.path)), "checks")

    def _rows_in(self, value: Any, path: DataPath, place: str) -> Iterator[Entry]:
        if isinstance(value, list):
            for index, item in enumerate(value):
                yield from self._rows_in(item, (*path, index), place_of(value, index) or place)
        elif isinstance(value, dict):
            wrapper = next((key for key in WRAPPERS if isinstance(value.get(key), list)), None)
            if wrapper and not any(map(self.names.is_known, value)):
                yield from self._rows_in(value[wrapper], (*path, wrapper), place)
            else:
                yield Entry(value, path, place)

    def content_after(self, edits: Sequence[Edit]) -> bytes:
        """The file's bytes with the edits made. Raises SuiteError if anything else would change."""
        suffix = ".yaml" if self.is_suite else self.path.suffix.lower()
        text_format = format_of(suffix, shown(self.path), self.names)
        try:
            if not self.text:
                raise ValueError("a workbook or a Parquet file cannot be edited")
            if not os.access(self.path, os.W_OK):
                raise SuiteError("nothing was changed: this file is read-only", shown(self.path))
            text = text_format.edited(self.text, edits)
            try:
                is_as_meant = _comparable(text_format.data(text)) == _comparable(data_after(self.data, edits))
            except SuiteError:
                is_as_meant = False
            if not is_as_meant:
                raise ValueError("more than the chosen entries would change, as where one is an alias")
            byte_order_mark = self.content[: len(self.content) - len(self.text.encode(self.encoding))]
            return byte_order_mark + text.encode(self.encoding)
        except UnicodeEncodeError:
            raise SuiteError(
                f"nothing was changed: {self.encoding} cannot hold this name. Save the file as UTF-8",
                shown(self.path),
            ) from None
        except ValueError as error:
            raise SuiteError(f"nothing was changed: {error}. {_BY_HAND}", shown(self.path)) from None


def _comparable(data: Any) -> str:
    """The data as text with sorted keys, in which NaN equals itself."""
    return json.dumps(without_blanks(plain(data)), sort_keys=True)


def sections_of(suite: Any) -> Iterator[tuple[Mapping[str, Any], DataPath]]:
    """The keys of a suite file, and then those of each of its profiles."""
    yield suite, ()
    profiles = suite.get("profiles")
    for name, keys in profiles.items() if isinstance(profiles, dict) else ():
        if isinstance(keys, dict):
            yield keys, ("profiles", name)


def entries_under(parent: Entry, name: str) -> Iterator[Entry]:
    """The mappings under a key that takes a list of entries, or a lone one."""
    key = Fields(parent.data).spelling(name)
    value = parent.data[key] if key else None
    if key and isinstance(value, dict):
        yield Entry(value, (*parent.path, key), place_of(value) or parent.place)
    elif key and isinstance(value, list):
        for index, item in enumerate(value):
            if isinstance(item, dict):
                yield Entry(item, (*parent.path, key, index), place_of(item) or parent.place)


def read_suite_file(path: Path) -> MarkedFile:
    content, text, encoding = _decoded(path, None)
    data = parse_yaml(text, shown(path))
    if not isinstance(data, dict):
        raise SuiteError("a suite has the keys target, cases, checks and gates", shown(path))
    return MarkedFile(path, Names(CASE_NAMES, {}), data, True, True, content, text, encoding)


def read_case_file(path: Path, source: CaseFile, *, is_listed: bool) -> MarkedFile:
    """Raises SuiteError if the file cannot be read."""
    names, suffix = Names(CASE_NAMES, source.fields), path.suffix.lower()
    if suffix in BINARY_SUFFIXES:
        rows = PlacedList(shown(path))
        with contextlib.suppress(NoRows):
            for row in read_rows(path, Names(CASE_NAMES, source.fields), source.sheet, export=source.format):
                rows.put(row, row.place)
        return MarkedFile(path, names, rows, is_listed=is_listed)
    with open_text(path, source.encoding) as lines:  # most files have no marks, and some are huge
        if not any(map(_MARK_IN_ANY_SPELLING.search, lines)):
            return MarkedFile(path, names, is_listed=is_listed)
    content, text, encoding = _decoded(path, source.encoding)
    data = format_of(suffix, shown(path), names).data(text)
    return MarkedFile(path, names, data, False, is_listed, content, text, encoding)


def _decoded(path: Path, declared: str | None) -> tuple[bytes, str, str]:
    """A file's bytes, its text with its own line endings, and an encoding that writes no byte order mark."""
    with open_text(path, declared) as file:
        encoding = codecs.lookup(file.encoding).name
    if path.stat().st_size > LARGEST_TEXT:
        raise SuiteError(f"a file is edited up to {megabytes(LARGEST_TEXT)}. Split it", shown(path))
    content = path.read_bytes()
    if encoding in ("utf-16", "utf-32"):
        encoding += "-le" if content.startswith(codecs.BOM_UTF16_LE) else "-be"
    encoding = encoding.removesuffix("-sig")
    return content, content.decode(encoding).removeprefix("\ufeff"), encoding
