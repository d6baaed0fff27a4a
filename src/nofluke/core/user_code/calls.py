"""Runs users' functions so that one which never returns cannot hold up the run or the exit."""

import asyncio
import contextvars
import functools
import inspect
import threading
import time
from collections.abc import Callable
from typing import Any

from nofluke.core.user_code.thread_pool import DaemonPool

_STUCK_AFTER = 0.5

# A trial with a fixture has a pool of its own, so that one thread sets up, calls and tears down.
OWN_POOL: contextvars.ContextVar["DaemonPool | None"] = contextvars.ContextVar("nofluke_pool", default=None)


class _SideLoop:
    """An event loop in a thread of its own, where a coroutine that blocks cannot stop our timeouts."""

    def __init__(self, pool: DaemonPool) -> None:
        self.loop = asyncio.new_event_loop()
        self.loop.set_default_executor(pool)
        self._asked: float | None = None
        self._thread = threading.Thread(target=self._serve, daemon=True, name="nofluke-loop")
        self._thread.start()

    def _serve(self) -> None:
        self.loop.run_forever()
        if tasks := asyncio.all_tasks(self.loop):
            for task in tasks:
                task.cancel()
            self.loop.run_until_complete(asyncio.wait(tasks))
        self.loop.close()

    def ask_if_alive(self) -> None:
        if self._asked is None and not self.loop.is_closed():
            self._asked = time.monotonic()
            self.loop.call_soon_threadsafe(setattr, self, "_asked", None)

    @property
    def stuck(self) -> bool:
        asked = self._asked
        return asked is not None and time.monotonic() - asked > _STUCK_AFTER

    def close(self) -> None:
        self.loop.call_soon_threadsafe(self.loop.stop)
        self._thread.join(_STUCK_AFTER)


class Raised(Exception):
    """Carries whatever a user's function raised, `SystemExit` included, across threads and tasks."""

    def __init__(self, error: BaseException) -> None:
        self.error = error


class UserCalls:
    """Calls sync functions in threads, and async ones on the caller's loop or on one set aside."""

    def __init__(self, *, share_loop: bool) -> None:
        self._share_loop = share_loop
        self._pool = DaemonPool()
        self._side_loops: list[_SideLoop] = []

    async def call(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """The function's value. Raises Raised."""
        call = functools.partial(function, *args, **kwargs)
        if inspect.iscoroutinefunction(function):
            return await self._await(call)
        pool = OWN_POOL.get() or self._pool
        value = await asyncio.wrap_future(pool.submit(contextvars.copy_context().run, _guarded, call))
        if inspect.isawaitable(value) or inspect.isasyncgen(value):
            return await self._await(lambda: value)
        return value

    async def _await(self, start: Callable[[], Any]) -> Any:
        side = None if self._share_loop else self._side_loop()
        loop = side.loop if side else asyncio.get_running_loop()
        try:
            return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(_awaited(start), loop))
        except asyncio.CancelledError:
            if side:
                side.ask_if_alive()
            raise

    def _side_loop(self) -> _SideLoop:
        if not self._side_loops or self._side_loops[-1].stuck:
            self._side_loops.append(_SideLoop(self._pool))
        return self._side_loops[-1]

    def close(self) -> None:
        for side in self._side_loops:
            side.close()
        self._pool.shutdown()


def _joined(pieces: list[Any]) -> Any:
    return "".join(pieces) if all(isinstance(piece, str) for piece in pieces) else pieces


def _guarded(call: Callable[[], Any]) -> Any:
    try:
        value = call()
        return _joined(list(value)) if inspect.isgenerator(value) else value
    except BaseException as error:
        raise Raised(error) from error


async def _awaited(start: Callable[[], Any]) -> Any:
    try:
        value = start()
        if inspect.isawaitable(value):
            value = await value
        return _joined([piece async for piece in value]) if inspect.isasyncgen(value) else value
    except GeneratorExit:
        raise
    except BaseException as error:
        if (
            isinstance(error, asyncio.CancelledError)
            and (task := asyncio.current_task())
            and task.cancelling()
        ):
            raise
        raise Raised(error) from error
