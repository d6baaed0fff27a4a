"""Gives each trial a world of its own, and takes it down whatever happens."""

import asyncio
import contextlib
import contextvars
import functools
import inspect
from collections.abc import Callable
from typing import Any, Self

from nofluke.capture.trial_capture import outside_trials
from nofluke.core.errors import SuiteError, Unavailable, describe
from nofluke.core.plain_data import as_plain
from nofluke.core.target import Context
from nofluke.core.user_code.calls import OWN_POOL, Raised
from nofluke.core.values import quote
from nofluke.core.workspace import Workspace
from nofluke.readers.code.fingerprints import code_fingerprint
from nofluke.readers.code.functions import load_function

_LEAST_PATIENCE = 10.0  # a timeout that is tight for the target must not cut a tear-down short


class Fixture:
    def __init__(self, reference: Any, workspace: Workspace, timeout: float) -> None:
        if not callable(reference) and ":" not in str(reference):
            raise SuiteError(f"fixture: write file.py:function, not {quote(reference)}")
        function = load_function(reference, workspace)
        self.code = code_fingerprint(reference, workspace), str(getattr(function, "__name__", ""))
        inner, parameters = inspect.unwrap(function), inspect.signature(function).parameters
        self.is_async = inspect.isasyncgenfunction(inner)
        if not self.is_async and not inspect.isgeneratorfunction(inner):
            raise SuiteError("a fixture is a generator: it sets up, yields the trial's world, and tears down")
        if sum(found.default is found.empty for found in parameters.values()) > 1:
            raise SuiteError("a fixture takes no argument, or `context`")
        wrap: Any = contextlib.asynccontextmanager if self.is_async else contextlib.contextmanager
        self.manager = wrap(function) if inner is function else function
        self.takes_context = any(found.default is found.empty for found in parameters.values())
        self.calls, self.timeout = workspace.user_calls, timeout


class OpenFixture:
    """One trial's use of a fixture. Context variables that the fixture sets reach the target."""

    def __init__(self, fixture: Fixture, context: Context) -> None:
        self._fixture, self._context = fixture, context
        self._undo = contextlib.ExitStack()
        self._manager: Any = None
        self._setting_up: asyncio.Task[None] | None = None
        self.world: Any = None
        self.problem: str | None = None  # in the tear-down

    async def __aenter__(self) -> Self:
        pool = self._fixture.calls.pool_for_one_trial()
        self._undo.callback(pool.shutdown)
        self._undo.callback(OWN_POOL.reset, OWN_POOL.set(pool))
        self._variables = contextvars.copy_context()
        self._setting_up = asyncio.create_task(self._set_up())
        try:
            await asyncio.shield(self._setting_up)
        except BaseException:
            await self.__aexit__()
            raise
        for variable, value in self._variables.items():
            self._undo.callback(variable.reset, variable.set(value))
        return self

    async def __aexit__(self, *_: object) -> None:
        ending = asyncio.create_task(self._tear_down())
        try:
            await asyncio.shield(ending)
        except asyncio.CancelledError:
            await ending
            raise
        finally:
            self._undo.close()

    async def _set_up(self) -> None:
        manager = self._fixture.manager(*[self._context] * self._fixture.takes_context)
        enter = manager.__aenter__ if self._fixture.is_async else manager.__enter__
        self.world, self._manager = await self._run(enter, "set-up"), manager

    async def _tear_down(self) -> None:
        await asyncio.gather(*filter(None, [self._setting_up]), return_exceptions=True)
        if self._manager is not None:
            leave = self._manager.__aexit__ if self._fixture.is_async else self._manager.__exit__
            try:
                await self._run(functools.partial(leave, None, None, None), "tear-down")
            except Unavailable as error:
                self.problem = str(error)

    async def snapshot(self) -> Any:
        """The world as data, or None."""
        world = self.world
        take: Any = world if inspect.isroutine(world) else getattr(world, "snapshot", None)

        def take_sync() -> Any:
            if callable(take):
                return as_plain(take())
            found = as_plain(world)
            names = [name for name in dir(type(world)) if isinstance(getattr(type(world), name), property)]
            for name in names if isinstance(found, dict) and not hasattr(world, "model_dump") else ():
                with contextlib.suppress(Exception):
                    found.update({} if name[0] == "_" else {name: as_plain(getattr(world, name))})
            return found

        return as_plain(await self._run(take if inspect.iscoroutinefunction(take) else take_sync, "snapshot"))

    async def _run(self, step: Callable[[], Any], title: str) -> Any:
        """A fixture's fault is not the target's, so it is missing evidence."""

        async def run_async() -> list[Any]:
            return [await asyncio.create_task(step(), context=self._variables)]

        def run_sync() -> list[Any]:
            return [self._variables.run(step)]

        is_async = inspect.iscoroutinefunction(step)
        try:
            async with asyncio.timeout(max(self._fixture.timeout, _LEAST_PATIENCE)):
                with outside_trials():
                    return (await self._fixture.calls.call(run_async if is_async else run_sync))[0]
        except (Raised, TimeoutError) as error:
            cause = error.error if isinstance(error, Raised) else error
            fault = Unavailable(f"the fixture's {title} failed: {describe(cause)}")
            fault.retry = isinstance(cause, Unavailable)
            raise fault from None
