"""Takes one trial through its turns, and puts all that was seen together as a `Trial`.

Most trials are one turn of one call. A conversation has a turn for each message of the user, and a turn has
several calls when a model uses tools. The evidence of each call and of each turn is held in a `Trial` too,
and these are joined. A trial that ends early keeps what it has so far, since a check that forbids something
must also see what happened before a crash.
"""

import asyncio
import contextlib
import dataclasses
import functools
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

from nofluke.capture.faults import NEVER_FIRED
from nofluke.capture.trial_capture import TrialCapture
from nofluke.core.errors import Unavailable
from nofluke.core.message_parts import joined_parts, user_content
from nofluke.core.target import Context
from nofluke.core.trial import Evidence, Message, Slot, Status, Trial
from nofluke.core.units import seconds
from nofluke.core.usage import ModelCall, Usage
from nofluke.core.values import as_text
from nofluke.readers.transcripts import conversation, joined, new_steps
from nofluke.targets.captured_evidence import CapturedEvidence
from nofluke.targets.fixture import OpenFixture
from nofluke.targets.side_work import Retrying, SideWork
from nofluke.targets.timed_call import CallResult, TimedCaller, TrialEnded
from nofluke.targets.trial_setup import TrialSetup
from nofluke.targets.turn_context import transcript_of_turn, turn_context, with_file_fields

if TYPE_CHECKING:
    from nofluke.targets.simulated_user import SimulatedUserModel, UserMessage

T = TypeVar("T")

_NO_MESSAGE = Message("user", "")


class _Turn(NamedTuple):
    user_message: Message  # empty outside a conversation
    evidence: Trial


