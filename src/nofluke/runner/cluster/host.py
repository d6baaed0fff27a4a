"""Performs one run's trials beside a Dask worker, until its input closes."""

import asyncio
import contextlib
import importlib.metadata
import os
import pickle
import platform
import sys
import time
from pathlib import Path
from typing import Any, BinaryIO

from nofluke.capture.touches import watch_touches
from nofluke.capture.trial_capture import outside_trials
from nofluke.core.errors import RunStopped, Unavailable, describe
from nofluke.core.user_code.thread_pool import DaemonPool
from nofluke.core.workspace import Workspace
from nofluke.readers.environment import dotenv_applied
from nofluke.runner.cluster.messages import Answer, Job, Setting, code_of
from nofluke.runner.pacer import DistantPacer
from nofluke.runner.workers.separate_targets import prepare_targets
from nofluke.runner.workers.serialise import unpacked
from nofluke.targets.pinned_world import variables_set
from nofluke.targets.trial_executor import TrialExecutor

_LONGEST_IDLE = 600.0  # a run that was killed never says that it is over


class _Host:
    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self.workspace = Workspace(setting.root if setting.root.is_dir() else Path(), share_loop=False)
        self._executors: dict[str, TrialExecutor] = {}
        self._fault: RunStopped | None = None
        try:
            self._load()
        except Exception as error:
            self._fault = RunStopped(
                f"The worker on {platform.node()} cannot run this suite: {describe(error).rstrip('.')}. "
                f"Each worker needs the same project, at {setting.root} or in its working folder."
            )

    def _load(self) -> None:
        setting, workspace = self._setting, self.workspace
        if (version := importlib.metadata.version("nofluke")) != setting.version:
            raise RunStopped(f"it has nofluke {version}, not {setting.version}")
        os.chdir(setting.folder if setting.folder.is_dir() else workspace.root)
        sys.path[:0] = [folder for folder in setting.path if Path(folder).is_dir()]
        workspace.cleanup.enter_context(dotenv_applied(workspace.root))
        workspace.cleanup.enter_context(variables_set(setting.environment))
        workspace.secrets.add_named(os.environ)
        workspace.timeout = setting.timeout
        if setting.watches_touches:
            watch_touches()
        with variables_set(setting.variables):
            targets = {name: unpacked(packed) for name, (packed, _) in setting.targets.items()}
        self._executors = prepare_targets(
            targets, workspace, setting.timeout, lambda _: variables_set(setting.variables)
        )
        for name, (_, code) in setting.targets.items():
            if code_of(targets[name], workspace) != code:
                raise RunStopped(f'its "{name}" has other code or settings')

    async def _answer(self, job: Job) -> Answer:
        if self._fault:
            return Answer(self._fault)
        executor, pacer, started = self._executors[job.slot.target], DistantPacer(), time.monotonic()
        try:
            script = job.script.unpacked(self.workspace)
            trial = await executor.run_trial(job.context, job.slot, script, pacer.retrying)
        except (Unavailable, RunStopped) as error:
            return Answer(error)
        except Exception as error:
            return Answer(RunStopped(f"A worker failed: {describe(error)}"))
        return Answer(trial, time.monotonic() - started, pacer.calls, executor.files.take_news())

    async def serve(self, number: int, batch: bytes, output: BinaryIO) -> None:
        try:
            answers = pickle.dumps(await asyncio.gather(*map(self._answer, pickle.loads(batch))))
        except Exception as error:
            answers = pickle.dumps([Answer(RunStopped(f"A trial cannot travel: {describe(error)}"))])
        sys.stdout.flush()
        pickle.dump((number, pickle.dumps((answers, self.workspace.secrets.seen_in(answers)))), output)
        output.flush()


async def _serve(incoming: BinaryIO, output: BinaryIO) -> None:
    reader, busy = DaemonPool(), set[asyncio.Task[None]]()

    async def receive() -> Any:
        message = asyncio.wrap_future(reader.submit(pickle.load, incoming))
        while not (await asyncio.wait([message], timeout=_LONGEST_IDLE))[0]:
            if not busy:
                raise EOFError
        return message.result()

    host = _Host(pickle.loads(await receive()))
    async with host.workspace.cleanup:
        with contextlib.suppress(EOFError, pickle.UnpicklingError), outside_trials():
            while True:
                number, batch = await receive()
                busy.add(task := asyncio.create_task(host.serve(number, batch, output)))
                task.add_done_callback(busy.discard)
        for task in busy:
            task.cancel()
        await asyncio.gather(*busy, return_exceptions=True)  # for the fixtures' tear-down


def main() -> None:
    """The pipes move aside, so that a target can neither read from them nor print into them."""
    incoming, output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    try:
        asyncio.new_event_loop().run_until_complete(_serve(incoming, output))
    finally:
        os._exit(0)  # a stuck thread must not keep it alive


if __name__ == "__main__":
    main()
