"""Starts a child process so that it can be ended together with everything that it started, and ends it."""

import contextlib
import io
import os
import signal
import subprocess
import sys
from typing import Any

# For the environment of a child whose output is read as UTF-8. Piped, Python would use the local code page.
UTF8_PIPES = {"PYTHONIOENCODING": "utf-8"}


def own_process_group() -> dict[str, Any]:
    """Options of `Popen` for a child that Ctrl-C does not reach, and that `end_process_tree` can end."""
    if sys.platform == "win32":  # which ignores `start_new_session`
        return {"creationflags": getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)}
    return {"start_new_session": True}


def end_process_tree(pid: int, *, has_exited: bool = False) -> None:
    """Kills a process and its descendants. It is no error if they have ended already.

    The process must lead a process group, as after `own_process_group`, since the group is killed.
    """
    if sys.platform != "win32":
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
    elif not has_exited:  # taskkill is slow, and finds descendants only through a living parent
        with contextlib.suppress(OSError):
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True, check=False)


def make_printing_safe() -> None:
    """Keeps a character that the output's encoding lacks from crashing a report, or a target that prints."""
    for stream in (sys.stdout, sys.stderr):
        if not isinstance(stream, io.TextIOWrapper):
            continue
        # On Windows a pipe gets the local code page, in which a CI log could show no Chinese.
        uses_code_page = sys.platform == "win32" and not os.environ.get("PYTHONIOENCODING")
        stream.reconfigure(encoding="utf-8" if uses_code_page else None, errors="backslashreplace")
