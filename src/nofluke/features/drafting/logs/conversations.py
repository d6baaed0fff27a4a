"""Reads a log, or a folder of logs, as conversations of which only the user's side is kept."""

import contextlib
import itertools
from collections.abc import Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nofluke.core.errors import SuiteError
from nofluke.core.limits import MOST_LOG_ROWS, MOST_LOG_TEXT
from nofluke.core.units import counted, listed
from nofluke.core.values import as_text, loose
from nofluke.core.workspace import shown
from nofluke.features.drafting.logs.text_transcripts import is_a_transcript, transcript_rows
from nofluke.features.drafting.logs.user_messages import (
    CONVERSATION_ID_NAMES,
    INPUT_NAMES,
    KNOWN_NAMES,
    REPLY_NAMES,
    UNKNOWN_ROLE,
    in_our_spelling,
    role_of,
    said_in_fields,
    said_in_message,
    said_in_transcript,
)
from nofluke.readers.cases import tags_in
from nofluke.readers.exports.parquet import PARQUET_SUFFIXES
from nofluke.readers.json_rows import JSON_SUFFIXES
from nofluke.readers.names import CASE_NAMES, Names
from nofluke.readers.rows import NoRows, read_rows
from nofluke.readers.tables import TABLE_SUFFIXES
from nofluke.readers.traces.rows import SPANS
from nofluke.readers.workbooks import WORKBOOK_SUFFIXES

_LOG_SUFFIXES = (*JSON_SUFFIXES, *TABLE_SUFFIXES, *WORKBOOK_SUFFIXES, *PARQUET_SUFFIXES)
_ROWS_LOOKED_AT = 50
_FILES_LOOKED_AT = 20
_LONGEST_ID = 200
_LISTS_OF_ROWS = ("conversations", "sessions", "chats", "logs", "threads", "data", "items", "results")
_OUTPUT_NAMES = ("output", "response", "actual_output", *REPLY_NAMES)
_TIME_NAMES = ("timestamp", "time", "ts", "created_at", "datetime")
_SIGNS_OF_A_CASE = ("expected", *CASE_NAMES["expected"], "checks", "blocker")


@dataclass(slots=True)
class Conversation:
    """What one user wrote, in order, and the place of the first row that holds it."""

    turns: list[str]
    place: str
    tags: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Log:
    conversations: list[Conversation] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def holds_conversations(path: Path) -> bool:
    """True for chat logs and traces, or a folder with some. False for a plain table or list of inputs."""
    return any(map(_is_a_log, _files_at(path)[:_FILES_LOOKED_AT]))


def _is_a_log(file: Path) -> bool:
    # A file that cannot be read is refused, with the place, by whatever reads it next.
    with contextlib.suppress(SuiteError, OSError), contextlib.closing(_rows_in(file)) as rows:
        return any(_is_logged(row) for row, _ in itertools.islice(rows, _ROWS_LOOKED_AT))
    return False


def _is_logged(row: Mapping[str, Any]) -> bool:
    fields = in_our_spelling(row)

    def has_any(names: tuple[str, ...]) -> bool:
        return any(name in fields for name in names)

    if SPANS in row:
        return True
    if has_any(_SIGNS_OF_A_CASE):  # a sample would drop what someone has written down as right
        return False
    if said_in_message(row) or said_in_transcript(row):
        return True
    if not said_in_fields(row):
        return False
    if has_any(CONVERSATION_ID_NAMES):
        return True
    if has_any(("input", "turns", *CASE_NAMES["input"])):
        # A table of inputs may well have one of the two, and a sample would drop its rows and other columns.
        return has_any(_OUTPUT_NAMES) and has_any(_TIME_NAMES)
    return has_any(_OUTPUT_NAMES) or has_any(_TIME_NAMES)


def read_log(path: Path, files: Iterable[Path] = ()) -> Log:
    """The conversations in a file, or in the files of a folder. Raises SuiteError if there is none."""
    if not path.exists():
        raise SuiteError("there is no such file or folder", shown(path))
    reader = _Reader()
    unused_files = []
    for file in files or _files_at(path):
        messages_before = reader.messages
        with contextlib.suppress(NoRows):
            reader.read(file)
        if reader.is_full:
            break
        if reader.messages == messages_before:
            unused_files.append(shown(file))
    log = reader.finish()
    if not log.conversations:
        raise SuiteError(
            "no message from a user was found. A log needs a list of `messages`, a row for each message "
            f"with its `role` and `content`, or one of the fields {', '.join(INPUT_NAMES)}",
            shown(path),
        )
    if unused_files:
        log.notes.append(f"No message from a user was found in {listed(unused_files)}.")
    return log


