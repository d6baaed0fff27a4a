"""Turns whatever stands under `cases:` into cases."""

import difflib
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from nofluke.core.attachments import Attachments
from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.errors import SuiteError
from nofluke.core.kinds import kinds_of
from nofluke.core.places import place_of
from nofluke.core.suite_sections import CaseFile
from nofluke.core.values import fingerprint, loose, quote, yes_or_no
from nofluke.core.workspace import Workspace
from nofluke.readers.attachments import AttachmentReader
from nofluke.readers.frames import is_frame, with_images_as_files
from nofluke.readers.names import CASE_NAMES, Names, Row
from nofluke.readers.notes import RowNote, note_foreign_checks

_ROW_NUMBER = re.compile(r"Unnamed: \d+")  # the index of a table that went through pandas twice


class _ReadCase(NamedTuple):
    case: Case
    may_repeat: bool = False  # a file's row with no id, which counts once however often it is written


def read_cases(
    declared: Any, workspace: Workspace, place: str | None, *, may_be_empty: bool = False
) -> list[Case]:
    """The cases of a file, a DataFrame, one case, or a list of those. Their ids are unique."""
    is_one_entry = isinstance(declared, str | os.PathLike | Mapping | Case) or is_frame(declared)
    entries = [declared] if is_one_entry else declared
    if not hasattr(entries, "__iter__"):
        raise SuiteError(f"cases: write a file's name or a list of cases, not {quote(declared)}", place)
    cases: dict[str, Case] = {}
    duplicates = RowNote("identical to an earlier row and without an id, so counted as one case with it.")
    for index, entry in enumerate(entries):
        here = place_of(entries, index) or place
        try:
            for case, may_repeat in _cases_of(entry, workspace, here):
                if may_repeat and case.id in cases and _content_of(case) == _content_of(cases[case.id]):
                    duplicates.add(case.place)
                    continue
                _add(cases, case, f"case {index + 1}")
        except SuiteError as error:
            from nofluke.readers.rows import NoRows

            if not (may_be_empty and isinstance(error, NoRows)):
                raise error.at(here) from None
    duplicates.report(workspace.warn)
    return list(cases.values())


def read_cases_of_keys(suite_keys: Mapping[str, Any], folder: Path) -> list[Case]:
    """The cases of a suite file that has been parsed, and not loaded as a `Suite`."""
    workspace = Workspace(folder)
    try:
        workspace.attachments = Attachments.parse(suite_keys.get("attachments"))
    except ValueError as error:
        raise SuiteError(f"attachments: {error}", place_of(suite_keys, "attachments")) from None
    return read_cases(suite_keys.get("cases"), workspace, place_of(suite_keys, "cases"))


def names_a_file(entry: Any) -> bool:
    """Whether an entry under `cases:` is a file. A case may have a field called "file" too."""
    if isinstance(entry, Mapping):
        return "file" in entry and not any(map(Names(CASE_NAMES, {}).is_known, entry))
    return isinstance(entry, str | os.PathLike)


