"""The files of a starter suite: from a template, or with cases made from the user's real inputs."""

from collections import Counter
from pathlib import Path
from typing import Any

from nofluke.core.cells import cell_data_or_text
from nofluke.core.errors import SuiteError
from nofluke.core.places import plain
from nofluke.core.units import counted
from nofluke.core.values import fingerprint
from nofluke.core.workspace import shown
from nofluke.features.init.starter_files import NewFiles, starter_text
from nofluke.readers.append_rows import with_rows
from nofluke.readers.names import CASE_NAMES, Names
from nofluke.readers.rows import read_rows
from nofluke.readers.text import read_text
from nofluke.suitefile.load import DEFAULT_NAME
from nofluke.suitefile.schema import schema_text

TEMPLATES = ("basic", "classifier", "rag", "agent", "conversation")

_SCHEMA_FILE = "nofluke.schema.json"
_SCHEMA_COMMENT = f"# yaml-language-server: $schema={_SCHEMA_FILE}\n"  # editors complete keys from it

Row = dict[str, Any]


def suite_files(folder: Path, template: str | None, inputs: Path | None) -> NewFiles:
    """The suite, a stand-in for the user's feature, the cases if there are `inputs`, and the schema."""
    source = "inputs" if inputs else (template or "basic")
    bot_name, cases_name = _unused_name(folder, "bot.py"), _unused_name(folder, "cases.yaml")
    suite = starter_text(f"{source}/{DEFAULT_NAME}") + starter_text("profiles.yaml")
    suite = suite.replace("bot.py", bot_name).replace("cases.yaml", cases_name)
    new = NewFiles({DEFAULT_NAME: _SCHEMA_COMMENT + suite, bot_name: starter_text(f"{source}/bot.py")})
    if inputs:
        rows = _rows_in(inputs)
        cases = _distinct_cases(rows)
        if not cases:
            raise SuiteError(
                "it has no inputs. Call their column `input`, or put one on each line of a .txt file",
                shown(inputs),
            )
        new.contents[cases_name] = with_rows("", ".yaml", cases)
        if left_out := len(rows) - len(cases):
            new.notes.append(f"Left out {counted(left_out, 'row')} with no input, or the same as another.")
    if not (folder / _SCHEMA_FILE).exists():
        new.contents[_SCHEMA_FILE] = schema_text()
    return new


def _unused_name(folder: Path, name: str) -> str:
    """A name that the folder does not have. A project may well have a `bot.py` of its own."""
    while (folder / name).exists():
        name = f"starter_{name}"
    return name


def _rows_in(path: Path) -> list[Row]:
    """The file's rows with all their fields, as plain data. A text file has one input on each line."""
    if path.suffix.lower() == ".txt":
        lines = [line.strip() for line in read_text(path).splitlines()]
        return [{"input": line} for line in lines if line]
    return [
        {name: plain(cell_data_or_text(value)) for name, value in row.items()}
        for row in read_rows(path, Names(CASE_NAMES, {}))
    ]


def _distinct_cases(rows: list[Row]) -> list[Row]:
    """The rows that ask something, without repeats."""
    cases = {fingerprint(row): row for row in rows if row.get("input") not in (None, "") or "turns" in row}
    # A case's default id comes from its input, so cases that differ only in other fields need their own.
    uses_of_input = Counter(fingerprint(case.get("input")) for case in cases.values())
    for row_fingerprint, case in cases.items():
        if uses_of_input[fingerprint(case.get("input"))] > 1:
            case.setdefault("id", f"case-{row_fingerprint[:8]}")
    return list(cases.values())
