"""The inside of a host: a child process of a Dask worker, which runs the trials of one run.

It loads the run's targets once, and then runs each batch that arrives on its standard input, until that
closes. `relay.py` starts it, and describes the messages.
"""

import asyncio
import contextlib
import importlib.metadata
import os
import pickle
import platform
import sys
from pathlib import Path
from typing import Any, BinaryIO

from nofluke.capture.touches import watch_touches
from nofluke.capture.trial_capture import outside_trials
from nofluke.capture.user_code.thread_pool import DaemonPool
from nofluke.core.errors import RunStopped, describe
from nofluke.core.processes import make_printing_safe
from nofluke.core.workspace import Workspace
from nofluke.readers.environment import dotenv_applied
from nofluke.runner.cluster.host_setup import HostSetup, fingerprint_for_hosts
from nofluke.runner.remote.packed_targets import unpack_target
from nofluke.runner.remote.trials import TrialReply, TrialRequest, reply_without_running, run_request
from nofluke.runner.workers.separate_targets import prepare_targets
from nofluke.targets.pinned_world import variables_set
from nofluke.targets.trial_executor import TrialExecutor

_LONGEST_IDLE = 600.0  # seconds; a run that was killed never says that it is over


def main() -> None:
    # The pipes move to other descriptors, so that a target can neither read from them nor print into them.
    from_relay = os.fdopen(os.dup(0), "rb")
    to_relay = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    make_printing_safe()
    try:
        asyncio.new_event_loop().run_until_complete(_serve(from_relay, to_relay))
    finally:
        os._exit(0)  # a stuck thread must not keep the process alive


async def _serve(from_relay: BinaryIO, to_relay: BinaryIO) -> None:
    reading_thread = DaemonPool()  # reading a pipe blocks, and trials must go on meanwhile
    running: set[asyncio.Task[None]] = set()

    async def receive() -> Any:
        """The next message. Raises EOFError if the pipe closes, or if the host has long been idle."""
        message = asyncio.wrap_future(reading_thread.submit(pickle.load, from_relay))
        while True:
            await asyncio.wait([message], timeout=_LONGEST_IDLE)
            if message.done():
                return message.result()
            if not running:
                raise EOFError

    async def run_and_reply(number: int, batch: bytes) -> None:
        replies = await host.run_batch(batch)
        sys.stdout.flush()
        pickle.dump((number, replies), to_relay)
        to_relay.flush()

    host = _Host(pickle.loads(await receive()))
    async with host.workspace.cleanup:
        with contextlib.suppress(EOFError, pickle.UnpicklingError), outside_trials():
            while True:
                number, batch = await receive()
                task = asyncio.create_task(run_and_reply(number, batch))
                running.add(task)
                task.add_done_callback(running.discard)
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)  # a cancelled trial tears down its fixture


class _Host:
    """A run's targets, loaded on this machine."""

    def __init__(self, setup: HostSetup) -> None:
        # The project is at the same path as on the run's machine, or else in the worker's current folder.
        root = setup.root if setup.root.is_dir() else Path()
        self.workspace = Workspace(root, share_loop=False)
        self._executors: dict[str, TrialExecutor] = {}
        # A host that just exited would look like a lost worker, and be retried. So it stays, to say why.
        self._load_error: RunStopped | None = None
        try:
            self._adopt_setting(setup)
            self._executors = self._load_targets(setup)
        except Exception as error:
            self._load_error = RunStopped(
                f"The worker on {platform.node()} cannot run this suite: {describe(error).rstrip('.')}. "
                f"Each worker needs the same project, at {setup.root} or in its working folder."
            )

    async def run_batch(self, batch: bytes) -> bytes:
        """Runs a pickled list of requests, all at once.

        The result is a pickled list of their replies, or a single reply that stands for all of them.
        """
        try:
            requests = pickle.loads(batch)
            return pickle.dumps(await asyncio.gather(*map(self._reply_to, requests)))
        except Exception as error:
            fault = RunStopped(f"A trial cannot travel: {describe(error)}")
            return pickle.dumps(reply_without_running(fault, self.workspace))

    async def _reply_to(self, request: TrialRequest) -> TrialReply:
        if self._load_error:
            return reply_without_running(self._load_error, self.workspace)
        executor = self._executors[request.slot.target]
        return await run_request(
            request,
            self.workspace,
            run_trial=executor.run_trial,
            new_files_read=executor.files.take_unsent,
            # The executor turns the target's own errors into trials, so anything else is not the target's.
            outcome_of_error=lambda error: RunStopped(f"A worker failed: {describe(error)}"),
        )

    def _adopt_setting(self, setup: HostSetup) -> None:
        """Gives this process the run's folder, import path and variables."""
        version = importlib.metadata.version("nofluke")
        if version != setup.nofluke_version:
            raise RunStopped(f"it has nofluke {version}, not {setup.nofluke_version}")
        workspace = self.workspace
        os.chdir(setup.current_folder if setup.current_folder.is_dir() else workspace.root)
        sys.path[:0] = [folder for folder in setup.project_import_path if Path(folder).is_dir()]
        # The run's values come second, so that they win over this machine's.
        workspace.cleanup.enter_context(dotenv_applied(workspace.root))
        workspace.cleanup.enter_context(variables_set(setup.suite_variables))
        workspace.secrets.add_named(os.environ)
        workspace.timeout = setup.timeout
        if setup.watches_touches:
            watch_touches()

    def _load_targets(self, setup: HostSetup) -> dict[str, TrialExecutor]:
        with variables_set(setup.world_variables):
            targets = {name: unpack_target(sent.packed) for name, sent in setup.targets.items()}
        executors = prepare_targets(
            targets, self.workspace, setup.timeout, lambda _: variables_set(setup.world_variables)
        )
        for name, sent in setup.targets.items():
            if fingerprint_for_hosts(targets[name], self.workspace) != sent.fingerprint:
                raise RunStopped(f'its "{name}" has other code or settings')
        return executors


if __name__ == "__main__":
    main()
