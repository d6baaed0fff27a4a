"""Runs a target's `fixture:`, which gives each trial a world of its own and takes it down whatever happens.

A fixture is the user's generator, sync or async. In this file the *world* is the value that it yields, such
as a test database, and not the suite's `world:`. Three things make running one delicate:

- Its world may be tied to a thread, as a SQLite connection is. So a trial gets a thread pool of its own, in
  which the set-up, the target's calls and the tear-down all run.
- Context variables that it sets must reach the target. So all its steps run in one copy of the context, and
  the values in that copy are then set in the trial's task.
- It must be torn down after a timeout or Ctrl-C too. So set-up and tear-down are tasks that are shielded from
  the trial's cancellation.
"""

import asyncio
import contextlib
import contextvars
import functools
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, Self

from nofluke.capture.trial_capture import outside_trials
from nofluke.capture.user_code.calls import OWN_POOL, Raised, user_calls_of
from nofluke.core.errors import SuiteError, Unavailable, describe
from nofluke.core.plain_data import as_plain
from nofluke.core.target import Context
from nofluke.core.values import quote
from nofluke.core.workspace import Workspace
from nofluke.readers.code.fingerprints import code_fingerprint
from nofluke.readers.code.functions import load_function

_SHORTEST_TIMEOUT = 10.0  # seconds. A timeout that is tight for the target must not cut a tear-down short


class Fixture:
    """A loaded fixture, which all trials of a target share."""

    def __init__(self, reference: Any, workspace: Workspace, timeout: float) -> None:
        """The reference is a function, or a `file.py:function` text. Raises SuiteError."""
        if not callable(reference) and ":" not in str(reference):
            raise SuiteError(f"fixture: write file.py:function, not {quote(reference)}")
        function = load_function(reference, workspace)
        # This is the fixture's part of its target's fingerprint.
        self.code = (code_fingerprint(reference, workspace), str(getattr(function, "__name__", "")))
        self.user_calls = user_calls_of(workspace)
        self.timeout = max(timeout, _SHORTEST_TIMEOUT)

        generator = inspect.unwrap(function)
        self.is_async = inspect.isasyncgenfunction(generator)
        if not self.is_async and not inspect.isgeneratorfunction(generator):
            raise SuiteError("a fixture is a generator: it sets up, yields the trial's world, and tears down")
        parameters = inspect.signature(function).parameters.values()
        required = [parameter for parameter in parameters if parameter.default is parameter.empty]
        if len(required) > 1:
            raise SuiteError("a fixture takes no argument, or `context`")
        self._takes_context = bool(required)

        self._make_manager: Callable[..., Any]
        if generator is not function:  # the user has put @contextmanager on it already
            self._make_manager = function
        elif self.is_async:
            self._make_manager = contextlib.asynccontextmanager(function)
        else:
            self._make_manager = contextlib.contextmanager(function)

    def context_manager(self, context: Context) -> Any:
        """A new context manager for one trial, which is async if the fixture is."""
        return self._make_manager(context) if self._takes_context else self._make_manager()


class _Returned(NamedTuple):
    """Hides a step's value from `UserCalls`, which would await it or read it as a stream if it could."""

    value: Any


class OpenFixture:
    """One trial's use of a fixture, as an async context manager. A failed set-up raises Unavailable."""

    def __init__(self, fixture: Fixture, context: Context) -> None:
        self.world: Any = None  # what the fixture yielded
        self.tear_down_problem: str | None = None
        self._fixture = fixture
        self._context = context
        self._undo = contextlib.ExitStack()
        self._entered_manager: Any = None  # None until the set-up has succeeded

    async def __aenter__(self) -> Self:
        pool = self._fixture.user_calls.pool_for_one_trial()
        self._undo.callback(pool.shutdown)
        self._set_until_exit(OWN_POOL, pool)
        self._variables = contextvars.copy_context()
        self._setting_up = asyncio.create_task(self._set_up())
        try:
            await asyncio.shield(self._setting_up)
        except BaseException:  # if the trial was cancelled, the set-up goes on, and must be undone
            await self.__aexit__()
            raise
        for variable, value in self._variables.items():
            self._set_until_exit(variable, value)
        return self

    async def __aexit__(self, *_: object) -> None:
        tearing_down = asyncio.create_task(self._tear_down())
        try:
            await asyncio.shield(tearing_down)
        except asyncio.CancelledError:
            await tearing_down
            raise
        finally:
            self._undo.close()

    def _set_until_exit(self, variable: contextvars.ContextVar[Any], value: Any) -> None:
        token = variable.set(value)
        self._undo.callback(variable.reset, token)

    async def _set_up(self) -> None:
        manager = self._fixture.context_manager(self._context)
        enter = manager.__aenter__ if self._fixture.is_async else manager.__enter__
        self.world = await self._run_step(enter, "set-up")
        self._entered_manager = manager

    async def _tear_down(self) -> None:
        await asyncio.gather(self._setting_up, return_exceptions=True)  # waits for it, however it ends
        manager = self._entered_manager
        if manager is None:
            return
        leave = manager.__aexit__ if self._fixture.is_async else manager.__exit__
        try:
            # The generator is never told of an exception, so the code after its `yield` needs no `finally`.
            await self._run_step(functools.partial(leave, None, None, None), "tear-down")
        except Unavailable as error:
            self.tear_down_problem = str(error)

    async def snapshot(self) -> Any:
        """The world's present state as JSON data, or None if the fixture yielded nothing.

        The state is what the world returns if it is a function, or what its `snapshot()` returns, or else
        the world itself.
        """
        world = self.world
        take: Any = world if inspect.isroutine(world) else getattr(world, "snapshot", None)
        if inspect.iscoroutinefunction(take):
            return as_plain(await self._run_step(take, "snapshot"))

        def copy_state() -> Any:  # in the trial's thread, to which the world may be tied
            return as_plain(take()) if callable(take) else _with_properties(world)

        return as_plain(await self._run_step(copy_state, "snapshot"))

    async def _run_step(self, step: Callable[[], Any], step_name: str) -> Any:
        """Runs some of the fixture's code. Its failure is not the target's, so it raises Unavailable."""

        async def run_async() -> _Returned:
            return _Returned(await asyncio.create_task(step(), context=self._variables))

        def run_sync() -> _Returned:
            return _Returned(self._variables.run(step))

        run = run_async if inspect.iscoroutinefunction(step) else run_sync
        try:
            async with asyncio.timeout(self._fixture.timeout):
                with outside_trials():
                    returned = await self._fixture.user_calls.call(run)
        except (Raised, TimeoutError) as error:
            cause = error.error if isinstance(error, Raised) else error
            failure = Unavailable(f"the fixture's {step_name} failed: {describe(cause)}")
            failure.retry = isinstance(cause, Unavailable)  # only where the fixture itself asks for a retry
            raise failure from None
        return returned.value


def _with_properties(world: Any) -> Any:
    """An object as JSON data, with the values of its public properties beside its attributes."""
    state = as_plain(world)
    if not isinstance(state, dict) or hasattr(world, "model_dump"):  # a pydantic model says what it holds
        return state
    for name in dir(type(world)):
        if not name.startswith("_") and isinstance(getattr(type(world), name), property):
            with contextlib.suppress(Exception):
                state[name] = as_plain(getattr(world, name))
    return state
