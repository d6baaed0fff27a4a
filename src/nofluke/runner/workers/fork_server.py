"""Starts workers, one for each line of its input, and ends them all when that input closes.

It has loaded nofluke and none of the user's code, so a worker is quick to fork and imports that in its world.
"""

import os
import subprocess
import sys

from nofluke.core.processes import end_process_tree
from nofluke.runner.workers.worker import serve


def main() -> None:
    import time_machine  # noqa: F401

    children: list[int] = []
    for line in sys.stdin:
        port, token = line.split()
        if "--one" in sys.argv:
            serve(int(port), token)
        elif not hasattr(os, "fork"):
            child = subprocess.Popen([sys.executable, *sys.orig_argv[1:], "--one"], stdin=subprocess.PIPE)
            assert child.stdin is not None
            child.stdin.write(line.encode())
            child.stdin.close()
            children.append(child.pid)
        elif pid := os.fork():
            children = [*filter(_is_running, children), pid]
        else:
            os.setsid()
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            serve(int(port), token)
    for pid in children:
        end_process_tree(pid)
        if hasattr(os, "fork"):
            os.waitpid(pid, 0)


def _is_running(pid: int) -> bool:
    return os.waitpid(pid, os.WNOHANG)[0] == 0


if __name__ == "__main__":
    main()
