"""Finds the prompts that one entry of `prompts:` stands for: its own text, or those in the files it names."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from nofluke.core.errors import SuiteError
from nofluke.core.values import as_text
from nofluke.features.promptfoo.conversion import FILE, Conversion, NotCarried, data_of, is_code
from nofluke.readers.rows import read_plain_rows
from nofluke.readers.text import read_text

_ENDING = r"\.(txt|md|jsonl?|ya?ml|j2|csv|py|[cm]?[jt]s|sh|rb)(:[\w.]+)?"
_PLAIN_FILE_NAME = re.compile(rf"[\w./*-]+{_ENDING}")
_ANY_FILE_NAME = re.compile(rf".{{1,250}}{_ENDING}")
_ELSEWHERE = ("exec:", "langfuse://", "portkey://", "helicone://")
_PROGRAMS = (".sh", ".bash", ".exe", ".bat", ".cmd", ".ps1", ".pl")


class PromptText(NamedTuple):
    """One prompt as it was written."""

    text: str
    file: str | None = None  # relative to the configuration
    label: str | None = None  # from a table's row


def texts_of(reference: str, conversion: Conversion) -> list[PromptText]:
    """The prompt itself, or the prompts in the files that it names. Raises NotCarried."""
    if reference.startswith(_ELSEWHERE):
        raise NotCarried("it comes from a program or a service")
    if not _names_files(reference, conversion):
        return [PromptText(reference)]
    if is_code(reference) or reference.endswith(_PROGRAMS):
        raise NotCarried("it is made by code")
    texts = []
    for path in conversion.files(reference):
        if is_code(path.name):  # a pattern can match code too
            raise NotCarried(f"{path.name} is code")
        file = Path(os.path.relpath(path, conversion.path.parent)).as_posix()
        texts += [found._replace(text=found.text.strip(), file=file) for found in _in_file(path, conversion)]
    if not any(found.text for found in texts):
        raise NotCarried("it is empty")
    return [found for found in texts if found.text]


def _names_files(reference: str, conversion: Conversion) -> bool:
    if reference.startswith(FILE) or _PLAIN_FILE_NAME.fullmatch(reference):
        return True
    # "Describe README.md" is a prompt, and "my prompts/a.md" is a file if there is one.
    return bool(_ANY_FILE_NAME.fullmatch(reference) and conversion.matching(reference))


def _in_file(path: Path, conversion: Conversion) -> list[PromptText]:
    text = read_text(path)
    if path.suffix == ".txt":  # it may hold several, with a line of `---` between
        return list(map(PromptText, re.split(r"(?m)^[ \t]*---[ \t]*\r?$", text)))
    if path.suffix == ".jsonl":
        return list(map(PromptText, text.split("\n")))
    if path.suffix == ".csv":
        return _in_table(path, text)
    if path.suffix in (".yaml", ".yml"):
        try:
            return [PromptText(as_text(data_of(path)))]
        except SuiteError:  # it may become YAML only once its template is filled in
            return [PromptText(text)]
    if path.suffix in (".md", ".j2") and text != text.strip():
        conversion.note("The spaces and the newline round the text of a prompt's file are left out.")
    return [PromptText(text)]


def _in_table(path: Path, text: str) -> list[PromptText]:
    """The column `prompt`, with `label`. A file with no comma has a prompt on each line."""
    if "," in text:
        rows = (row for row, _place in read_plain_rows(path, ["prompt", "label"]))
        return [PromptText(as_text(row.get("prompt", "")), label=row.get("label") or None) for row in rows]
    lines = text.strip().splitlines()
    if lines and lines[0].strip().lower() == "prompt":
        del lines[0]
    return list(map(PromptText, lines))
