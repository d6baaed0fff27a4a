"""Finds every case and check that a model wrote, in a suite file and in its files of cases.

It reads the files as they are written and does not load the suite. A draft may not load yet, and a check
that a model got wrong must still be there to reject.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from nofluke.core.acceptance import ACCEPTED_BY, MARKS, SUGGESTED_BY, awaits_acceptance
from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.declared_check import takes_marks
from nofluke.core.errors import SuiteError
from nofluke.core.places import place_of, plain
from nofluke.core.suite_sections import CaseFile
from nofluke.core.values import Fields, as_text, fingerprint, loose
from nofluke.core.workspace import Workspace, shown
from nofluke.features.cases.acceptance.edits import Edit
from nofluke.features.cases.acceptance.marked_file import (
    Entry,
    MarkedFile,
    entries_under,
    read_case_file,
    read_suite_file,
    sections_of,
)
from nofluke.features.cases.acceptance.result import Suggestion
from nofluke.readers.cases import names_a_file
from nofluke.readers.environment import expand

SUGGESTED_CASES = "suggested-cases.yaml"  # where `cases suggest` writes, before the suite lists it
_HASH_LENGTH = 6


@dataclass(frozen=True, slots=True)
class MarkedEntry:
    """A case or a check that a model wrote, and what it takes to accept it."""

    shown: Suggestion
    is_waiting: bool
    file: MarkedFile
    entry: Entry
    own_checks: Sequence[Entry] = ()  # a waiting case's, which are read and accepted with it

    def edits(self, person: str | None) -> list[Edit]:
        """Those that accept it in this person's name, or remove it if there is none."""
        if person is None:
            return [Edit(self.entry.path, None)]
        key = Fields(self.entry.data).spelling(ACCEPTED_BY) or ACCEPTED_BY
        return [Edit(self.entry.path, person, key), *(Edit(check.path, person) for check in self.own_checks)]


def marked_entries(suite_file: Path, other_files: Sequence[Path] = ()) -> list[MarkedEntry]:
    """The suite's checks first, and then the cases, in their files' order."""
    suite = read_suite_file(suite_file.resolve())
    files = [suite, *_case_files(suite, suite_file.parent, other_files)]
    of_cases = [marked for file in files for case in file.cases() for marked in _in_case(case, file)]
    case_ids = {marked.shown.id for marked in of_cases}
    checks = filter(_is_marked_check, suite.suite_checks())
    return [*(_check(check, suite, taken_ids=case_ids) for check in checks), *of_cases]


def _case_files(suite: MarkedFile, folder: Path, other_files: Sequence[Path]) -> Iterator[MarkedFile]:
    seen = {suite.path}
    for path, source in _listed_files(suite, Workspace(folder)):
        if path not in seen:
            seen.add(path)
            yield read_case_file(path, source, is_listed=True)
    usual = [folder / SUGGESTED_CASES] if (folder / SUGGESTED_CASES).is_file() else []
    for path in (file.resolve() for file in (*other_files, *usual)):
        if not path.is_file():
            raise SuiteError("there is no such file", shown(path))
        if path not in seen:
            seen.add(path)
            yield read_case_file(path, CaseFile(file=path), is_listed=False)


def _listed_files(suite: MarkedFile, workspace: Workspace) -> Iterator[tuple[Path, CaseFile]]:
    for keys, path in sections_of(suite.data):
        declared = keys.get("cases")
        place = place_of(keys, "cases")
        for entry in filter(names_a_file, declared if isinstance(declared, list) else [declared]):
            try:
                filled = expand(plain(entry), place)
                source = CaseFile.build(filled if isinstance(filled, Mapping) else {"file": filled}, place)
                yield workspace.file(source.file).resolve(), source
            except SuiteError as error:
                if not path:  # a profile's file may exist only where that profile runs
                    raise error.at(place) from None


def _in_case(case: Entry, file: MarkedFile) -> Iterator[MarkedEntry]:
    """The case if a model wrote it, and those of its checks that are decided on by themselves."""
    checks = list(filter(_is_marked_check, entries_under(case, "checks")))
    is_marked = bool(Fields(case.data).get(SUGGESTED_BY))
    if not is_marked and not checks:
        return
    row = file.names.rename(case.data, case.place)
    fields = {name: value for name, value in plain(row).items() if name not in row.renamed.values()}
    case_id = _id_of_case(row, case.place)
    is_waiting = awaits_acceptance(Fields(case.data))
    if is_marked:
        waiting_checks = [check for check in checks if awaits_acceptance(check.data)]
        yield MarkedEntry(_shown(case_id, "case", fields, case), is_waiting, file, case, waiting_checks)
    if not is_waiting:
        yield from (_check(check, file, case_id=case_id, of_case=fields) for check in checks)


def _id_of_case(row: Mapping[str, Any], place: str) -> str:
    left_out = {"tags", "blocker", "holdout", "checks"}  # they are in no id, and may not be valid yet
    if row.get("id") in (None, ""):
        left_out.add("id")
    return Case.build({name: value for name, value in row.items() if name not in left_out}, place).id


def _is_marked_check(check: Entry) -> bool:
    if not check.data.get(SUGGESTED_BY):
        return False
    kinds = Check.kinds()
    return all(takes_marks(kinds[key]) for key in check.data if key in kinds)


def _check(
    check: Entry,
    file: MarkedFile,
    *,
    taken_ids: Collection[str] = (),
    case_id: str | None = None,
    of_case: Mapping[str, Any] | None = None,
) -> MarkedEntry:
    """A check goes by its name, or else by its kind and a hash, which stays when others are removed."""
    fields = plain(dict(check.data))
    options = {name: value for name, value in fields.items() if name not in MARKS}
    kind = next((key for key in options if key in Check.kinds()), "check")
    name = as_text(options.get("name") or f"{kind}-{fingerprint(options)[:_HASH_LENGTH]}")
    if case_id is not None:
        name = f"{case_id}/{name}"
    elif name in taken_ids:
        name = f"checks/{name}"
    if of_case is not None:
        fields = {"for the input": of_case.get("input", of_case.get("turns")), **fields}
    return MarkedEntry(_shown(name, "check", fields, check), awaits_acceptance(check.data), file, check)


def _shown(name: str, kind: Literal["case", "check"], fields: Mapping[str, Any], entry: Entry) -> Suggestion:
    left_out = {loose(key) for key in ("id", *MARKS)}
    kept = {
        key: value for key, value in fields.items() if loose(key) not in left_out and value not in ("", None)
    }
    suggested_by = as_text(Fields(entry.data)[SUGGESTED_BY])
    return Suggestion(name, kind, suggested_by, entry.place, _as_json_data(kept))


def _as_json_data(value: Any) -> Any:
    """The value with text in place of what `--json` cannot hold, such as pandas' NaN."""
    if isinstance(value, dict):
        return {key: _as_json_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json_data(item) for item in value]
    is_finite_number = isinstance(value, float) and math.isfinite(value)
    return value if is_finite_number or isinstance(value, str | int | None) else str(value)
