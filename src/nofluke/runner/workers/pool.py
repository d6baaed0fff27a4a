"""Performs trials in worker processes if they have a world or their target runs apart, and the rest here."""

import asyncio
import contextlib
import functools
import secrets
import subprocess
import sys
from pathlib import Path

from nofluke.capture.touches import is_watching
from nofluke.core.errors import RunStopped, describe
from nofluke.core.target import Context, Target
from nofluke.core.trial import Slot, Status, Trial
from nofluke.core.units import seconds
from nofluke.core.values import fingerprint
from nofluke.core.workspace import Workspace
from nofluke.runner.pacer import pace_afterwards
from nofluke.runner.workers.channel import Channel, Role
from nofluke.runner.workers.remote_worker import LONGEST_START, RemoteWorker
from nofluke.runner.workers.serialise import PackedScript, packed
from nofluke.targets.script import Script
from nofluke.targets.trial_executor import Retrying, TrialExecutor

_GRACE = 2.0
_MOST_IDLE = 16


class _ForkServerClient:
    def __init__(self, workspace: Workspace) -> None:
        self._expected: dict[str, asyncio.Future[RemoteWorker]] = {}
        self._server: asyncio.Server | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._hired: list[RemoteWorker] = []
        self._opening = asyncio.Lock()
        self._folder = workspace.starting_folder
        self.idle: list[tuple[object, RemoteWorker]] = []  # each with its target and world, the oldest first
        workspace.cleanup.callback(self._close)

    async def hire(self, role: Role) -> RemoteWorker:
        async with self._opening:
            if self._server is None:
                self._server = await asyncio.start_server(self._greet, "127.0.0.1", 0)
                self._process = _start_fork_server(self._folder)
        assert self._process is not None and self._process.stdin is not None
        token = secrets.token_hex(16)
        self._expected[token] = arrival = asyncio.Future[RemoteWorker]()
        try:
            self._process.stdin.write(f"{self._server.sockets[0].getsockname()[1]} {token}\n".encode())
            async with asyncio.timeout(LONGEST_START):
                worker = await arrival
        except OSError as error:
            raise RunStopped(f"A worker process cannot be started: {describe(error)}") from None
        self._hired = [*(old for old in self._hired if not old.is_dismissed), worker]
        worker.channel.send(role)
        return worker

    async def _greet(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Nothing is unpickled from a connection that lacks a token."""
        with contextlib.suppress(
            ValueError, KeyError, OSError, asyncio.InvalidStateError, asyncio.CancelledError
        ):
            token, pid = (await reader.readline()).decode().split()
            arrival = self._expected.pop(token)
            arrival.set_result(RemoteWorker(int(pid), Channel(reader, writer)))
            return
        writer.close()

    def _close(self) -> None:
        for worker in self._hired:
            worker.dismiss()
        if self._server and self._process and self._process.stdin:
            self._server.close()
            self._process.stdin.close()
            self._process.wait()


def _start_fork_server(folder: Path) -> subprocess.Popen[bytes]:
    # -P keeps a user's random.py in the current folder from hiding the standard one.
    command = [sys.executable, "-P", "-m", "nofluke.runner.workers.fork_server"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, cwd=folder, bufsize=0, start_new_session=True)


def current_import_path() -> list[str]:
    return [str(Path(folder).absolute()) for folder in sys.path]


class WorkerExecutor(TrialExecutor):
    def __init__(self, target: Target, workspace: Workspace, timeout: float) -> None:
        super().__init__(target, workspace, timeout)
        self._workspace = workspace
        self._own_import_path: list[str] | None = None  # where it runs apart
        self._shared_worker: RemoteWorker | None = None  # for its trials without a world
        self._hiring = asyncio.Lock()

    def run_apart(self, import_path: list[str]) -> None:
        """Keeps all its trials out of this process."""
        self._own_import_path = import_path

    @functools.cached_property
    def _role(self) -> Role:
        import_path = self._own_import_path or current_import_path()
        return Role(packed(self.target), self.root, import_path, self.timeout, is_watching())

    @property
    def _fork_server(self) -> _ForkServerClient:
        return self._workspace.shared("nursery", lambda: _ForkServerClient(self._workspace))

    async def act(self, context: Context, slot: Slot, script: Script, retrying: Retrying) -> Trial:
        runs_apart = self._own_import_path is not None
        if not runs_apart and not (script.world and self.traits.runs_here):
            return await super().act(context, slot, script, retrying)
        # A module may read its world when it is imported, so a worker serves only one.
        world_key = script.world and (id(self), fingerprint(script.world.given()))
        worker = await (self._idle_worker(world_key) if world_key else self._running_shared_worker())
        try:
            answer = await worker.ask(context, slot, PackedScript.of(script), self.timeout + _GRACE)
        except (EOFError, TimeoutError) as error:
            worker.dismiss()
            died = isinstance(error, EOFError)
            problem = "its process died" if died else f"timed out after {seconds(self.timeout)}"
            return Trial(slot, Status.CRASHED, problem)
        except asyncio.CancelledError:
            await worker.let_go()
            raise
        self.files.add(answer.files_read)
        self._workspace.secrets.add_from_worker(answer.secrets)
        if world_key and self._timed_out(answer.outcome):
            worker.dismiss()  # the call is still running in it
        elif world_key:
            self._fork_server.idle.append((world_key, worker))
        if not isinstance(answer.outcome, Trial):
            raise answer.outcome
        await pace_afterwards(retrying, answer.later_calls)
        return answer.outcome

    def _timed_out(self, outcome: object) -> bool:
        if not isinstance(outcome, Trial) or outcome.status is not Status.CRASHED:
            return False
        return (outcome.latency or 0) >= self.timeout

    async def _idle_worker(self, world_key: object) -> RemoteWorker:
        idle = self._fork_server.idle
        for index, (own, _) in enumerate(idle):
            if own == world_key:
                return idle.pop(index)[1]
        if len(idle) >= _MOST_IDLE:
            idle.pop(0)[1].dismiss()
        return await self._fork_server.hire(self._role)

    async def _running_shared_worker(self) -> RemoteWorker:
        async with self._hiring:
            if self._shared_worker is None or self._shared_worker.is_dismissed:
                self._shared_worker = await self._fork_server.hire(self._role)
            return self._shared_worker
