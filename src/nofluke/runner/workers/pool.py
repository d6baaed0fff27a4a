"""Performs trials that have a world in worker processes, and the rest here."""

import asyncio
import contextlib
import functools
import pickle
import secrets
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple, cast

from nofluke.core.errors import RunStopped, describe
from nofluke.core.processes import end_process_tree
from nofluke.core.target import Context, Target
from nofluke.core.touches import is_watching
from nofluke.core.trial import Slot, Status, Trial
from nofluke.core.units import seconds
from nofluke.core.values import fingerprint
from nofluke.core.workspace import Workspace
from nofluke.runner.pacing import pace_afterwards
from nofluke.runner.workers.channel import Channel, Role
from nofluke.runner.workers.parcel import PackedScript, packed
from nofluke.targets.script import Script
from nofluke.targets.session import Performer, Retrying

_LONGEST_START = 120.0  # for the target's imports
_GRACE = 2.0
_MOST_IDLE = 16
_LONGEST_TEAR_DOWN = 10.0


class _Worker(NamedTuple):
    pid: int
    channel: Channel


class _Nursery:
    def __init__(self, workspace: Workspace) -> None:
        self._expected: dict[str, asyncio.Future[_Worker]] = {}
        self._server: asyncio.Server | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._opening = asyncio.Lock()
        self._folder = workspace.starting_folder
        self.idle: list[tuple[object, _Worker]] = []  # each with its target and world, the oldest first
        workspace.cleanup.callback(self._close)

    async def hire(self) -> _Worker:
        async with self._opening:
            if self._server is None:
                self._server = await asyncio.start_server(self._greet, "127.0.0.1", 0)
                self._process = _start_nursery(self._folder)
        assert self._process is not None and self._process.stdin is not None
        token = secrets.token_hex(16)
        self._expected[token] = arrival = asyncio.Future[_Worker]()
        try:
            self._process.stdin.write(f"{self._server.sockets[0].getsockname()[1]} {token}\n".encode())
            async with asyncio.timeout(_LONGEST_START):
                return await arrival
        except OSError as error:
            raise RunStopped(f"A worker process cannot be started: {describe(error)}") from None

    async def _greet(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Nothing is unpickled from a connection that lacks a token."""
        with contextlib.suppress(
            ValueError, KeyError, OSError, asyncio.InvalidStateError, asyncio.CancelledError
        ):
            token, pid = (await reader.readline()).decode().split()
            self._expected.pop(token).set_result(_Worker(int(pid), Channel(reader, writer)))
            return
        writer.close()

    def _close(self) -> None:
        for _, worker in self.idle:
            _dismiss(worker)
        if self._server and self._process and self._process.stdin:
            self._server.close()
            self._process.stdin.close()
            self._process.wait()


def _start_nursery(folder: Path) -> subprocess.Popen[bytes]:
    # -P keeps a user's random.py in the current folder from hiding the standard one.
    command = [sys.executable, "-P", "-m", "nofluke.runner.workers.nursery"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, cwd=folder, bufsize=0, start_new_session=True)


def _dismiss(worker: _Worker) -> None:
    end_process_tree(worker.pid)
    worker.channel.close()


class WorkerPerformer(Performer):
    def __init__(self, target: Target, workspace: Workspace, timeout: float) -> None:
        super().__init__(target, workspace, timeout)
        self._workspace = workspace

    @functools.cached_property
    def _role(self) -> Role:
        return Role(
            packed(self.target),
            self.root,
            [str(Path(folder).absolute()) for folder in sys.path],
            self.timeout,
            is_watching(),
        )

    async def act(self, context: Context, slot: Slot, script: Script, retrying: Retrying) -> Trial:
        if script.world is None:
            return await super().act(context, slot, script, retrying)
        nursery = self._workspace.shared("nursery", lambda: _Nursery(self._workspace))
        key = id(self), fingerprint(script.world.given())  # a module may read its world when it is imported
        worker = await self._worker_for(key, nursery)
        worker.channel.send(context, slot, PackedScript.of(script))
        try:
            kind, value, *rest = await self._answer(worker)
        except (EOFError, TimeoutError) as error:
            _dismiss(worker)
            died = isinstance(error, EOFError)
            return Trial(
                slot,
                Status.CRASHED,
                "its process died" if died else f"timed out after {seconds(self.timeout)}",
            )
        except asyncio.CancelledError:
            await _let_go(worker)
            raise
        if kind == "trial" and value.status is Status.CRASHED and (value.latency or 0) >= self.timeout:
            _dismiss(worker)  # the call that timed out is still running in it
        else:
            nursery.idle.append((key, worker))
        if kind == "raised":
            raise value
        await pace_afterwards(retrying, *rest)
        return cast(Trial, value)

    async def _worker_for(self, key: object, nursery: _Nursery) -> _Worker:
        for index, (own, _) in enumerate(nursery.idle):
            if own == key:
                return nursery.idle.pop(index)[1]
        if len(nursery.idle) >= _MOST_IDLE:
            _dismiss(nursery.idle.pop(0)[1])
        role, worker = self._role, await nursery.hire()
        worker.channel.send(role)
        return worker

    async def _answer(self, worker: _Worker) -> tuple[Any, ...]:
        """A worker keeps its own time. One that falls silent is stuck in code that nothing can interrupt."""
        patience = _LONGEST_START
        while True:
            async with asyncio.timeout(patience):
                message = await worker.channel.receive()
            if message[0] != "alive":
                return message
            patience = self.timeout + _GRACE


def performer_of(target: Target, workspace: Workspace, timeout: float) -> Performer:
    return (WorkerPerformer if target.runs_here else Performer)(target, workspace, timeout)


async def _let_go(worker: _Worker) -> None:
    try:
        worker.channel.send()
        with contextlib.suppress(EOFError, TimeoutError, pickle.UnpicklingError):
            async with asyncio.timeout(_LONGEST_TEAR_DOWN):
                while True:
                    await worker.channel.receive()
    finally:
        _dismiss(worker)
