"""The Python API."""

import asyncio
import contextlib
import contextvars
import logging
from collections.abc import Coroutine, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Literal, TypedDict, TypeVar, Unpack

from nofluke.core.errors import EXIT_STOPPED
from nofluke.core.report import Report
from nofluke.core.run_flags import RunFlags
from nofluke.core.suite import Suite
from nofluke.engine.request import Listener, PathLike, RunRequest
from nofluke.engine.run import run_suite

T = TypeVar("T")


class RunOptions(TypedDict, total=False):
    """The flags of `nofluke run`."""

    target: str | Sequence[str] | None
    repeats: int | Literal["auto"] | None
    profile: str | None
    concurrency: int | None
    seed: int | None
    resume: bool
    holdout: bool
    record: bool
    replay: bool
    cluster: str | None
    store: PathLike | None


def run(suite: Suite | PathLike = "nofluke.yaml", **options: Unpack[RunOptions]) -> Report:
    """Run a Suite or a suite file, and wait for the decision. It works inside a running event loop too.

    Raises SuiteError, before any call, if the suite is wrong.
    """
    return wait_for(_start(suite, options, share_loop=False))


async def arun(suite: Suite | PathLike = "nofluke.yaml", **options: Unpack[RunOptions]) -> Report:
    """As `run`. Async targets and checks run on the caller's event loop."""
    return await _start(suite, options, share_loop=True)


class _Warner(Listener):
    def announce(self, message: str) -> None:
        logging.getLogger("nofluke").warning(message)


def _start(suite: Suite | PathLike, options: RunOptions, *, share_loop: bool) -> Coroutine[Any, Any, Report]:
    for name in options.keys() - RunOptions.__optional_keys__:
        raise TypeError(
            f"unknown option {name!r}. Choose from: {', '.join(sorted(RunOptions.__optional_keys__))}"
        )
    target = options.get("target") or ()
    flags = RunFlags(
        profile=options.get("profile"),
        targets=(target,) if isinstance(target, str) else tuple(target),
        repeats=options.get("repeats"),
        concurrency=options.get("concurrency"),
        seed=options.get("seed"),
        holdout=options.get("holdout", False),
        record=options.get("record", False),
        replay=options.get("replay", False),
    )
    request = RunRequest(
        suite,
        options.get("store"),
        flags,
        resume=options.get("resume", False),
        cluster=options.get("cluster"),
        share_loop=share_loop,
    )
    return run_suite(request, _Warner())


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
