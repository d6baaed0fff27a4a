"""Starts a run's workers, keeps the idle ones for reuse, and ends them all with the run.

To start a worker, the pool writes a port and a fresh token to the fork server (see `fork_server.py`). The new
worker connects to that port on the loopback address, and sends the token and its process id.
"""

import asyncio
import contextlib
import secrets
import subprocess
import sys
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import NamedTuple

from nofluke.core.errors import RunStopped, describe
from nofluke.core.processes import own_process_group
from nofluke.core.workspace import Workspace
from nofluke.runner.workers.channel import Channel, WorkerSetup
from nofluke.runner.workers.handle import LONGEST_START, WorkerHandle

_MOST_IDLE = 16  # a suite may give each case a world of its own, and each world's worker takes memory


class _IdleWorker(NamedTuple):
    key: Hashable  # only a trial with the same key may use this worker
    worker: WorkerHandle


class WorkerPool:
    """The worker processes of one run. All targets share one pool, but for a git baseline."""

    @classmethod
    def of(cls, workspace: Workspace) -> "WorkerPool":
        """The workspace's pool, made on first use."""
        return workspace.shared("worker pool", lambda: cls(workspace, workspace.starting_folder))

    def __init__(
        self, workspace: Workspace, folder: Path, variables: Mapping[str, str] | None = None
    ) -> None:
        """Its workers start in this folder, with these environment variables or else with the run's."""
        self._folder = folder
        self._variables = variables
        self._listener: asyncio.Server | None = None
        self._fork_server: subprocess.Popen[bytes] | None = None
        self._opening = asyncio.Lock()
        self._awaited_by_token: dict[str, asyncio.Future[WorkerHandle]] = {}
        self._workers: list[WorkerHandle] = []
        self._idle: list[_IdleWorker] = []  # the oldest first
        workspace.cleanup.callback(self._close)

    async def take(self, key: Hashable, setup: WorkerSetup) -> WorkerHandle:
        """An idle worker that was put back under this key, or else a new one."""
        for index, idle in enumerate(self._idle):
            if idle.key == key:
                return self._idle.pop(index).worker
        if len(self._idle) >= _MOST_IDLE:
            self._idle.pop(0).worker.kill()
        return await self.start_worker(setup)

    def put_back(self, key: Hashable, worker: WorkerHandle) -> None:
        """Keeps a worker for the next `take` with this key."""
        self._idle.append(_IdleWorker(key, worker))

    async def start_worker(self, setup: WorkerSetup) -> WorkerHandle:
        """A new worker. It loads its target when it gets its first request."""
        async with self._opening:
            if self._listener is None:
                self._listener = await asyncio.start_server(self._accept, "127.0.0.1", 0)
                self._fork_server = _start_fork_server(self._folder, self._variables)
        assert self._fork_server is not None and self._fork_server.stdin is not None
        port = self._listener.sockets[0].getsockname()[1]
        token = secrets.token_hex(16)
        connected = self._awaited_by_token[token] = asyncio.Future[WorkerHandle]()
        try:
            self._fork_server.stdin.write(f"{port} {token}\n".encode())
            async with asyncio.timeout(LONGEST_START):
                worker = await connected
        except OSError as error:  # which includes TimeoutError
            raise RunStopped(f"A worker process cannot be started: {describe(error)}") from None

        self._workers = [other for other in self._workers if not other.is_killed]
        self._workers.append(worker)
        worker.send_setup(setup)
        return worker

    async def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Hands a new connection to the `start_worker` call that awaits its token, or else closes it.

        Any process on this machine can connect, and unpickling runs code. So nothing is unpickled from a
        connection that lacks a token.
        """
        with contextlib.suppress(
            ValueError,  # the line is not a token and a process id
            KeyError,  # the token is unknown
            OSError,
            asyncio.InvalidStateError,  # the call has stopped waiting
            asyncio.CancelledError,
        ):
            token, pid = (await reader.readline()).decode().split()
            connected = self._awaited_by_token.pop(token)
            connected.set_result(WorkerHandle(int(pid), Channel(reader, writer)))
            return
        writer.close()

    def _close(self) -> None:
        for worker in self._workers:
            worker.kill()
        if self._listener and self._fork_server and self._fork_server.stdin:
            self._listener.close()
            self._fork_server.stdin.close()  # it then ends any worker that never connected, and exits
            self._fork_server.wait()


def _start_fork_server(folder: Path, variables: Mapping[str, str] | None) -> subprocess.Popen[bytes]:
    # -P keeps a user's random.py in the current folder from hiding the standard one.
    command = [sys.executable, "-P", "-m", "nofluke.runner.workers.fork_server"]
    # In a group of its own, it does not get the terminal's Ctrl-C, so the run decides when it ends.
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, cwd=folder, env=variables, bufsize=0, **own_process_group()
    )
