"""A worker process, as the run sees it."""

import asyncio
import contextlib
import itertools
import pickle
from typing import Any

from nofluke.core.processes import end_process_tree
from nofluke.core.target import Context
from nofluke.core.trial import Slot
from nofluke.runner.workers.channel import HEARTBEAT, Answer, Channel, Job
from nofluke.runner.workers.serialise import PackedScript

LONGEST_START = 120.0  # for the target's imports
_LONGEST_TEAR_DOWN = 10.0


class RemoteWorker:
    def __init__(self, pid: int, channel: Channel) -> None:
        self._pid, self.channel = pid, channel
        self._numbers = itertools.count()
        self._answers: dict[int, asyncio.Future[Answer]] = {}
        self._messages_heard = 0
        self._listening = asyncio.create_task(self._listen())
        self.is_dismissed = False

    async def _listen(self) -> None:
        with contextlib.suppress(EOFError, pickle.UnpicklingError):
            while True:
                answer = await self.channel.receive()
                self._messages_heard += 1
                if answer is not None and answer.number in self._answers:
                    self._answers[answer.number].set_result(answer)

    async def ask(self, context: Context, slot: Slot, script: PackedScript, patience: float) -> Answer:
        """Raises EOFError if the process died, and TimeoutError if it was silent for `patience` seconds.

        A worker keeps its own time. One that falls silent is stuck in code that nothing can interrupt.
        """
        number = next(self._numbers)
        answer = self._answers[number] = asyncio.Future[Answer]()
        self.channel.send(Job(number, context, slot, script))
        answer_or_end: list[asyncio.Future[Any]] = [answer, self._listening]
        silent_for = 0.0  # counted in beats, so that a pause of this process is not held against the worker
        try:
            while not answer.done():
                if self._listening.done():
                    raise EOFError
                if silent_for > (patience if self._messages_heard else LONGEST_START):
                    raise TimeoutError
                heard = self._messages_heard
                await asyncio.wait(answer_or_end, timeout=HEARTBEAT, return_when=asyncio.FIRST_COMPLETED)
                silent_for = silent_for + HEARTBEAT if heard == self._messages_heard else 0.0
        finally:
            del self._answers[number]
        return answer.result()

    async def let_go(self) -> None:
        """Ends it once its fixtures are torn down."""
        try:
            if not self._listening.done():
                self.channel.send(None)
                await asyncio.wait([self._listening], timeout=_LONGEST_TEAR_DOWN)
        finally:
            self.dismiss()

    def dismiss(self) -> None:
        if not self.is_dismissed:
            self.is_dismissed = True
            self._listening.cancel()
            end_process_tree(self._pid)
            self.channel.close()