def _cases_of(entry: Any, workspace: Workspace, place: str | None) -> Iterator[_ReadCase]:
    beside_suite = workspace.shared(AttachmentReader, lambda: AttachmentReader(workspace, workspace.root))
    if isinstance(entry, Case):
        yield _ReadCase(beside_suite.attached(entry))
    elif is_frame(entry):
        from nofluke.readers.rows import read_frame_rows

        frame = with_images_as_files(entry, workspace.attachments.fields)
        for row in read_frame_rows(frame, Names(CASE_NAMES, {}), workspace.warn):
            beside_suite.attach(row)
            yield _ReadCase(case_from(row), may_repeat=row.get("id") is None)
    elif names_a_file(entry):
        from nofluke.readers.rows import read_rows
        from nofluke.readers.traces.rows import SPANS

        if isinstance(entry, str) and not _ends_in_a_suffix(entry):
            raise SuiteError(f"{quote(entry)} is read as a file's name. For a case, write `- input: …`")
        source = CaseFile.build(entry if isinstance(entry, Mapping) else {"file": entry}, place)
        names = Names(CASE_NAMES, source.fields)
        path = workspace.file(source.file)
        workspace.case_folders.add(path.parent)
        beside_file = AttachmentReader(workspace, path.parent)
        for row in read_rows(
            path, names, source.sheet, source.encoding, export=source.format, warn=workspace.warn
        ):
            if row.pop(SPANS, None):  # a trace holds real users' text
                workspace.redact_by_default()
            beside_file.attach(row)
            yield _ReadCase(case_from(row), may_repeat=row.get("id") is None)
    elif isinstance(entry, Mapping):
        note_foreign_checks(entry, "cases", workspace.warn)
        row = Names(CASE_NAMES, {}).rename(entry, place)
        beside_suite.attach(row)
        yield _ReadCase(case_from(row))
    else:
        raise SuiteError(f"{quote(entry)} is not a case. Write `- input: …`")


def _ends_in_a_suffix(name: str) -> bool:
    """Whether a dot and two to eight characters end it, as from ".py" to ".sas7bdat"."""
    return "." in name[-9:-2]


def _content_of(case: Case) -> str:
    values = {name: value for name, value in case.values().items() if not _ROW_NUMBER.fullmatch(name)}
    return fingerprint(values, case.blocker, case.holdout, [check.entry() for check in case.checks])


def _add(cases: dict[str, Case], case: Case, position: str) -> None:
    first = cases.setdefault(case.id, case)
    if first is not case:
        raise SuiteError(
            f'two cases have the id "{case.id}": this one and {first.place or "an earlier one"}. '
            "Give each an `id` of its own; without one, the id comes from the input",
            case.place or position,
        )


def tags_in(value: Any) -> list[Any]:
    """The tags in a list, in text that is split on commas, or in a lone value."""
    if isinstance(value, str):
        return [tag.strip() for tag in value.split(",") if tag.strip()]
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple | set) else [value]


def case_from(row: Row) -> Case:
    """The case in a row. It changes the row, and refuses a field that looks like a slip for one of ours."""
    for name in ("tags", "blocker", "holdout", "checks"):
        if name in row and row[name] in (None, ""):
            del row[name]
    if "tags" in row:
        row["tags"] = tags_in(row["tags"])
    for key, value in row.items():
        if key not in CASE_NAMES and (meant := _misspelt(key, value)):
            raise SuiteError(
                f'"{key}" would be kept as plain data, and test nothing. Did you mean "{meant}"?',
                place_of(row, key),
            )
    return Case.build_renamed(row, row.renamed.get("expected") or row.expected_from)


def _misspelt(key: str, value: Any) -> str | None:
    """The field that was probably meant, or None.

    Unknown fields are kept, so a slip in `checks`, `blocker` or `holdout` would silently weaken the suite.
    The value must fit too, or any column with a similar name would be refused.
    """
    word = loose(key)
    if _looks_like_checks(value):
        is_promptfoos_name = word in ("assert", "asserts", "assertions")
        return "checks" if is_promptfoos_name else _nearest(word, ["checks"], cutoff=0.8)
    if word.startswith(("b", "h")) and word != "blocked" and yes_or_no(value):
        return _nearest(word, ["blocker", "holdout"], cutoff=0.85)
    return None


def _looks_like_checks(value: Any) -> bool:
    if isinstance(value, str):
        first_word, _, _ = value.partition(":")
        kind = kinds_of(Check).get(first_word)
        # A word that became a kind only after the first release was plain data, and must stay so.
        return kind is not None and not kind.yields_to_plugins
    return isinstance(value, list | dict)


def _nearest(word: str, names: list[str], *, cutoff: float) -> str | None:
    matches = difflib.get_close_matches(word, names, n=1, cutoff=cutoff)
    return matches[0] if matches else None
