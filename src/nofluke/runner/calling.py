"""One slot in, one trial out, whatever the target does."""

import asyncio
import dataclasses
import random
import time
import zlib
from dataclasses import dataclass

from nofluke.core.errors import RunStopped, Unavailable, describe
from nofluke.core.places import plain
from nofluke.core.target import Context, Target
from nofluke.core.trial import Reply, Slot, Status, Trial
from nofluke.core.units import seconds
from nofluke.core.values import Fields
from nofluke.readers.replies import trial_from
from nofluke.runner.pacing import Pacer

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
    target: Target
    pacer: Pacer
    timeout: float
    seed: int

    async def trial(self, visible: Fields, slot: Slot) -> Trial:
        """Raises only RunStopped."""
        if self.target.live:
            found, tries = await self.pacer.retrying(lambda: self._try(visible, slot))
        else:
            try:
                found, tries = await self._try(visible, slot), 1
            except Unavailable as outage:
                found, tries = outage, 1
        if isinstance(found, Unavailable):
            return Trial(slot, Status.UNAVAILABLE, str(found), tries=tries)
        return found if tries == 1 else dataclasses.replace(found, tries=tries)

    async def _try(self, visible: Fields, slot: Slot) -> Trial:
        context, started = context_for(visible, slot, self.seed), time.perf_counter()
        try:
            async with asyncio.timeout(self.timeout) as deadline:
                reply = await self.target.call(context)
        except (Unavailable, RunStopped):
            raise
        except Exception as error:
            problem = (
                f"timed out after {seconds(self.timeout)}{self.target.timeout_advice}"
                if deadline.expired()
                else describe(error)
            )
            if deadline.expired() and self.target.timeout_is_outage:
                raise Unavailable(problem) from None
            return Trial(slot, Status.CRASHED, problem, latency=time.perf_counter() - started)
        latency = time.perf_counter() - started if self.target.live else None
        try:
            return trial_from(reply if isinstance(reply, Reply) else Reply(reply), slot, latency)
        except ValueError as error:
            return Trial(slot, Status.CRASHED, f"the answer cannot be used: {error}", latency=latency)