def _files_at(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = (file for file in path.rglob("*") if file.suffix.lower() in _LOG_SUFFIXES and file.is_file())
    return sorted(
        file for file in files if not any(part.startswith(".") for part in file.relative_to(path).parts)
    )


class _LogNames(Names):
    """Knows a table's header by a log's names. It has no aliases, so two inputs in a row are no error."""

    def __init__(self) -> None:
        super().__init__(dict.fromkeys(("input", "messages", "tags"), ()), {})
        self._log_names = set(map(loose, KNOWN_NAMES))

    def is_known(self, name: str) -> bool:
        return super().is_known(name) or loose(name) in self._log_names


def _rows_in(file: Path, notes: list[str] | None = None) -> Generator[tuple[Any, str], None, None]:
    def warn(note: str) -> None:
        # Those about cases and checks, such as for a row with no input, do not concern a sample.
        if notes is not None and note.startswith(f"{shown(file)} is not UTF-8"):
            notes.append(f"{shown(file)} is not UTF-8, and was read as Windows-1252.")

    if is_a_transcript(file):
        yield from transcript_rows(file)
        return
    for row in read_rows(file, _LogNames(), warn=warn):
        yield from _unwrapped(row, row.place or shown(file))


def _unwrapped(row: Mapping[str, Any], place: str) -> Iterator[tuple[Any, str]]:
    """The row, or the conversations that it lists if it is a whole export."""
    for name in _LISTS_OF_ROWS:
        items = row.get(name)
        if not isinstance(items, list) or not items:
            continue
        if all(isinstance(item, dict) and not role_of(item) for item in items):
            yield from ((item, f"{place} (item {number})") for number, item in enumerate(items, 1))
            return
    yield row, place


def _is_an_id(value: Any) -> bool:
    return isinstance(value, str | int | float) and 0 < len(str(value)) <= _LONGEST_ID


class _Reader:
    """Gathers rows into conversations, up to the limits."""

    def __init__(self) -> None:
        self.messages = 0
        self._log = Log()
        self._by_id: dict[tuple[Path, str], Conversation] = {}
        self._rows = 0
        self._characters = 0
        self._rows_without_text = 0
        self._of_unknown_role = 0

    @property
    def is_full(self) -> bool:
        return self._rows > MOST_LOG_ROWS or self._characters > MOST_LOG_TEXT

    def read(self, file: Path) -> None:
        with contextlib.closing(_rows_in(file, self._log.notes)) as rows:
            for row, place in rows:
                self._rows += 1
                if self.is_full:
                    self._log.notes.append(
                        f"Reading stopped at {place}: the limit is {MOST_LOG_ROWS:,} rows, or "
                        f"{MOST_LOG_TEXT:,} characters from users. Split the log to sample the rest."
                    )
                    return
                self._add(row, place, file)

    def _add(self, row: Mapping[str, Any], place: str, file: Path) -> None:
        fields = in_our_spelling(row)
        ids = (fields.get(name) for name in CONVERSATION_ID_NAMES)
        conversation_id = next((as_text(value) for value in ids if _is_an_id(value)), None)
        is_whole = True  # the row has the conversation from its start
        if SPANS in row:
            said = said_in_fields({name: row[name] for name in ("turns", "input") if name in row})
        elif transcript := said_in_transcript(row):
            said = transcript
        elif role := role_of(row):
            said, is_whole = said_in_message(row), False
            # A list of messages is one conversation, whether it fills a file or a line.
            id_of_list = "the file" if file.suffix.lower() == ".json" else place
            if role == "system":  # it opens a new one
                self._by_id.pop((file, id_of_list), None)
            self._of_unknown_role += role == UNKNOWN_ROLE
            if not said:  # the other side's message
                return
            conversation_id = conversation_id or id_of_list
        else:
            said, is_whole = said_in_fields(row), False
        if not said:
            self._rows_without_text += 1
            return
        self.messages += len(said)
        self._characters += sum(map(len, said))

        known = self._by_id.get((file, conversation_id)) if conversation_id else None
        if known is None:
            tags = [as_text(tag) for tag in tags_in(fields.get("tags")) if isinstance(tag, str | int)]
            self._log.conversations.append(Conversation(said, place, tags))
            if conversation_id:
                self._by_id[file, conversation_id] = self._log.conversations[-1]
        elif is_whole and said[: len(known.turns)] == known.turns:  # each request repeats the earlier turns
            known.turns = said
        elif not is_whole or known.turns[: len(said)] != said:
            known.turns += said[-1:]

    def finish(self) -> Log:
        if self._rows_without_text:
            rows = counted(self._rows_without_text, "row")
            self._log.notes.append(f"Left out: {rows} in which no text from a user was found.")
        if self._of_unknown_role:
            messages = counted(self._of_unknown_role, "message")
            self._log.notes.append(
                f"Left out: {messages} whose role is not known. Call a user's role `user`."
            )
        return self._log
