"""Ends a child process together with everything that it started."""

import contextlib
import os
import signal
import subprocess
import sys


def end_process_tree(pid: int) -> None:
    """Kills a process and its descendants. It is no error if they have ended already.

    The process must lead a process group, as after `start_new_session=True`, since the group is killed.
    """
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True, check=False)
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
