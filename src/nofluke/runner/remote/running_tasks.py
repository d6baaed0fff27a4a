"""The tasks in which a process sends or runs trials, while it goes on reading messages."""

import asyncio
from collections.abc import Coroutine
from typing import Any


class RunningTasks:
    """Tasks that have not ended yet. The event loop holds a task only weakly, so they are kept here."""

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def is_empty(self) -> bool:
        return not self._tasks

    def start(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def cancel(self) -> None:
        """Cancels them all and waits, so that a cancelled trial can tear down its fixture."""
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
