"""The Python API."""

import asyncio
import contextlib
import contextvars
import inspect
import logging
from collections.abc import Coroutine, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Literal, Never, TypeVar

from nofluke.core.errors import EXIT_STOPPED
from nofluke.core.report import Report
from nofluke.core.run_flags import RunFlags
from nofluke.core.suite import Suite
from nofluke.engine.request import Listener, PathLike, RunRequest
from nofluke.engine.run import run_suite

T = TypeVar("T")


def run(
    suite: Suite | PathLike = "nofluke.yaml",
    *,
    target: str | Sequence[str] | None = None,
    repeats: int | Literal["auto"] | None = None,
    profile: str | None = None,
    concurrency: int | None = None,
    seed: int | None = None,
    holdout: bool = False,
    record: bool = False,
    replay: bool = False,
    resume: bool = False,
    cluster: str | None = None,
    store: PathLike | None = None,
    **options: Never,
) -> Report:
    """Run a Suite or a suite file, and wait for the decision. It works inside a running event loop too.

    The keywords are the flags of `nofluke run`, and any other is a TypeError. A suite that is wrong raises
    SuiteError before any call.

        report = nofluke.run("nofluke.yaml", repeats=20, seed=1)
        report.raise_unless_ship()
    """
    _refuse_unknown(options)
    flags = RunFlags(
        profile=profile,
        targets=_target_names(target),
        repeats=repeats,
        concurrency=concurrency,
        seed=seed,
        holdout=holdout,
        record=record,
        replay=replay,
    )
    request = RunRequest(suite, store, flags, resume=resume, cluster=cluster, share_loop=False)
    return wait_for(run_suite(request, _LoggingListener()))


async def arun(
    suite: Suite | PathLike = "nofluke.yaml",
    *,
    target: str | Sequence[str] | None = None,
    repeats: int | Literal["auto"] | None = None,
    profile: str | None = None,
    concurrency: int | None = None,
    seed: int | None = None,
    holdout: bool = False,
    record: bool = False,
    replay: bool = False,
    resume: bool = False,
    cluster: str | None = None,
    store: PathLike | None = None,
    **options: Never,
) -> Report:
    """Run a suite as `run` does, but with async targets and checks on the caller's event loop.

    Use it where they share something that belongs to that loop, such as a client's connections.

        report = await nofluke.arun(suite, repeats=20)
    """
    _refuse_unknown(options)
    flags = RunFlags(
        profile=profile,
        targets=_target_names(target),
        repeats=repeats,
        concurrency=concurrency,
        seed=seed,
        holdout=holdout,
        record=record,
        replay=replay,
    )
    request = RunRequest(suite, store, flags, resume=resume, cluster=cluster, share_loop=True)
    return await run_suite(request, _LoggingListener())


def option_names() -> list[str]:
    """The keywords that `run` and `arun` take, in alphabetical order."""
    parameters = inspect.signature(run).parameters.values()
    return sorted(parameter.name for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY)


def _refuse_unknown(options: Mapping[str, object]) -> None:
    """Raise a TypeError that lists the right keywords, which Python's own would not."""
    if options:
        name = next(iter(options))
        raise TypeError(f"unknown option {name!r}. Choose from: {', '.join(option_names())}")


def _target_names(target: str | Sequence[str] | None) -> tuple[str, ...]:
    if not target:
        return ()
    return (target,) if isinstance(target, str) else tuple(target)


class _LoggingListener(Listener):
    """Sends what the command line would print as a warning to the `nofluke` logger."""

    def announce(self, message: str) -> None:
        logging.getLogger("nofluke").warning(message)


def wait_for(job: Coroutine[Any, Any, T]) -> T:
    """Ctrl-C cancels the job, lets it save, and then raises KeyboardInterrupt."""
    try:
        return _wait_beside_running_loop(job) if _in_a_loop() else asyncio.run(job)
    except SystemExit as exit:  # from a plugin or a signal handler. Its code is no decision
        logging.getLogger("nofluke").error(
            f"The run did not finish: something called sys.exit({exit.code!r})."
        )
        raise SystemExit(EXIT_STOPPED) from exit


def _wait_beside_running_loop(job: Coroutine[Any, Any, T]) -> T:
    started: Future[asyncio.Task[Any]] = Future()

    async def tracked() -> T:
        started.set_result(asyncio.current_task())  # type: ignore[arg-type]
        return await job

    with ThreadPoolExecutor(1) as thread:
        result = thread.submit(contextvars.copy_context().run, asyncio.run, tracked())
        try:
            return result.result()
        except KeyboardInterrupt:
            with contextlib.suppress(RuntimeError):  # it has just finished
                started.result().get_loop().call_soon_threadsafe(started.result().cancel)
            raise


def _in_a_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
