"""Reads a chat log that is plain text, in which each message opens with its speaker: `User: Hello`."""

import contextlib
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nofluke.core.errors import SuiteError
from nofluke.core.values import loose
from nofluke.core.workspace import shown
from nofluke.features.drafting.logs.user_messages import OTHER_ROLES, USER_ROLES
from nofluke.readers.text import open_text

_SUFFIXES = (".txt", ".log")

# Phones put a no-break space into a time, which `\s` matches and a plain space does not.
_TIME = r"[\[(]?\d[\d:.,/T\s+-]{3,30}(?:Z|UTC|[AaPp]\.?[Mm]\.?)?[\])]?[\s-]*"
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")  # left in a log that was saved from a terminal
_MESSAGE = re.compile(rf"\s*(?:{_TIME})?(?P<speaker>[^\W\d_]{{2,12}})\s*[:：](?P<text>.*)")
_DIVIDER = re.compile(r"\s*(?:[-=*_]{3}|#+ )")
_LINES_LOOKED_AT = 200
_LONGEST_TITLE = 2  # lines before the first message. After more, it is a document that quotes a chat


def is_a_transcript(path: Path) -> bool:
    """Whether the file opens with messages, of a user and of the other side."""
    if path.suffix.lower() not in _SUFFIXES:
        return False
    # A file that cannot be read is refused, with the place, by whatever reads it next.
    with contextlib.suppress(SuiteError, OSError):
        messages = [_message_in(line) for line in _opening_lines(path) if line.strip()]
        roles = {message["role"] for message in messages if message}
        return any(messages[: _LONGEST_TITLE + 1]) and bool(roles & USER_ROLES and roles & OTHER_ROLES)
    return False


def transcript_rows(path: Path) -> Iterator[tuple[dict[str, Any], str]]:
    """A row of `messages` for each conversation, with its place."""
    blank_lines_divide = not _has_blank_lines_within_exchanges(path)
    messages: list[dict[str, str]] = []
    place, follows_a_divider = "", False
    with open_text(path, None) as lines:
        for number, line in enumerate(map(_without_colours, lines), 1):
            if message := _message_in(line):
                if follows_a_divider and messages:
                    yield {"messages": messages}, place
                    messages = []
                if not messages:
                    place = f"{shown(path)}:{number}"
                messages.append(message)
                follows_a_divider = False
            elif _DIVIDER.match(line) or (blank_lines_divide and not line.strip()):
                follows_a_divider = True
            elif messages and line.strip() and not follows_a_divider:
                messages[-1]["content"] += f"\n{line.strip()}"
    if messages:
        yield {"messages": messages}, place


def _opening_lines(path: Path) -> list[str]:
    with open_text(path, None) as lines:
        return list(itertools.islice(map(_without_colours, lines), _LINES_LOOKED_AT))


def _without_colours(line: str) -> str:
    return _COLOUR_CODE.sub("", line)


def _message_in(line: str) -> dict[str, str] | None:
    match = _MESSAGE.match(line)
    if match and (role := loose(match["speaker"])) in USER_ROLES | OTHER_ROLES:
        return {"role": role, "content": match["text"].strip()}
    return None


def _has_blank_lines_within_exchanges(path: Path) -> bool:
    """Whether a blank line follows each message of a user, and so cannot mark a conversation's end."""
    after_users = [
        below
        for line, below in itertools.pairwise(_opening_lines(path))
        if (message := _message_in(line)) and message["role"] in USER_ROLES
    ]
    return not any(map(_message_in, after_users))
