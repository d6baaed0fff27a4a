"""A worker process, as the run sees it."""

import asyncio
import contextlib
import itertools
import pickle
from typing import Any

from nofluke.core.processes import end_process_tree
from nofluke.runner.remote.trials import TrialReply, TrialRequest
from nofluke.runner.workers.channel import (
    HEARTBEAT_SECONDS,
    Channel,
    NumberedReply,
    NumberedRequest,
    WorkerSetup,
)

# In seconds.
LONGEST_START = 120.0  # a worker sends nothing until it has imported its target, which may be slow
_LONGEST_TEAR_DOWN = 10.0


class WorkerHandle:
    """Sends requests to one worker, matches its replies to them, and notices if it dies or hangs."""

    def __init__(self, pid: int, channel: Channel) -> None:
        self._pid = pid
        self._channel = channel
        self._request_numbers = itertools.count()
        self._awaited_replies: dict[int, asyncio.Future[TrialReply]] = {}
        self._messages_received = 0  # heartbeats included
        self._receiving = asyncio.create_task(self._receive_until_closed())
        self.is_killed = False

    def send_setup(self, setup: WorkerSetup) -> None:
        """Tells the worker which target to run. This must be the first message."""
        self._channel.send(setup)

    async def run(self, request: TrialRequest, longest_silence: float) -> TrialReply:
        """The worker's reply. Raises EOFError if it died, and TimeoutError if it fell silent.

        The trial itself has no deadline here. A worker times its own calls, and sends heartbeats meanwhile.
        One that is silent for `longest_silence` seconds is stuck in code that nothing can interrupt.
        """
        number = next(self._request_numbers)
        reply = self._awaited_replies[number] = asyncio.Future[TrialReply]()
        self._channel.send(NumberedRequest(number, request))
        try:
            await self._wait_for(reply, longest_silence)
        finally:
            del self._awaited_replies[number]
        return reply.result()

    async def stop(self) -> None:
        """Gives the worker time to tear down its fixtures, and then kills it."""
        try:
            if not self._receiving.done():
                self._channel.send(None)
                await asyncio.wait([self._receiving], timeout=_LONGEST_TEAR_DOWN)
        finally:
            self.kill()

    def kill(self) -> None:
        """Ends the worker at once, with any processes that its target started."""
        if not self.is_killed:
            self.is_killed = True
            self._receiving.cancel()
            end_process_tree(self._pid)
            self._channel.close()

    async def _wait_for(self, reply: asyncio.Future[TrialReply], longest_silence: float) -> None:
        reply_or_death: list[asyncio.Future[Any]] = [reply, self._receiving]
        # Silence is counted in waits and not by the clock, so that a pause of this process is not held
        # against the worker.
        silence = 0.0
        while not reply.done():
            if self._receiving.done():
                raise EOFError
            has_started = self._messages_received > 0
            if silence > (longest_silence if has_started else LONGEST_START):
                raise TimeoutError
            received_before = self._messages_received
            await asyncio.wait(reply_or_death, timeout=HEARTBEAT_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            if self._messages_received == received_before:
                silence += HEARTBEAT_SECONDS
            else:
                silence = 0.0

    async def _receive_until_closed(self) -> None:
        with contextlib.suppress(EOFError, pickle.UnpicklingError):
            while True:
                message: NumberedReply | None = await self._channel.receive()
                self._messages_received += 1
                # No one awaits the reply to a request that was cancelled.
                if message is not None and message.number in self._awaited_replies:
                    self._awaited_replies[message.number].set_result(message.reply)
