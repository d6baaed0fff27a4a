"""One trial from start to end: its fixture, its turns, and all that was seen on the way."""

import asyncio
import dataclasses
import functools
import time
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar, cast

from nofluke.capture.faults import NEVER_FIRED
from nofluke.capture.trial_capture import TrialCapture
from nofluke.core.errors import (
    OUT_OF_FILES,
    ProviderRefused,
    RequestRejected,
    RunStopped,
    SuiteError,
    TargetFailed,
    Unavailable,
    describe,
    is_out_of_files,
)
from nofluke.core.target import Context, Target, Unfinished, traits_of
from nofluke.core.trial import Evidence, Rejection, Reply, Slot, Status, Trial
from nofluke.core.units import seconds
from nofluke.core.values import as_text
from nofluke.core.workspace import Workspace
from nofluke.readers.replies import trial_from
from nofluke.readers.transcripts import conversation, joined, new_steps
from nofluke.targets.calls_in_flight import CALLS_IN_FLIGHT
from nofluke.targets.fixture import Fixture, OpenFixture
from nofluke.targets.pinned_world import fresh_folder
from nofluke.targets.script import PLAIN, Script
from nofluke.targets.target_files import TargetFiles
from nofluke.targets.turn_context import turn_context
from nofluke.targets.watcher import Watcher

T = TypeVar("T")

# Paces and retries one call. It gives the value or the last outage, and the number of tries.
Retrying = Callable[[Callable[[], Awaitable[Any]]], Awaitable[tuple[Any, int]]]


class TrialExecutor:
    """A prepared target, with what its trials need round it."""

    def __init__(self, target: Target, workspace: Workspace, timeout: float) -> None:
        if target.fixture is not None and not target.live:
            raise SuiteError("recorded answers take no fixture. Give their rows a `state` instead")
        self.target, self.timeout, self.root = target, timeout, workspace.root
        self.on_trial: Callable[[Trial], None] | None = None
        # If this is set, it runs each whole trial, world included. `--cluster` sets it.
        self.run_elsewhere: Callable[[Context, Slot, Script, Retrying], Awaitable[Trial]] | None = None
        self._started: asyncio.Task[None] | None = None
        self._cleanup = workspace.cleanup
        self.late_calls: list[str] = []
        self.fixture = None if target.fixture is None else Fixture(target.fixture, workspace, timeout)
        # These are found now, since a target that runs apart is unloaded afterwards.
        self.traits = traits_of(target)
        self.tools = list(self.traits.code.tools())
        self.files = TargetFiles(target, workspace)

    async def run_trial(self, context: Context, slot: Slot, script: Script, retrying: Retrying) -> Trial:
        """Raises Unavailable for the whole trial to be tried again, and RunStopped."""
        script = script if self.target.live else PLAIN
        if self.run_elsewhere:
            trial = await self.run_elsewhere(context, slot, script, retrying)
        elif script.world is None:
            trial = await self.act(context, slot, script, retrying)
        else:
            async with fresh_folder(script.world, self.root) as folder:
                context = dataclasses.replace(context, pinned=script.world, folder=folder)
                trial = await self.act(context, slot, script, retrying)
        if self.on_trial:
            self.on_trial(trial)
        return trial

    async def act(self, context: Context, slot: Slot, script: Script, retrying: Retrying) -> Trial:
        if self._started is None:
            self._started = asyncio.create_task(self.target.start())
            self._cleanup.callback(self._started.cancel)
        await asyncio.shield(self._started)
        if self.fixture is None:
            return await _Session(self, context, slot, script, retrying, None).play()
        async with OpenFixture(self.fixture, context) as stage:
            context = dataclasses.replace(context, world=stage.world)
            trial = await _Session(self, context, slot, script, retrying, stage).play()
        if stage.problem and trial.status is Status.ANSWERED:
            return dataclasses.replace(trial, status=Status.UNAVAILABLE, problem=stage.problem)
        return trial


