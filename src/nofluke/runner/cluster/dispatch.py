"""Sends trials to a cluster in batches. The schedule, budget, rate limit, checks and store stay here."""

import asyncio
import contextlib
import importlib.metadata
import os
import pickle
import sys
import time
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nofluke.capture.touches import is_watching
from nofluke.core.errors import RunStopped, Unavailable, describe
from nofluke.core.suite import Suite
from nofluke.core.target import Context, Target
from nofluke.core.trial import Slot, Status, Trial
from nofluke.core.units import seconds
from nofluke.core.workspace import Workspace
from nofluke.readers.environment import variables_named
from nofluke.runner.cluster import relay
from nofluke.runner.cluster.connection import PATIENCE, connect
from nofluke.runner.cluster.messages import Answer, Job, Setting, code_of
from nofluke.runner.pacer import pace_afterwards
from nofluke.runner.workers.serialise import PackedScript, packed
from nofluke.targets.script import Script
from nofluke.targets.trial_executor import Retrying, TrialExecutor

LONGEST_WITHOUT_WORKERS = 60.0

_ROLL_CALL_EVERY = 0.25
_BATCH_SECONDS = 0.1  # a batch answers as one, so slow trials go alone


async def on_cluster(
    address: str, executors: Mapping[str, TrialExecutor], suite: Suite, workspace: Workspace
) -> dict[str, TrialExecutor]:
    """Performers for the live targets."""
    live = {name: own.target for name, own in executors.items() if own.target.live}
    setting = pickle.dumps(_setting(live, suite, workspace))
    cluster = _Cluster(await connect(address, workspace.cleanup), setting, workspace)
    workspace.cleanup.push_async_callback(cluster.close)
    return {name: _ClusterExecutor(executors[name], cluster) for name in live}


def _setting(live: Mapping[str, Target], suite: Suite, workspace: Workspace) -> Setting:
    installed = {Path(sys.prefix), Path(sys.base_prefix)}
    folders = (Path(folder).absolute() for folder in sys.path)
    return Setting(
        importlib.metadata.version("nofluke"),
        workspace.root,
        workspace.starting_folder,
        [str(folder) for folder in folders if not any(map(folder.is_relative_to, installed))],
        {name: (packed(target), code_of(target, workspace)) for name, target in live.items()},
        variables_named(workspace.root / workspace.suite_file) if workspace.suite_file else {},
        dict(suite.world.env) if suite.world else {},
        suite.timeout,
        is_watching(),
    )


