"""One worker, which performs a target's trials: one at a time with a world, and otherwise several."""

import asyncio
import contextlib
import os
import pickle
import sys
from typing import NoReturn

from nofluke.capture.touches import watch_touches
from nofluke.capture.trial_capture import outside_trials
from nofluke.core.errors import NoflukeError, RunStopped, Unavailable, describe
from nofluke.core.trial import Status, Trial
from nofluke.core.workspace import Workspace
from nofluke.runner.pacer import DistantPacer
from nofluke.runner.workers.channel import HEARTBEAT, Answer, Channel, Job, Role
from nofluke.runner.workers.serialise import unpacked
from nofluke.targets.pinned_world import pinned_process
from nofluke.targets.trial_executor import TrialExecutor


def serve(port: int, token: str) -> NoReturn:
    try:
        asyncio.new_event_loop().run_until_complete(_serve(port, token))
    finally:
        sys.stdout.flush()
        os._exit(0)  # a stuck thread must not keep it alive


async def _serve(port: int, token: str) -> None:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(f"{token} {os.getpid()}\n".encode())
    channel = Channel(reader, writer)
    actor = _Actor(await channel.receive(), channel)
    acting: set[asyncio.Task[None]] = set()
    with contextlib.suppress(EOFError):
        while job := await channel.receive():
            task = asyncio.create_task(actor.answer(job))
            acting.add(task)
            task.add_done_callback(acting.discard)
    for task in acting:
        task.cancel()
    await asyncio.gather(*acting, return_exceptions=True)  # for the fixtures' tear-down


class _Actor:
    def __init__(self, role: Role, channel: Channel) -> None:
        sys.path[:] = role.path
        self._role, self._channel = role, channel
        self._workspace = Workspace(role.root, share_loop=False)
        self._executor: TrialExecutor | None = None
        if role.watches_touches:
            watch_touches()

    async def answer(self, job: Job) -> None:
        pacer = DistantPacer()
        beating = asyncio.create_task(self._beat())
        try:
            self._send(job, await self._act(job, pacer), pacer)
        except (Unavailable, RunStopped) as error:
            self._send(job, error, pacer)
        except Exception as error:
            where = "world" if job.script.script.world else "own process"
            self._send(job, Trial(job.slot, Status.CRASHED, f"in its {where}, {describe(error)}"), pacer)
        finally:
            beating.cancel()

    async def _act(self, job: Job, pacer: DistantPacer) -> Trial:
        script, context = job.script.unpacked(self._workspace), job.context

        def in_its_world() -> contextlib.AbstractContextManager[None]:
            if script.world is None:
                return contextlib.nullcontext()
            return pinned_process(script.world, context.folder, context.seed)

        # Once for the imports, so that they use up neither the clock nor the seed.
        with outside_trials(), in_its_world():
            executor = self._loaded()
        with outside_trials(), in_its_world():
            return await executor.act(context, job.slot, script, pacer.retrying)

    def _send(self, job: Job, outcome: Trial | NoflukeError, pacer: DistantPacer) -> None:
        sys.stdout.flush()
        files_read = self._executor.files.take_news() if self._executor else {}
        secrets = self._workspace.secrets.seen_in(pickle.dumps(outcome))
        self._channel.send(Answer(job.number, outcome, pacer.calls, files_read, secrets))

    def _loaded(self) -> TrialExecutor:
        if self._executor is None:
            target = unpacked(self._role.target)
            target.prepare(self._workspace)
            self._executor = TrialExecutor(target, self._workspace, self._role.timeout)
        return self._executor

    async def _beat(self) -> None:
        while True:
            self._channel.send(None)
            await asyncio.sleep(HEARTBEAT)
