"""Runs a coroutine to its end from code that is not async.

All of nofluke's work is async, and this is its one blocking wrapper. `asyncio.run` refuses to start in a
thread whose loop is already running, as in a notebook. There the job gets a thread and a loop of its own.
"""

import asyncio
import contextlib
import contextvars
import logging
from collections.abc import Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from nofluke.core.errors import EXIT_STOPPED

T = TypeVar("T")


def wait_for(job: Coroutine[Any, Any, T]) -> T:
    """The result of a job. Ctrl-C cancels the job, lets it save, and then raises KeyboardInterrupt."""
    try:
        if _is_loop_running():
            return _run_in_another_thread(job)
        return asyncio.run(job)
    except SystemExit as request:
        # A plugin or a signal handler asked to exit. Its code must not get out, since 0 would mean SHIP.
        logging.getLogger("nofluke").error(
            f"The run did not finish: something called sys.exit({request.code!r})."
        )
        raise SystemExit(EXIT_STOPPED) from request


def _is_loop_running() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def _run_in_another_thread(job: Coroutine[Any, Any, T]) -> T:
    started_task: Future[asyncio.Task[Any]] = Future()

    async def announce_and_run() -> T:
        task = asyncio.current_task()
        assert task is not None
        started_task.set_result(task)
        return await job

    # Leaving the `with` waits for the thread, which gives a cancelled job the time to save.
    with ThreadPoolExecutor(max_workers=1) as thread:
        callers_context = contextvars.copy_context()  # a new thread would not see the caller's variables
        outcome = thread.submit(callers_context.run, asyncio.run, announce_and_run())
        try:
            return outcome.result()
        except KeyboardInterrupt:  # Python raises it only in the main thread, so pass it on to the job
            task = started_task.result()
            with contextlib.suppress(RuntimeError):  # the job has just finished, and its loop is closed
                task.get_loop().call_soon_threadsafe(task.cancel)
            raise
