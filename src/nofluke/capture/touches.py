"""Notes the files, addresses and programs that a Python target reaches, through Python's audit events."""

import contextlib
import os
import sysconfig
from collections.abc import Collection, Iterator
from typing import Any

from nofluke.capture.audit_events import listening
from nofluke.capture.trial_capture import possible_captures
from nofluke.core.trial import Touch

_MOST = 2000
WRITING = os.O_WRONLY | os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_TRUNC
_CHANGED = {
    **dict.fromkeys(
        ("os.remove", "os.rmdir", "os.mkdir", "os.truncate", "os.chmod", "shutil.rmtree"), slice(1)
    ),
    **dict.fromkeys(("os.link", "os.symlink"), slice(1, 2)),
    "os.rename": slice(2),
}
_RUN = {"subprocess.Popen": 1, "os.system": 0, "os.exec": 1}
_EVENTS = frozenset({"open", "sqlite3.connect", "socket.connect", "socket.getaddrinfo", *_CHANGED, *_RUN})
_watching: list[str] = []  # the folders of Python's own libraries, once it listens
_for_good = contextlib.ExitStack()  # never closed


def watch_touches() -> None:
    """It goes on for the life of the process, so only a check that needs it starts it."""
    if not _watching:
        _watching.extend(
            os.path.realpath(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")
        )
        _for_good.enter_context(listening(_EVENTS, _hear))


def is_watching() -> bool:
    return bool(_watching)


def _hear(event: str, args: tuple[Any, ...]) -> None:
    for capture in possible_captures():
        for how, what in _touches(event, args) if len(capture.touched) <= _MOST else ():
            capture.touched[Touch(how, capture.relative(what))] = None


def is_whole(touched: Collection[Touch]) -> bool:
    return len(touched) <= _MOST


def _touches(event: str, args: tuple[Any, ...]) -> Iterator[tuple[str, str]]:
    if event in _RUN:
        words = args[_RUN[event]]
        yield "runs", " ".join(map(os.fsdecode, words if isinstance(words, list | tuple) else [words]))
    elif event.startswith("socket."):
        address = args[1] if event == "socket.connect" else args
        host, port = address[:2] if isinstance(address, tuple) else (address, None)
        yield "connects to", os.fsdecode(host) + (f":{port}" if port else "")
    else:
        writes = event in _CHANGED or (event == "open" and args[2] & WRITING)
        for name in args[_CHANGED.get(event, slice(1))]:
            path = "" if isinstance(name, int) else os.path.realpath(os.fsdecode(name))
            is_noise = "__pycache__" in path or path == os.devnull
            if path and not is_noise and (writes or not path.startswith(tuple(_watching))):
                yield "writes" if writes else "reads", path
