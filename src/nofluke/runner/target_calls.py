"""One slot in, one trial out, whatever the target does."""

import dataclasses
import random
import zlib
from collections.abc import Awaitable
from dataclasses import dataclass

from nofluke.core.errors import Unavailable
from nofluke.core.places import plain
from nofluke.core.target import Context, Target
from nofluke.core.trial import Slot, Status, Trial
from nofluke.core.values import Fields
from nofluke.runner.pacer import Pacer
from nofluke.targets.script import Script
from nofluke.targets.trial_executor import TrialExecutor

_SESSIONS = random.Random()  # its own, so that a target which seeds `random` cannot repeat one


def context_for(visible: Fields, slot: Slot, run_seed: int) -> Context:
    # The target's name stays out of the seed, so that versions meet the same luck.
    seed = zlib.crc32(repr((run_seed, *slot[1:])).encode()) >> 1
    return Context(
        slot.case,
        Fields(plain(visible)),
        slot.repeat,
        slot.attempt,
        seed,
        f"{_SESSIONS.getrandbits(128):032x}",
    )


@dataclass(frozen=True, slots=True)
class Caller:
    executor: TrialExecutor
    pacer: Pacer
    seed: int

    @property
    def target(self) -> Target:
        return self.executor.target

    async def trial(self, visible: Fields, script: Script, slot: Slot) -> Trial:
        """Raises only RunStopped."""

        def run_trial() -> Awaitable[Trial]:
            return self.executor.run_trial(
                context_for(visible, slot, self.seed), slot, script, self.pacer.retrying
            )

        if self.target.live:
            found, tries = await self.pacer.retrying(run_trial)
        else:
            try:
                found, tries = await run_trial(), 1
            except Unavailable as outage:
                found, tries = outage, 1
        if isinstance(found, Unavailable):
            return Trial(slot, Status.UNAVAILABLE, str(found), tries=tries)
        return found if tries == 1 else dataclasses.replace(found, tries=found.tries + tries - 1)
