"""Turns a slot into a trial: builds the target's context, and retries the trial after an outage."""

import asyncio
import dataclasses
import random
import zlib
from dataclasses import field

from nofluke.core.errors import Unavailable
from nofluke.core.files import File, files_in
from nofluke.core.frozen import frozen
from nofluke.core.places import plain
from nofluke.core.target import Context, Target
from nofluke.core.trial import Slot, Status, Trial
from nofluke.core.usage import ModelCall
from nofluke.core.values import Fields, loose
from nofluke.runner.pacer import Pacer
from nofluke.targets.trial_executor import TrialExecutor
from nofluke.targets.trial_setup import TrialSetup

# Not the shared generator, or a target that seeds `random` would make session ids repeat.
_SESSION_IDS = random.Random()


def context_for(visible_fields: Fields, slot: Slot, run_seed: int) -> Context:
    """The context for one try of a trial. `visible_fields` is what a target may see of the case."""
    # The target's name stays out of the seed, so that two versions get the same seed for the same trial.
    seed_source = repr((run_seed, slot.case, slot.repeat, slot.attempt, slot.rerun))
    seed = zlib.crc32(seed_source.encode()) >> 1  # it then fits a signed 32-bit integer
    fields = Fields(plain(visible_fields))  # a copy, since the target may change it
    session = _SESSION_IDS.randbytes(16).hex()
    attachments = _attachments_in(fields) if any(files_in(fields)) else []
    return Context(slot.case, fields, slot.repeat, slot.attempt, seed, session, attachments=attachments)


def _attachments_in(fields: Fields) -> list[File]:
    outside_turns = [value for name, value in fields.items() if loose(name) != "turns"]
    return list(dict.fromkeys(files_in(outside_turns)))


@frozen
class Caller:
    """Runs the trials of one target, at its pacer's pace."""

    executor: TrialExecutor
    pacer: Pacer
    seed: int  # the run's
    never_started: list[Slot] = field(default_factory=list)  # cancelled while they waited for their turn

    @property
    def target(self) -> Target:
        return self.executor.target

    async def trial(self, visible_fields: Fields, trial_setup: TrialSetup, slot: Slot) -> Trial:
        """The trial for this slot. A crash or an outage is a trial too, so this raises only RunStopped."""
        retried_calls: list[ModelCall] = []
        has_started = False

        async def run_once() -> Trial:
            nonlocal has_started
            has_started = True
            context = context_for(visible_fields, slot, self.seed)  # each try starts a fresh session
            try:
                return await self.executor.run_trial(context, slot, trial_setup, self.pacer.retrying)
            except Unavailable as outage:
                retried_calls.extend(outage.paid_calls)
                raise

        if self.target.live:
            try:
                outcome, tries = await self.pacer.retrying(run_once)
            except asyncio.CancelledError:
                if not has_started:
                    self.never_started.append(slot)
                raise
        else:
            # Recorded answers need no pacing, and would be no different on a second try.
            tries = 1
            try:
                outcome = await run_once()
            except Unavailable as outage:
                outcome = outage

        if isinstance(outcome, Unavailable):
            return Trial(
                slot, Status.UNAVAILABLE, str(outcome), tries=tries, retried_calls=tuple(retried_calls)
            )
        if tries == 1:
            return outcome
        # The trial has counted the retries of its own later calls. The failed starts are added to those.
        return dataclasses.replace(
            outcome, tries=outcome.tries + tries - 1, retried_calls=tuple(retried_calls)
        )
