"""Lets trials whose replies came together take each stage together: reading, storing, checking, calling.

That has two gains over taking each trial through all stages before the next. Every reply's clock stops before
any of them is stored or checked, so that work stays out of their latency. And a processor runs one piece of
code many times in a row much faster than it runs a long path once.
"""

import asyncio


class Stages:
    """Knows which trials have their reply, and are only letting others catch up."""

    def __init__(self) -> None:
        self._waiting = 0

    async def let_others_catch_up(self) -> None:
        """Ends a trial's stage. It waits only for the tasks that are ready to run, and never for a call."""
        self._waiting += 1
        try:
            await asyncio.sleep(0)
        finally:
            self._waiting -= 1

    async def wait_until_none_is_between_stages(self) -> None:
        """For a run that starts no further trial, so that those with a reply are stored and checked."""
        while self._waiting:  # noqa: ASYNC110 (each turn moves them on a stage, so it ends within three)
            await asyncio.sleep(0)