class _Cluster:
    """Each task is tied to one worker. Dask would otherwise run a lost one again, uncounted."""

    def __init__(self, client: Any, setting: bytes, workspace: Workspace) -> None:
        self._client, self._setting, self._workspace = client, setting, workspace
        self._run = os.urandom(8).hex()
        self._lost: dict[str, asyncio.Future[None]] = {}  # by worker; done when it leaves
        self._load: Counter[str] = Counter()
        self._waiting: list[tuple[Job, asyncio.Future[Answer]]] = []
        self._trial_seconds = _BATCH_SECONDS
        self._fault: RunStopped | None = None
        self._tasks = {asyncio.create_task(self._call_the_roll())}

    async def answer(self, job: Job) -> Answer:
        answer: asyncio.Future[Answer] = asyncio.Future()
        if not self._waiting:  # those that come in the same turn of the loop can share a batch
            asyncio.get_running_loop().call_soon(self._dispatch)
        self._waiting.append((job, answer))
        return await answer

    def _dispatch(self) -> None:
        if not self._lost and not self._fault:
            return  # the roll call comes back to them
        shares: dict[str, list[tuple[Job, asyncio.Future[Answer]]]] = {}
        for job, answer in self._waiting:
            if answer.done():
                continue
            if self._fault:
                answer.set_result(Answer(self._fault))
                continue
            worker = min(self._lost, key=self._load.__getitem__)
            self._load[worker] += 1
            shares.setdefault(worker, []).append((job, answer))
        self._waiting.clear()
        size = max(1, int(_BATCH_SECONDS / max(self._trial_seconds, 1e-4)))
        for worker, share in shares.items():
            for start in range(0, len(share), size):
                task = asyncio.create_task(
                    self._send(worker, self._lost[worker], share[start : start + size])
                )
                self._tasks.add(task)
                task.add_done_callback(self._tasks.discard)

    async def _send(
        self, worker: str, lost: asyncio.Future[None], batch: list[tuple[Job, asyncio.Future[Answer]]]
    ) -> None:
        try:
            answers = await self._answers(worker, lost, [job for job, _ in batch])
        except Exception as error:
            advice = "The scheduler and each worker need nofluke installed."
            answers = [Answer(RunStopped(f"The cluster cannot run trials ({describe(error)}). {advice}"))]
        self._load[worker] -= len(batch)
        self._trial_seconds = max(0.8 * self._trial_seconds, *(answer.seconds for answer in answers))
        for index, (_, waiting) in enumerate(batch):
            if not waiting.done():
                waiting.set_result(answers[index % len(answers)])  # a fault stands for the whole batch

    async def _answers(self, worker: str, lost: asyncio.Future[None], jobs: list[Job]) -> list[Answer]:
        from distributed import KilledWorker

        arguments = self._run, worker, self._setting, pickle.dumps(jobs)
        task = self._client.submit(relay.run_batch, *arguments, workers=[worker], pure=False)
        result = asyncio.ensure_future(task)
        try:
            await asyncio.wait([result, lost], return_when=asyncio.FIRST_COMPLETED)
            data = result.result() if result.done() and not result.cancelled() else relay.Death()
        except KilledWorker:
            data = relay.Death()
        finally:
            result.cancel()
            task.release()
        if isinstance(data, relay.Death):
            return [Answer(self._fault or _after(data, jobs))]
        answers, secrets = pickle.loads(data)
        self._workspace.secrets.add_from_worker(secrets)
        return list(pickle.loads(answers))

    async def _call_the_roll(self) -> None:
        staffed = time.monotonic()
        while self._fault is None:
            try:
                async with asyncio.timeout(PATIENCE + self._workspace.timeout):  # a check may hold the loop
                    present = set(await self._client.scheduler.ncores_running())
            except Exception as error:
                present = set()
                self._fault = RunStopped(f"The cluster's scheduler was lost ({describe(error)}).")
            for worker in self._lost.keys() - present:
                self._lost.pop(worker).set_result(None)
            self._lost.update({worker: asyncio.Future() for worker in sorted(present - self._lost.keys())})
            staffed = time.monotonic() if present else staffed
            if time.monotonic() - staffed > LONGEST_WITHOUT_WORKERS:
                self._fault = RunStopped(f"The cluster had no worker for {seconds(LONGEST_WITHOUT_WORKERS)}.")
            self._dispatch()
            await asyncio.sleep(_ROLL_CALL_EVERY)

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        if self._lost:
            with contextlib.suppress(Exception):  # a host that is left ends by itself
                async with asyncio.timeout(2 * PATIENCE):
                    await self._client.run(relay.release, self._run, on_error="ignore")


def _after(death: relay.Death, jobs: list[Job]) -> Trial | Unavailable:
    """A crash is the target's own doing, so trying again would draw until it passed."""
    if death.crash is None:
        return Unavailable("its worker was lost")
    if death.batches == len(jobs) == 1:
        return Trial(jobs[0].slot, Status.CRASHED, f"its process died of {death.crash}")
    gap = Unavailable(
        f"its process died of {death.crash} in one of several trials. `world: {{}}` tells which"
    )
    gap.retry = False
    return gap


class _ClusterExecutor(TrialExecutor):
    def __init__(self, near: TrialExecutor, cluster: _Cluster) -> None:
        # The base class would load the fixture again, and only a host needs it.
        self.target, self.timeout, self.on_trial = near.target, near.timeout, near.on_trial
        self.files, self._cluster = near.files, cluster

    async def run_trial(self, context: Context, slot: Slot, script: Script, retrying: Retrying) -> Trial:
        answer = await self._cluster.answer(Job(context, slot, PackedScript.of(script)))
        self.files.add(answer.files_read or {})
        if not isinstance(answer.outcome, Trial):
            raise answer.outcome
        await pace_afterwards(retrying, answer.later_calls)
        if self.on_trial:
            self.on_trial(answer.outcome)
        return answer.outcome
