"""The part that runs inside a Dask worker. It passes each batch on to its run's host process.

A Dask worker outlives its runs. If they all ran in its process they would share imports, and a run could test
yesterday's code. So each run gets a child process, its host (see `host.py`).

The relay writes pickles to the host's standard input: the setup, then a `(number, batch)` for each batch. The
host writes back `(number, replies)`, in any order. Setup, batch and replies are bytes that the relay never
unpickles, since that could import the user's code here.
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

from nofluke.core.processes import end_process_tree, own_process_group

_LONGEST_TEAR_DOWN = 10.0  # seconds

# The signals that a program brings on itself. Any other, such as SIGKILL, comes from outside.
_CRASH_SIGNALS = ("SIGSEGV", "SIGABRT", "SIGBUS", "SIGILL", "SIGFPE")


class HostDied(NamedTuple):
    """The result of a batch whose host ended before it replied."""

    crash_signal: str | None = None  # None if the host exited, or was killed from outside
    batches_in_flight: int = 0


class _HostKey(NamedTuple):
    run_key: str
    worker: str  # the workers of a local cluster share a process, and so this module


_hosts: dict[_HostKey, "_HostProcess"] = {}
_hosts_lock = threading.Lock()


def run_batch(run_key: str, worker: str, setup: bytes, batch: bytes) -> bytes | HostDied:
    """The Dask task. It returns the pickled replies to a batch, and starts the run's host if need be."""
    from distributed import secede

    # This thread only waits. Leaving the worker's thread pool lets the worker take further batches.
    secede()  # type: ignore[no-untyped-call]
    key = _HostKey(run_key, worker)
    with _hosts_lock:
        for ended_key in [other for other, host in _hosts.items() if host.has_ended]:
            del _hosts[ended_key]
        if key not in _hosts:
            _hosts[key] = _HostProcess(setup)
        host = _hosts[key]
    return host.run_batch(batch)


async def end_hosts(run_key: str) -> None:
    """Ends the hosts of a run that is over. Dask calls this on each worker's event loop."""
    with _hosts_lock:
        hosts = [_hosts.pop(key) for key in list(_hosts) if key.run_key == run_key]
    await asyncio.gather(*(asyncio.to_thread(host.close) for host in hosts))


class _HostProcess:
    """One host, as the relay sees it. Several of Dask's threads may call `run_batch` at once."""

    def __init__(self, setup: bytes) -> None:
        # -P keeps a user's random.py in the current folder from hiding the standard one.
        command = [sys.executable, "-P", "-m", "nofluke.runner.cluster.host"]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **own_process_group()
        )
        assert self._process.stdin and self._process.stdout
        self._to_host = self._process.stdin
        self._from_host = self._process.stdout
        self._batch_numbers = itertools.count()
        self._awaited: dict[int, Future[bytes | HostDied]] = {}
        # It keeps messages whole, and lets no batch be added to `_awaited` once `has_ended` is set.
        self._send_lock = threading.Lock()
        self.has_ended = False
        self._send(setup)
        threading.Thread(target=self._receive_until_ended, daemon=True, name="nofluke-relay").start()

    def run_batch(self, batch: bytes) -> bytes | HostDied:
        """Sends a batch, and blocks until the host replies or ends."""
        result: Future[bytes | HostDied] = Future()
        with self._send_lock:
            if self.has_ended:
                return HostDied()
            number = next(self._batch_numbers)
            self._awaited[number] = result
            self._send((number, batch))
        return result.result()

    def close(self) -> None:
        """Gives the host time to tear down its fixtures, and then kills what is left of it."""
        with contextlib.suppress(OSError):
            self._to_host.close()  # this tells the host to end
        if self._process.returncode is None:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(_LONGEST_TEAR_DOWN)
            end_process_tree(self._process.pid)
            self._process.wait()

    def _send(self, message: object) -> None:
        with contextlib.suppress(OSError, ValueError):  # the receiving thread will see that the host is gone
            pickle.dump(message, self._to_host)
            self._to_host.flush()

    def _receive_until_ended(self) -> None:
        with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError), self._from_host:
            while True:
                number, replies = pickle.load(self._from_host)
                self._awaited.pop(number).set_result(replies)

        with self._send_lock:
            self.has_ended = True
        self.close()
        death = HostDied(_crash_signal(self._process.returncode), batches_in_flight=len(self._awaited))
        for result in self._awaited.values():
            result.set_result(death)


def _crash_signal(return_code: int) -> str | None:
    """The name of the signal that a process crashed with, or None if it ended in another way."""
    for name in _CRASH_SIGNALS:
        if getattr(signal, name, None) == -return_code:  # Windows lacks some of them
            return name
    return None