class TrialTurns:
    """The state of one trial while it runs. Call `run` once."""

    def __init__(
        self,
        caller: TimedCaller,
        context: Context,
        slot: Slot,
        setup: TrialSetup,
        retrying: Retrying,
        capture: TrialCapture,
        fixture: OpenFixture | None,
    ) -> None:
        self._caller = caller
        self._context = context
        self._slot = slot
        self._setup = setup
        self._retrying = retrying
        self._capture = capture
        self._fixture = fixture
        self._captured_evidence = CapturedEvidence(capture, caller.traits)
        self._turns: list[_Turn] = []
        self._history: list[dict[str, Any]] = []  # two messages for each finished turn
        self._calls = 0
        self._retries = 0
        self._user_is_done = False  # the simulated user has sent its last message
        self._side_work = SideWork(slot, setup, retrying)  # its cost includes the simulated user's

    async def run(self) -> Trial:
        """The finished trial. Raises Unavailable for the whole trial to be tried again, and RunStopped."""
        initial_state = await self._fixture.snapshot() if self._fixture else None
        early_end = None
        try:
            if self._setup.is_conversation:
                await self._run_conversation()
            else:
                await self._run_turn(self._context)
        except TrialEnded as ended:
            early_end = ended
        except Unavailable as outage:
            outage.paid_calls = tuple(call for turn in self._turns for call in turn.evidence.billed_calls())
            if side_cost := self._side_work.cost:
                outage.paid_calls += (ModelCall(None, Usage(None, None), cost=side_cost),)
            raise
        finally:
            await self._caller.target.finish(self._context)
        self._capture.has_answered = early_end is None
        if call := self._capture.unrecorded:  # even if the target caught the error and answered
            early_end = TrialEnded(Status.UNAVAILABLE, f"there is no recording of {call}. Run with --record")
        return self._whole_trial(early_end, initial_state)

    def _whole_trial(self, early_end: TrialEnded | None, initial_state: Any) -> Trial:
        if not self._turns:
            trial = Trial(self._slot)
        elif self._setup.is_conversation:
            trial = conversation(self._turns)
        else:
            trial = self._turns[0].evidence
        if early_end:
            trial = dataclasses.replace(trial, status=early_end.status, problem=early_end.problem)
        # After a crash, an unchanged state is part of the crash, and must not fail `state` checks as well.
        crashed_before_acting = (
            early_end is not None and self._fixture is not None and trial.state == initial_state
        )
        if crashed_before_acting or self._capture.skipped_a_write:
            trial = _without_state(trial)
        if self._setup.faults and (gap := self._unfired_faults()):
            trial = dataclasses.replace(trial, gap=gap)
        if self._side_work.gap:
            trial = dataclasses.replace(trial, gap=self._side_work.gap)
        if self._retries or self._side_work.cost is not None:
            trial = dataclasses.replace(trial, tries=1 + self._retries, user_cost=self._side_work.cost)
        return trial

    def _unfired_faults(self) -> str | None:
        unfired = []
        for index, fault in enumerate(self._setup.faults):
            if index not in self._capture.fired:
                why = ", whose result had no text to add it to," if index in self._capture.unplanted else ""
                unfired.append(fault.described + why)
        return f"{' and '.join(unfired)} {NEVER_FIRED}" if unfired else None

    async def _run_conversation(self) -> None:
        trial_context = with_file_fields(self._context, self._setup.turns)
        for number in range(1, self._setup.most_turns + 1):
            message = await self._user_message(number)
            if message is None:
                return
            context = turn_context(trial_context, number, message, self._history)
            files = tuple(context.attachments)  # a copy, since the target may change the list
            try:
                evidence = await self._run_turn(context)
            except TrialEnded as ended:
                raise TrialEnded(ended.status, f"turn {number}: {ended.problem}") from None
            self._history += transcript_of_turn(message, files, evidence.text)

    async def _user_message(self, turn: int) -> Any:
        """The case's own turns come first, and then the simulated user's. None ends the conversation."""
        if turn <= len(self._setup.turns):
            return self._setup.turns[turn - 1]
        user = self._setup.simulated_user
        if user is None or self._user_is_done:
            return None
        message = await self._with_retries(functools.partial(self._ask_simulated_user, user))
        self._user_is_done = message.is_last
        self._side_work.add_cost(message.cost)
        return message.text

    async def _ask_simulated_user(self, user: "SimulatedUserModel") -> "UserMessage":
        timeout = self._caller.timeout
        try:
            async with asyncio.timeout(timeout):
                return await user.next_message(self._history)
        except TimeoutError:
            raise Unavailable(f"the simulated user timed out after {seconds(timeout)}") from None

    async def _run_turn(self, context: Context) -> Trial:
        """Calls the target until its turn is over. The turn is kept even if this raises TrialEnded."""
        user_message = _message_of(context) if self._setup.is_conversation else _NO_MESSAGE
        of_each_call: list[Trial] = []
        early_end = None
        try:
            turn_goes_on = True
            while turn_goes_on:
                evidence, turn_goes_on = await self._next_call(context)
                of_each_call.append(evidence)
        except TrialEnded as ended:
            early_end = ended
            if ended.evidence is not None:
                of_each_call.append(ended.evidence)
        except Unavailable:  # the trial starts over, but what this turn has spent still counts
            with contextlib.suppress(ValueError):
                so_far = self._captured_evidence.add_to(joined(of_each_call or [Trial(self._slot)]))
                self._turns.append(_Turn(user_message, so_far))
            raise

        evidence = joined(of_each_call or [Trial(self._slot)])
        if self._setup.is_conversation:  # many targets report the earlier turns again
            steps = new_steps(evidence.steps, user_message.text, self._turns)
            evidence = dataclasses.replace(evidence, steps=steps)
        try:
            evidence = self._captured_evidence.add_to(evidence)
        except ValueError as error:
            early_end = early_end or TrialEnded(Status.UNAVAILABLE, f"its spans cannot be read: {error}")
        # The fixture's state wins over any that the target reports about itself.
        if self._fixture and (state := await self._fixture.snapshot()) is not None:
            evidence = dataclasses.replace(evidence, state=state, captured=evidence.captured | Evidence.STATE)
        if self._capture.skipped_a_write:
            evidence = _without_state(evidence)
        self._turns.append(_Turn(user_message, evidence))
        if early_end:
            raise early_end
        return evidence

    async def _next_call(self, context: Context) -> CallResult:
        self._calls += 1
        # The runner paces and retries the trial as a whole, which covers its first call. A later call can be
        # retried alone only if the target resumes. Otherwise its outage starts the trial over.
        if self._calls == 1 or not self._caller.target.resumes:
            return await self._caller.call(context, self._capture, self._side_work)
        return await self._with_retries(lambda: self._caller.call(context, self._capture, self._side_work))

    async def _with_retries(self, call: Callable[[], Awaitable[T]]) -> T:
        """The call's value. An outage that outlasts the retries ends the trial as missing evidence."""
        value, tries = await self._retrying(call)
        self._retries += tries - 1
        if isinstance(value, Unavailable):
            raise TrialEnded(Status.UNAVAILABLE, str(value))
        return cast(T, value)


def _message_of(context: Context) -> Message:
    """What the user says in a turn."""
    content = user_content(context.input, context.attachments)
    if not context.attachments:
        return Message("user", as_text(content))
    texts = [part for part in content if isinstance(part, str)]
    return Message("user", joined_parts(texts), tuple(context.attachments))


def _without_state(trial: Trial) -> Trial:
    return dataclasses.replace(trial, state=None, captured=trial.captured & ~Evidence.STATE)