class _Ended(Exception):
    """The trial ends here, without an answer."""

    def __init__(self, status: Status, problem: str) -> None:
        self.status, self.problem = status, problem


class _Session:
    def __init__(
        self,
        executor: TrialExecutor,
        context: Context,
        slot: Slot,
        script: Script,
        retrying: Retrying,
        stage: OpenFixture | None,
    ) -> None:
        self._target, self._timeout, self._context = executor.target, executor.timeout, context
        self._slot, self._script, self._retrying, self._stage = slot, script, retrying, stage
        self._capture = TrialCapture(
            context.folder or executor.root, script.faults, context.world, script.recorded_calls
        )
        self._capture.late_calls, self._capture.files_read = executor.late_calls, executor.files.read
        self._watcher = Watcher(self._capture, executor.traits)
        self._traits = executor.traits
        self._turns: list[tuple[str, Trial]] = []
        self._history: list[dict[str, Any]] = []
        self._is_leaving = False  # the simulated user has said its last
        self._calls = self._retries = 0
        self._user_cost: float | None = None

    async def play(self) -> Trial:
        untouched = self._stage and await self._stage.snapshot()
        ended = None
        try:
            await (self._converse() if self._script.is_conversation else self._turn(self._context))
        except _Ended as found:
            ended = found
        finally:
            await self._target.finish(self._context)
        self._capture.has_answered = ended is None
        if missing := self._capture.unrecorded:  # even if the target made light of it
            ended = _Ended(Status.UNAVAILABLE, f"there is no recording of {missing}. Run with --record")
        if not self._turns:
            trial = Trial(self._slot)
        else:
            trial = conversation(self._turns) if self._script.is_conversation else self._turns[0][1]
        changes: dict[str, Any] = {}
        if self._capture.skipped_a_write:
            changes.update(captured=trial.captured & ~Evidence.STATE, state=None)
        if ended:
            changes.update(status=ended.status, problem=ended.problem)
            if self._stage and trial.state == untouched:  # doing nothing is the crash, not a second fault
                changes.update(captured=trial.captured & ~Evidence.STATE, state=None)
        if unfired := [
            f.described for i, f in enumerate(self._script.faults) if i not in self._capture.fired
        ]:
            changes["gap"] = f"{' and '.join(unfired)} {NEVER_FIRED}"
        if self._retries or self._user_cost is not None:
            changes.update(tries=1 + self._retries, user_cost=self._user_cost)
        return dataclasses.replace(trial, **changes) if changes else trial

    async def _converse(self) -> None:
        for number in range(1, self._script.most_turns + 1):
            if (said := await self._next_message(number)) is None:
                return
            context = turn_context(self._context, number, said, self._history)
            try:
                trial = await self._turn(context)
            except _Ended as ended:
                raise _Ended(ended.status, f"turn {number}: {ended.problem}") from None
            self._history += [{"role": "user", "content": said}, {"role": "assistant", "content": trial.text}]

    async def _next_message(self, number: int) -> Any:
        if number <= len(self._script.turns):
            return self._script.turns[number - 1]
        player = self._script.player
        if player is None or self._is_leaving:
            return None

        async def speak() -> tuple[str | None, bool, float]:
            try:
                async with asyncio.timeout(self._timeout):
                    return await player.speak(self._history)
            except TimeoutError:
                raise Unavailable(f"the simulated user timed out after {seconds(self._timeout)}") from None

        message, self._is_leaving, cost = await self._patiently(speak)
        self._user_cost = (self._user_cost or 0) + cost
        return message

    async def _turn(self, context: Context) -> Trial:
        parts: list[Trial] = []
        ended, said = None, as_text(context.input) if self._script.is_conversation else ""
        try:
            while await self._paced(functools.partial(self._call, context, parts)):
                pass
        except _Ended as found:
            ended = found
        trial = joined(parts or [Trial(self._slot)])
        if self._script.is_conversation:
            trial = dataclasses.replace(trial, steps=new_steps(trial.steps, said, self._turns))
        try:
            trial = self._watcher.add_to(trial)
        except ValueError as error:
            ended = ended or _Ended(Status.UNAVAILABLE, f"its spans cannot be read: {error}")
        if self._stage and (state := await self._stage.snapshot()) is not None:
            trial = dataclasses.replace(trial, state=state, captured=trial.captured | Evidence.STATE)
        if self._capture.skipped_a_write:
            trial = dataclasses.replace(trial, state=None, captured=trial.captured & ~Evidence.STATE)
        self._turns.append((said, trial))
        if ended:
            raise ended
        return trial

    async def _paced(self, call: Callable[[], Awaitable[bool]]) -> bool:
        """The trial's first call was paced already, and is tried again by starting over."""
        self._calls += 1
        return await (self._patiently(call) if self._calls > 1 and self._target.resumes else call())

    async def _patiently(self, call: Callable[[], Awaitable[T]]) -> T:
        found, tries = await self._retrying(call)
        self._retries += tries - 1
        if isinstance(found, Unavailable):
            raise _Ended(Status.UNAVAILABLE, str(found))
        return cast(T, found)

    async def _call(self, context: Context, parts: list[Trial]) -> bool:
        """Whether the turn goes on."""
        in_flight = CALLS_IN_FLIGHT.get() if self._target.live else None
        if in_flight and in_flight.slow_work:
            await in_flight.wait_while_paused()
        target, started = self._target, time.perf_counter()
        try:
            with self._capture:
                async with asyncio.timeout(self._timeout) as deadline:
                    call = target.call(context)
                    reply = await (in_flight.timing(call, deadline) if in_flight else call)
        except RunStopped:
            raise
        except Unavailable as outage:
            if outage.is_down and is_out_of_files(outage):
                raise RunStopped(OUT_OF_FILES) from None
            if outage.shown is None:
                raise
            parts.append(self._remains(outage, started))
            raise _Ended(Status.UNAVAILABLE, str(outage)) from None
        except ProviderRefused as refusal:
            parts.append(self._remains(refusal, started))
            return False
        except Exception as error:
            # A server or a command that says so has run out by itself, and that is its failure.
            if (self._traits.runs_here or isinstance(error, OSError)) and is_out_of_files(error):
                raise RunStopped(OUT_OF_FILES) from None
            late = deadline.expired()
            problem = (
                f"timed out after {seconds(self._timeout)}{self._traits.timeout_advice}"
                if late
                else describe(error)
            )
            if late and target.timeout_is_outage and not self._capture.running:
                raise Unavailable(problem) from None
            parts.append(self._remains(error, started))
            raise _Ended(Status.CRASHED, problem) from None
        latency = time.perf_counter() - started if target.live else None
        try:
            parts.append(trial_from(reply if isinstance(reply, Reply) else Reply(reply), self._slot, latency))
        except ValueError as error:
            parts.append(Trial(self._slot, latency=latency))
            raise _Ended(Status.CRASHED, f"the answer cannot be used: {error}") from None
        return isinstance(reply, Unfinished)

    def _remains(self, error: Exception, started: float) -> Trial:
        """What there is to keep of a call that raised."""
        shown = error.shown if isinstance(error, TargetFailed | Unavailable) else None
        reply = shown if isinstance(shown, Reply) else Reply()
        if isinstance(error, ProviderRefused):  # its message is not the feature's text, so no check reads it
            reply = dataclasses.replace(reply, output="", ending="refused")
        trial = trial_from(reply, self._slot, time.perf_counter() - started)
        if isinstance(error, ProviderRefused):
            return dataclasses.replace(trial, problem=str(error))
        if isinstance(error, RequestRejected):
            return dataclasses.replace(trial, rejection=Rejection(error.status, error.wording))
        return trial
