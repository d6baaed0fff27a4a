"""Sorts what `--from` names into documents, logs and tables of inputs, and names what it skips."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from nofluke.core.errors import SuiteError
from nofluke.core.limits import LONGEST_DOCUMENTS, MOST_SOURCE_FILES
from nofluke.core.units import counted, listed
from nofluke.core.workspace import shown
from nofluke.features.drafting.documents.formats import PROSE_READERS, document_text
from nofluke.features.drafting.documents.sections import Document
from nofluke.features.drafting.logs.sample import holds_conversations
from nofluke.features.drafting.logs.text_transcripts import is_a_transcript
from nofluke.features.drafting.request import DraftRequest
from nofluke.features.drafting.result import Row
from nofluke.features.drafting.tables import asks_something, rows_in
from nofluke.readers.json_rows import JSON_SUFFIXES
from nofluke.readers.rows import BINARY_SUFFIXES

NAME_A_MODEL = "Add --model provider:model, and for a local server --base-url URL"

_NEEDS_A_MODEL = f"it takes a model to write questions on documents. {NAME_A_MODEL}"
_ROW_SUFFIXES = (*JSON_SUFFIXES, ".csv", ".tsv", *BINARY_SUFFIXES)
_LIBRARY_FOLDERS = ("node_modules", "__pycache__", "site-packages", "venv")
_MOST_NAMED = 20  # files that are skipped for one reason


@dataclass(slots=True)
class Sources:
    """What there is to draft from. Nothing in it has been redacted yet."""

    documents: list[Document] = field(default_factory=list)
    logs: list[Path] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_sources(request: DraftRequest, own_files: Collection[Path], *, has_model: bool) -> Sources:
    """What `--from` names, less the suite's `own_files`. Raises SuiteError if that gives nothing."""
    path = request.source
    if path is None:
        return Sources()
    if path.is_dir():
        return _Folder(path, own_files, has_model=has_model).read()
    if not path.is_file():
        raise SuiteError("there is no such file or folder", shown(path))
    return _read_one_file(path, request, has_model=has_model)


def _read_one_file(path: Path, request: DraftRequest, *, has_model: bool) -> Sources:
    suffix = path.suffix.lower()
    if is_a_transcript(path):
        return Sources(logs=[path])
    if suffix == ".txt":
        rows = rows_in(path)
        if request.model and rows and not _are_mostly_questions(rows):
            note = f"Read {path.name} as a document. For a list of inputs, use a .csv with a column `input`."
            return Sources(documents=[Document(path.name, document_text(path))], notes=[note])
        if rows:
            note = f"Read {path.name} as one input on each line. If it is a document, name it .md."
            return Sources(rows=rows, notes=[note] if has_model else [])
    elif suffix in PROSE_READERS:
        if not has_model:
            raise SuiteError(_NEEDS_A_MODEL, shown(path))
        return Sources(documents=[Document(path.name, document_text(path))])
    elif holds_conversations(path):
        return Sources(logs=[path])
    elif any(map(asks_something, rows := rows_in(path))):
        return Sources(rows=rows)
    elif has_model:
        return Sources(documents=[Document(path.name, document_text(path))])
    raise SuiteError(
        "it has no inputs. Call their column `input`, or put one on each line of a .txt file. "
        "If it is a document, a model can write questions on it: add --model provider:model",
        shown(path),
    )


def _are_mostly_questions(rows: list[Row]) -> bool:
    questions = sum(row["input"].endswith(("?", "？")) for row in rows)
    return questions > len(rows) / 2  # in a list of questions with their answers, they are just half


class _Folder:
    """Reads a folder and those below it. A file that cannot be read is skipped, and stops nothing."""

    def __init__(self, root: Path, own_files: Collection[Path], *, has_model: bool) -> None:
        self._root = root
        self._own_files = {path.resolve() for path in own_files}
        self._has_model = has_model
        self._sources = Sources()
        self._skipped: dict[str, list[str]] = defaultdict(list)  # names, by reason
        self._characters = 0

    def read(self) -> Sources:
        for path in self._files():
            try:
                self._add(path)
            except SuiteError as error:
                self._skip(path, error.problem)
            if self._characters > LONGEST_DOCUMENTS:
                self._refuse(f"its documents are over the limit of {LONGEST_DOCUMENTS:,} characters")
        sources = self._sources
        sources.notes += [
            f"Skipped {listed(names, _MOST_NAMED)}: {reason}." for reason, names in self._skipped.items()
        ]
        if not (sources.documents or sources.logs or sources.rows):
            if _NEEDS_A_MODEL in self._skipped:
                raise SuiteError(_NEEDS_A_MODEL, shown(self._root))
            problem = "it holds no document, log or table of inputs that can be used."
            raise SuiteError(" ".join([problem, *sources.notes]), shown(self._root))
        return sources

    def _files(self) -> list[Path]:
        files = []
        for path in self._walk():
            files.append(path)
            if len(files) > MOST_SOURCE_FILES:
                self._refuse(f"it holds over {counted(MOST_SOURCE_FILES, 'file')}, which is the limit")
        return files

    def _walk(self) -> Iterator[Path]:
        def skip_unreadable(error: OSError) -> None:
            self._skip(Path(error.filename), f"cannot be read: {error.strerror}")

        for parent, folders, files in os.walk(self._root, onerror=skip_unreadable):
            # `os.walk` goes on into whatever is left in this list.
            folders[:] = [name for name in sorted(folders) if self._is_wanted(Path(parent, name))]
            yield from filter(self._is_wanted, (Path(parent, name) for name in sorted(files)))

    def _is_wanted(self, path: Path) -> bool:
        if path.name.startswith((".", "~$")):  # the second is Word's lock on a file that is open
            self._skip(path, "hidden")
        elif path.name in _LIBRARY_FOLDERS:
            self._skip(path, "installed libraries")
        elif not Path(os.path.realpath(path)).is_relative_to(self._root.resolve()):
            self._skip(path, "a link that leads out of the folder")
        elif not (path.is_dir() or path.is_file()):
            self._skip(path, "not an ordinary file")
        elif path.resolve() in self._own_files:
            self._skip(path, "the prompt or a file of the suite")
        else:
            return True
        return False

    def _add(self, path: Path) -> None:
        suffix = path.suffix.lower()
        if suffix not in (*PROSE_READERS, *_ROW_SUFFIXES):
            self._skip(path, "not a format that is read")
        elif is_a_transcript(path) or (suffix in _ROW_SUFFIXES and holds_conversations(path)):
            self._sources.logs.append(path)
        elif self._has_model:  # a table of questions and answers among documents is one of them
            document = Document(self._name_of(path), document_text(path))
            self._characters += len(document.text)
            self._sources.documents.append(document)
        elif suffix in _ROW_SUFFIXES and any(map(asks_something, rows := rows_in(path))):
            self._sources.rows += rows
        else:
            self._skip(path, _NEEDS_A_MODEL)

    def _name_of(self, path: Path) -> str:
        return path.relative_to(self._root).as_posix()

    def _skip(self, path: Path, reason: str) -> None:
        self._skipped[reason].append(self._name_of(path))

    def _refuse(self, problem: str) -> None:
        raise SuiteError(f"{problem}. Name a folder inside it", shown(self._root))
