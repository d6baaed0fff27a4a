"""Runs users' functions so that one which never returns cannot hold up the run or the exit."""

import asyncio
import contextvars
import functools
import inspect
import time
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any, TypeVar

from nofluke.core.user_code.busy_time import BUSY_TIME
from nofluke.core.user_code.side_loop import SideLoop, loop_of_this_thread
from nofluke.core.user_code.signals import handlers_deferred
from nofluke.core.user_code.streams import joined
from nofluke.core.user_code.thread_pool import DaemonPool

T = TypeVar("T")

# A trial with a fixture has a pool of its own, so that one thread sets up, calls and tears down.
OWN_POOL: contextvars.ContextVar[DaemonPool | None] = contextvars.ContextVar("nofluke_pool", default=None)


class Raised(Exception):
    """Carries whatever a user's function raised, `SystemExit` included, across threads and tasks."""

    def __init__(self, error: BaseException) -> None:
        self.error = error


class UserCalls:
    """Calls sync functions in threads, and async ones on the caller's loop or on one set aside."""

    def __init__(self, *, share_loop: bool) -> None:
        self._share_loop = share_loop
        self._pool = DaemonPool()
        self._side_loops: list[SideLoop] = []
        self._first_function_is_async: bool | None = None

    def run_import(self, load: Callable[[], T]) -> T:
        """Imports in the thread that will make the calls."""
        if self._share_loop:  # async functions will run in this very thread
            return load()
        with handlers_deferred():
            variables = contextvars.copy_context()
            before = dict(variables)
            loaded: T = self._pool.submit(variables.run, _imported, load).result()
        for variable, value in variables.items():  # what the module set must reach its calls
            if variable not in before or before[variable] is not value:
                variable.set(value)
        return loaded

    def note_loaded(self, function: Callable[..., Any]) -> None:
        """Targets are loaded first. If the first is async, the importing thread goes to the event loop."""
        if self._first_function_is_async is None:
            self._first_function_is_async = _is_async(function) or _is_async(type(function).__call__)

    def pool_for_one_trial(self) -> DaemonPool:
        self._start_loop_in_importing_thread()
        return self._pool.lend_first_thread()

    async def call(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """The function's value, with a stream joined. Raises Raised."""
        self._start_loop_in_importing_thread()
        call = functools.partial(function, *args, **kwargs)
        if inspect.iscoroutinefunction(function):
            value = await self._await(call)
        else:
            value = await self._in_thread(call)
            if inspect.isawaitable(value) or isinstance(value, AsyncIterator):
                value = await self._await(lambda: value)
        if isinstance(value, Iterator):  # from an async function. Reading it may block
            return await self._in_thread(lambda: value)
        return value

    def _in_thread(self, call: Callable[[], Any]) -> asyncio.Future[Any]:
        pool = OWN_POOL.get() or self._pool
        return asyncio.wrap_future(pool.submit(contextvars.copy_context().run, _guarded, call))

    async def _await(self, start: Callable[[], Any]) -> Any:
        side = None if self._share_loop else self._side_loop()
        loop = side.loop if side else asyncio.get_running_loop()
        try:
            return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(_guarded_async(start), loop))
        except asyncio.CancelledError:
            if side:
                side.ask_if_alive()
            raise

    def _start_loop_in_importing_thread(self) -> None:
        if self._first_function_is_async and not self._share_loop and not self._side_loops:
            self._side_loops.append(SideLoop(self._pool.lend_first_thread(), self._pool))

    def _side_loop(self) -> SideLoop:
        if not self._side_loops or self._side_loops[-1].stuck:
            self._side_loops.append(SideLoop(DaemonPool(), self._pool))
        return self._side_loops[-1]

    def close(self) -> None:
        for side in self._side_loops:
            side.close()
        self._pool.shutdown()


def _is_async(function: Callable[..., Any]) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)


def _imported(load: Callable[[], T]) -> T:
    """With no event loop running, unless the module needs one, as it would have under an ASGI server."""
    try:
        return load()
    except RuntimeError as error:
        if str(error) != "no running event loop":
            raise

    async def load_on_loop() -> T:
        return load()

    return loop_of_this_thread().run_until_complete(load_on_loop())


def _guarded(call: Callable[[], Any]) -> Any:
    busy = BUSY_TIME.get()
    started = time.thread_time() if busy else 0.0
    try:
        value = call()
        return joined(list(value)) if isinstance(value, Iterator) else value
    except BaseException as error:
        raise Raised(error) from error
    finally:
        if busy:  # a thread that computes holds the interpreter's lock
            busy.seconds += time.thread_time() - started


async def _guarded_async(start: Callable[[], Any]) -> Any:
    try:
        value = start()
        if inspect.isawaitable(value):
            busy = BUSY_TIME.get()
            value = await (busy.add_steps_of(value) if busy else value)
        return joined([piece async for piece in value]) if isinstance(value, AsyncIterator) else value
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
