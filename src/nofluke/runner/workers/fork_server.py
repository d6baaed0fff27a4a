"""A process that starts a worker for each line of its input, and ends them all when that input closes.

It has loaded nofluke and none of the user's code. So a worker is quick to fork, and imports the user's code
inside its own world. The input also closes when the run is killed, so no worker outlives its run.

Each line holds the port on which the run listens, and the token that the worker must show there.
"""

import os
import subprocess
import sys
import time

from nofluke.core.processes import end_process_tree
from nofluke.runner.workers.worker import serve

_CAN_FORK = hasattr(os, "fork")
# Where there is no fork, as on Windows, this program is started again with this flag to be one worker.
_BE_A_WORKER = "--one"
_GRACE_SECONDS = 1.0
_POLL_SECONDS = 0.005


def main() -> None:
    import time_machine  # noqa: F401 - a world's clock needs it, and here it is imported once for all workers

    worker_pids: list[int] = []
    for line in sys.stdin:
        port, token = line.split()
        if _BE_A_WORKER in sys.argv:
            serve(int(port), token)
        elif _CAN_FORK:
            worker_pids = [pid for pid in worker_pids if _is_running(pid)]
            worker_pids.append(_fork_worker(int(port), token))
        else:
            worker_pids.append(_spawn_worker(line))

    still_running = _running_after_grace(worker_pids) if _CAN_FORK else []
    for pid in worker_pids:
        end_process_tree(pid)  # also for one that has ended, whose children may not have
    for pid in still_running:
        os.waitpid(pid, 0)


def _running_after_grace(pids: list[int]) -> list[int]:
    """Gives the workers of a killed run time to end their trials. Only they know the programs of those."""
    deadline = time.monotonic() + _GRACE_SECONDS
    while True:
        pids = [pid for pid in pids if _is_running(pid)]
        if not pids or time.monotonic() > deadline:
            return pids
        time.sleep(_POLL_SECONDS)


def _fork_worker(port: int, token: str) -> int:
    """Forks a worker and returns its process id. In the worker, it never returns."""
    pid = os.fork()
    if pid == 0:
        os.setsid()  # so that `end_process_tree` ends this worker with its children, and nothing else
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # a target must not read the lines for this server
        serve(port, token)
    return pid


def _spawn_worker(line: str) -> int:
    """Starts a worker as a new interpreter, and returns its process id."""
    worker = subprocess.Popen([sys.executable, *sys.orig_argv[1:], _BE_A_WORKER], stdin=subprocess.PIPE)
    assert worker.stdin is not None
    worker.stdin.write(line.encode())
    worker.stdin.close()
    return worker.pid


def _is_running(pid: int) -> bool:
    """Whether a forked worker still runs. Asking also reaps one that has ended."""
    ended_pid, _ = os.waitpid(pid, os.WNOHANG)
    return ended_pid == 0


if __name__ == "__main__":
    main()
