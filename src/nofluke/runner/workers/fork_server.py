"""A process that starts a worker for each line of its input, and ends them all when that input closes.

It has loaded nofluke and none of the user's code. So a worker is quick to fork, and imports the user's code
inside its own world. The input also closes when the run is killed, so no worker outlives its run.

Each line holds the port on which the run listens, and the token that the worker must show there.
"""

import os
import subprocess
import sys
import time

from nofluke.core.processes import end_process_tree, make_printing_safe, own_process_group
from nofluke.runner.workers.worker import serve

# Windows has no fork, and macOS's system libraries may crash after one that no exec follows. There this
# program is started again with this flag, to be one worker.
_BE_A_WORKER = "--one"
_GRACE_SECONDS = 1.0
_POLL_SECONDS = 0.005


class _ForkedProcess:
    """A forked worker, with those members of `Popen` that the server uses."""

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self.returncode: int | None = None

    def poll(self) -> int | None:
        """None while it still runs. Asking also reaps one that has ended."""
        if sys.platform != "win32" and self.returncode is None:  # the first test is for mypy on Windows
            ended_pid, status = os.waitpid(self.pid, os.WNOHANG)
            if ended_pid:
                self.returncode = status
        return self.returncode

    def wait(self) -> None:
        if self.returncode is None:
            _, self.returncode = os.waitpid(self.pid, 0)


_Process = _ForkedProcess | subprocess.Popen[bytes]


def main() -> None:
    import time_machine  # noqa: F401 - a world's clock needs it, and here it is imported once for all workers

    make_printing_safe()
    if _BE_A_WORKER in sys.argv:
        port, token = sys.stdin.readline().split()
        serve(int(port), token)

    workers: list[_Process] = []
    for line in sys.stdin:
        workers = [worker for worker in workers if worker.poll() is None]
        workers.append(_start_worker(line))

    _wait_for_grace(workers)
    for worker in workers:
        # Also for one that has ended, whose children may not have.
        end_process_tree(worker.pid, has_exited=worker.returncode is not None)
    for worker in workers:
        worker.wait()


def _wait_for_grace(workers: list[_Process]) -> None:
    """Gives the workers of a killed run time to end their trials. Only they know the programs of those."""
    deadline = time.monotonic() + _GRACE_SECONDS
    while any(worker.poll() is None for worker in workers) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)


def _start_worker(line: str) -> _Process:
    """Starts a worker. In a forked worker, it never returns."""
    if sys.platform == "win32" or sys.platform == "darwin":
        return _spawn_worker(line)
    pid = os.fork()
    if pid == 0:
        os.setsid()  # so that `end_process_tree` ends this worker with its children, and nothing else
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # a target must not read the lines for this server
        port, token = line.split()
        serve(int(port), token)
    return _ForkedProcess(pid)


def _spawn_worker(line: str) -> subprocess.Popen[bytes]:
    """Starts a worker as a new interpreter."""
    command = [sys.executable, *sys.orig_argv[1:], _BE_A_WORKER]
    worker = subprocess.Popen(command, stdin=subprocess.PIPE, **own_process_group())
    assert worker.stdin is not None
    with worker.stdin:
        worker.stdin.write(line.encode())
    return worker


if __name__ == "__main__":
    main()
