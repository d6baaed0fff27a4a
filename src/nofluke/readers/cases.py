"""Turns whatever stands under `cases:` into cases."""

import difflib
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.errors import SuiteError
from nofluke.core.places import place_of
from nofluke.core.suite import CaseFile
from nofluke.core.values import fingerprint, loose, quote, yes_or_no
from nofluke.core.workspace import Workspace
from nofluke.readers.names import CASE_NAMES, Names, Row
from nofluke.readers.notes import RowNote, note_foreign_checks
from nofluke.readers.rows import NoRows, read_rows
from nofluke.readers.traces import SPANS

_ROW_NUMBER = re.compile(r"Unnamed: \d+")  # the index of a table that went through pandas twice


class _Found(NamedTuple):
    case: Case
    may_repeat: bool = False  # it is a file's row with no id


def read_cases(
    declared: Any, workspace: Workspace, place: str | None, *, may_be_empty: bool = False
) -> list[Case]:
    entries = [declared] if isinstance(declared, str | os.PathLike | Mapping | Case) else declared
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
            if not (may_be_empty and isinstance(error, NoRows)):
                raise error.at(here) from None
    duplicates.say(workspace.warn)
    return list(cases.values())


def names_a_file(entry: Any) -> bool:
    if isinstance(entry, Mapping):
        return "file" in entry and not any(map(Names(CASE_NAMES, {}).is_known, entry))
    return isinstance(entry, str | os.PathLike)


def _cases_of(entry: Any, workspace: Workspace, place: str | None) -> Iterator[_Found]:
    if isinstance(entry, Case):
        yield _Found(entry)
    elif names_a_file(entry):
        if isinstance(entry, str) and "." not in entry[-7:-2]:
            raise SuiteError(f"{quote(entry)} is read as a file's name. For a case, write `- input: …`")
        source = CaseFile.build(entry if isinstance(entry, Mapping) else {"file": entry}, place)
        names = Names(CASE_NAMES, source.fields)
        path = workspace.file(source.file)
        for row in read_rows(path, names, source.sheet, source.encoding, warn=workspace.warn):
            if row.pop(SPANS, None):
                workspace.redact_by_default()
            yield _Found(case_from(row), may_repeat=row.get("id") is None)
    elif isinstance(entry, Mapping):
        note_foreign_checks(entry, "cases", workspace.warn)
        yield _Found(case_from(Names(CASE_NAMES, {}).rename(entry, place)))
    else:
        raise SuiteError(f"{quote(entry)} is not a case. Write `- input: …`")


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
    if isinstance(value, str):
        return [tag.strip() for tag in value.split(",") if tag.strip()]
    return [] if value is None else list(value) if isinstance(value, list | tuple | set) else [value]


def case_from(row: Row) -> Case:
    for name in ("tags", "blocker", "holdout", "checks"):
        if row.get(name, True) in (None, ""):
            del row[name]
    if "tags" in row:
        row["tags"] = tags_in(row["tags"])
    for key, value in row.items():
        if key not in CASE_NAMES and (meant := _misspelt(key, value)):
            raise SuiteError(
                f'"{key}" would be kept as plain data, and test nothing. Did you mean "{meant}"?',
                place_of(row, key),
            )
    return Case.build_renamed(row, row.renamed.get("expected"))


def _misspelt(key: str, value: Any) -> str | None:
    """Unknown fields are kept, so a slip in one of these would silently weaken the suite."""
    word = loose(key)
    if isinstance(value, list | dict) or (
        isinstance(value, str) and value.partition(":")[0] in Check.kinds()
    ):
        near = word in ("assert", "asserts", "assertions") or difflib.get_close_matches(
            word, ["checks"], 1, 0.8
        )
        return "checks" if near else None
    if word[:1] in ("b", "h") and word != "blocked" and yes_or_no(value):
        return next(iter(difflib.get_close_matches(word, ["blocker", "holdout"], 1, 0.85)), None)
    return None
