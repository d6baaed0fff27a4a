"""The Dask task. It hands a batch to its run's host, a process of its own.

A worker outlives its runs. In one process they would share imports, so a run could test yesterday's code.
"""

import asyncio
import contextlib
import itertools
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import Future
from typing import NamedTuple

from nofluke.core.processes import end_process_tree

_LONGEST_TEAR_DOWN = 10.0
_CRASHES = ("SIGSEGV", "SIGABRT", "SIGBUS", "SIGILL", "SIGFPE")

_hosts: dict[tuple[str, str], "_Host"] = {}  # by run and worker, since workers can share a process
_starting = threading.Lock()


class Death(NamedTuple):
    """A host ended under a batch."""

    crash: str | None = None  # the signal, where it is one that a program brings on itself
    batches: int = 0  # that it was working on


class _Host:
    def __init__(self, setting: bytes) -> None:
        command = [sys.executable, "-P", "-m", "nofluke.runner.cluster.host"]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        )
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        self._waiting: dict[int, Future[bytes | Death]] = {}
        self._numbers, self._writing = itertools.count(), threading.Lock()
        self.is_gone = False
        self._send(setting)
        threading.Thread(target=self._listen, daemon=True, name="nofluke-relay").start()

    def _send(self, message: object) -> None:
        with contextlib.suppress(OSError, ValueError):  # the listener sees that it is gone
            pickle.dump(message, self._input)
            self._input.flush()

    def run_trial(self, batch: bytes) -> bytes | Death:
        answer: Future[bytes | Death] = Future()
        with self._writing:
            if self.is_gone:
                return Death()
            self._waiting[number := next(self._numbers)] = answer
            self._send((number, batch))
        return answer.result()

    def _listen(self) -> None:
        with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError), self._output:
            while True:
                number, answers = pickle.load(self._output)
                self._waiting.pop(number).set_result(answers)
        with self._writing:
            self.is_gone = True
        self.close()
        crash = next(
            (name for name in _CRASHES if getattr(signal, name, None) == -self._process.returncode), None
        )
        for answer in self._waiting.values():
            answer.set_result(Death(crash, len(self._waiting)))

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._input.close()
        if self._process.returncode is None:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(_LONGEST_TEAR_DOWN)
            end_process_tree(self._process.pid)
            self._process.wait()


def run_batch(run: str, worker: str, setting: bytes, batch: bytes) -> bytes | Death:
    from distributed import secede

    secede()  # type: ignore[no-untyped-call]  # this thread only waits
    with _starting:
        for key in [key for key, host in _hosts.items() if host.is_gone]:
            del _hosts[key]
        if (run, worker) not in _hosts:
            _hosts[run, worker] = _Host(setting)
        host = _hosts[run, worker]
    return host.run_trial(batch)


async def release(run: str) -> None:

    with _starting:
        hosts = [_hosts.pop(key) for key in list(_hosts) if key[0] == run]
    await asyncio.gather(*(asyncio.to_thread(host.close) for host in hosts))
