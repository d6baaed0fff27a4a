"""One worker: it performs a target's trials one at a time, each in its world."""

import asyncio
import contextlib
import os
import sys
from typing import NoReturn

from nofluke.core.errors import RunStopped, Unavailable, describe
from nofluke.core.scene import offstage
from nofluke.core.target import Context
from nofluke.core.touches import watch_touches
from nofluke.core.trial import Slot, Status, Trial
from nofluke.core.workspace import Workspace
from nofluke.runner.pacing import DistantPacer
from nofluke.runner.workers.channel import Channel, Role
from nofluke.runner.workers.parcel import PackedScript, unpacked
from nofluke.targets.pinning import pinned_process
from nofluke.targets.session import Performer

HEARTBEAT = 0.25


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
    actor = _Actor((await channel.receive())[0], channel)
    acting: asyncio.Task[None] | None = None
    with contextlib.suppress(EOFError):
        while job := await channel.receive():
            acting = asyncio.create_task(actor.act(*job))
    if acting:
        acting.cancel()
        await asyncio.wait([acting])  # for the fixture's tear-down


class _Actor:
    def __init__(self, role: Role, channel: Channel) -> None:
        sys.path[:] = role.path
        self._role, self._channel = role, channel
        self._workspace = Workspace(role.root, share_loop=False)
        self._performer: Performer | None = None
        if role.watches_touches:
            watch_touches()

    async def act(self, context: Context, slot: Slot, packed: PackedScript) -> None:
        world, pacer = packed.script.world, DistantPacer()
        assert world is not None
        beating = asyncio.create_task(self._beat())
        try:
            script = packed.unpacked(self._workspace)
            # Once for the imports, so that they use up neither the clock nor the seed.
            with offstage(), pinned_process(world, context.folder, context.seed):
                performer = self._loaded()
            with offstage(), pinned_process(world, context.folder, context.seed):
                trial = await performer.act(context, slot, script, pacer.retrying)
                self._channel.send("trial", trial, pacer.calls)
        except (Unavailable, RunStopped) as error:
            self._channel.send("raised", error)
        except Exception as error:
            self._channel.send("trial", Trial(slot, Status.CRASHED, f"in its world, {describe(error)}"), 0)
        finally:
            beating.cancel()
            sys.stdout.flush()

    def _loaded(self) -> Performer:
        if self._performer is None:
            target = unpacked(self._role.target, self._workspace)
            self._performer = Performer(target, self._workspace, self._role.timeout)
        return self._performer

    async def _beat(self) -> None:
        while True:
            self._channel.send("alive", None)
            await asyncio.sleep(HEARTBEAT)
