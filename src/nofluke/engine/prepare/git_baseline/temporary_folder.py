"""A temporary folder that goes away however the run ends.

A run that ends by itself, or by a signal that it can catch, removes the folder. For SIGKILL there is a small
process that does so once its input closes. If that was killed too, the next run removes the folder. It tells
an abandoned folder from one in use by a lock, which the system releases when a process dies.
"""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from nofluke.core.processes import own_process_group

PREFIX = "nofluke-merge-base-"

# It tries several times, since git or a worker may still be writing when the run dies.
_REMOVER = """
import shutil, sys, time
sys.stdin.read()
for _ in range(10):
    shutil.rmtree(sys.argv[1], ignore_errors=True)
    time.sleep(0.3)
"""


@contextlib.contextmanager
def temporary_folder() -> Iterator[Path]:
    """A new, empty folder that only this user can read, by its real path."""
    _remove_abandoned_folders()
    with contextlib.ExitStack() as undo:
        temporary = tempfile.TemporaryDirectory(prefix=PREFIX, ignore_cleanup_errors=True)
        folder = Path(undo.enter_context(temporary)).resolve()
        remover = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _REMOVER, str(folder)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,  # so that whoever reads the run's output does not wait for it
            stderr=subprocess.DEVNULL,
            **own_process_group(),  # so that a signal to our own group does not end it too
        )
        undo.enter_context(remover)
        undo.callback(remover.kill)
        undo.callback(temporary.cleanup)  # while the remover could still finish the job
        undo.enter_context(_lock_on(folder, wait=True))
        yield folder


def _remove_abandoned_folders() -> None:
    if sys.platform == "win32":  # where a folder cannot be locked
        return
    for folder in Path(tempfile.gettempdir()).glob(f"{PREFIX}*"):
        # An OSError means that the folder is in use, is another user's, or has just gone.
        with contextlib.suppress(OSError), _lock_on(folder, wait=False):
            if any(folder.iterdir()):  # an empty one may be so new that its run has yet to lock it
                shutil.rmtree(folder)


@contextlib.contextmanager
def _lock_on(folder: Path, *, wait: bool) -> Iterator[None]:
    """Holds the folder's lock. Without `wait`, raises OSError if another process has it."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
